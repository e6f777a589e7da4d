/* Splits a text file into its entries, each as one line: the lines of plain text, the rows of a table, or the entries
 * in JSON or YAML. A run of NULs ends a line. Where there are no newlines, an entry ends where the next begins. */
#pragma once

#include "base/buffer.h"
#include "formats/common/json_stream.h"
#include "formats/text/csv_export.h"

enum entry_splitter_mode { SPLIT_LINES, SPLIT_UNSEPARATED, SPLIT_JSON, SPLIT_CSV, SPLIT_YAML };

struct entry_splitter {
    struct stream *in;
    enum entry_splitter_mode mode;
    struct json_stream json;
    struct csv_export csv;
    struct buffer header;    /* the table's; or the start of an unseparated log's first entry */
    struct buffer converted; /* lines that are not in the stream as such */
    struct bytes pending;    /* those of `made` that have not been taken */
};

/* Skips the NULs that come next. False if it gave up after more than `max`. */
bool entry_splitter_skip_nuls(struct stream *in, uint64_t max);

/* `in` is borrowed. */
struct entry_splitter entry_splitter_open(struct stream *in);

/* False at the end. The line is borrowed until the next call. */
bool entry_splitter_next(struct entry_splitter *splitter, struct bytes *line);

/* Frees it, and says what was wrong with the stream or its JSON. */
struct error *entry_splitter_close(struct entry_splitter *splitter) MUST_USE;
