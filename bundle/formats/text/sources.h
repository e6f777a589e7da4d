/* The line parsers of one text file: a set of them for each pod, stream or process that wrote to it. */
#pragma once

#include "formats/line_parser.h"

struct sources;

/* `sink` is borrowed. */
struct sources *sources_new(struct sink *sink);

/* Offers the line to the parsers of the source with that name, and says whether one took it. */
bool sources_offer(struct sources *sources, struct bytes name, const struct text_line *line);

/* Reads from `in` for as long as it goes on with a goroutine dump that has no envelope. See goroutine_dump.h. */
void sources_read_plain_dump(struct sources *sources, struct stream *in, int64_t time);

/* Ends all parsers, frees `sources`, and returns the first of their errors. */
struct error *sources_close(struct sources *sources) MUST_USE;
