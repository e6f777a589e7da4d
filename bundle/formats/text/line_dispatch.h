/* Passes the lines of a text file to the line parsers (common/line_parser.h). Each source in the file, that is each
 * pod, stream or process, gets its own set of parsers, so interleaved stacks stay apart. */
#pragma once

#include "formats/common/line_parser.h"

struct line_dispatch;

/* `sink` is borrowed. */
struct line_dispatch *line_dispatch_new(struct sink *sink);

/* Passes the line to the parsers of the source `name`, and returns whether one took it. */
bool line_dispatch_parse_line(struct line_dispatch *dispatch, struct bytes name, const struct text_line *line);

/* Reads from `in` for as long as it continues a goroutine dump with no envelope. See goroutine_dump_read_plain. */
void line_dispatch_read_plain_dump(struct line_dispatch *dispatch, struct stream *in, int64_t time);

/* Closes all parsers, frees `dispatch`, and returns the first of their errors. */
struct error *line_dispatch_close(struct line_dispatch *dispatch) MUST_USE;
