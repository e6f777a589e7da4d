/* Splits a text file into entries, and returns each as one line. An entry is a line of plain text, a row of a table, or
 * an item of a JSON or YAML export. A run of NULs ends a line. In a log whose newlines were lost, an entry ends where
 * something like the start of the first entry appears again. */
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
    struct buffer header;    /* the table's header row, or the start of the first entry of an unseparated log */
    struct buffer converted; /* lines that were converted or truncated, and so are not in the stream */
    struct bytes pending;    /* the part of `converted` that has not been returned yet */
};

/* Skips the NULs that come next. False if it gave up after more than `max`. */
bool entry_splitter_skip_nuls(struct stream *in, uint64_t max);

/* `in` is borrowed. */
struct entry_splitter entry_splitter_open(struct stream *in);

/* False at the end. The line is borrowed until the next call. */
bool entry_splitter_next(struct entry_splitter *splitter, struct bytes *line);

/* Frees the splitter, and returns what was wrong with the stream or its JSON. */
struct error *entry_splitter_close(struct entry_splitter *splitter) MUST_USE;
