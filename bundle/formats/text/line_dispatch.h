/* The line parsers of one text file: a set of them for each pod, stream or process that wrote to it. */
#pragma once

#include "formats/common/line_parser.h"

struct line_dispatch;

/* `sink` is borrowed. */
struct line_dispatch *line_dispatch_new(struct sink *sink);

/* Offers the line to the parsers of the source with that name, and says whether one took it. */
bool line_dispatch_parse_line(struct line_dispatch *sources, struct bytes name, const struct text_line *line);

/* Reads from `in` for as long as it goes on with a goroutine dump that has no envelope. See goroutine_dump.h. */
void line_dispatch_read_plain_dump(struct line_dispatch *sources, struct stream *in, int64_t time);

/* Ends all parsers, frees `sources`, and returns the first of their errors. */
struct error *line_dispatch_close(struct line_dispatch *sources) MUST_USE;
