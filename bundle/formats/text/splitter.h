/* Splits a text file into its entries, each as one line: the lines of plain text, the rows of a table, or the entries
 * in JSON or YAML. A run of NULs ends a line. Where there are no newlines, an entry ends where the next begins. */
#pragma once

#include "base/buffer.h"
#include "formats/json_values.h"
#include "formats/text/csv_export.h"

enum splitter_mode { SPLIT_LINES, SPLIT_UNSEPARATED, SPLIT_JSON, SPLIT_CSV, SPLIT_YAML };

struct splitter {
    struct stream *in;
    enum splitter_mode mode;
    struct json_values values;
    struct csv_export csv;
    struct buffer header; /* the table's; or the start of an unseparated log's first entry */
    struct buffer made;   /* lines that are not in the stream as such */
    struct bytes pending; /* those of `made` that have not been taken */
};

/* Skips the NULs that come next. False if it gave up after more than `max`. */
bool splitter_skip_nuls(struct stream *in, uint64_t max);

/* `in` is borrowed. */
struct splitter splitter_open(struct stream *in);

/* False at the end. The line is borrowed until the next call. */
bool splitter_next(struct splitter *splitter, struct bytes *line);

/* Frees it, and says what was wrong with the stream or its JSON. */
struct error *splitter_close(struct splitter *splitter) MUST_USE;
