/* Helpers for the readers of text profiles: a line reader that counts unreadable lines, and parsers for the ways in
 * which tools write numbers, symbols and source locations. */
#pragma once

#include "io/stream.h"
#include "model/pool.h"

/* Zero it and set `in`. */
struct profile_text {
    struct stream *in;
    uint64_t line_number, rejected_count, first_rejected;
    struct bytes untrimmed; /* the latest line */
};

/* Reads the next line, trimmed. Returns false at the end. */
bool profile_text_next(struct profile_text *text, struct bytes *line);

/* Records that the latest line could not be parsed. */
void profile_text_reject(struct profile_text *text);

/* Returns the stream's error, or else one that counts the rejected lines, or else NULL. */
struct error *profile_text_error(const struct profile_text *text) MUST_USE;

/* Consumes and returns the next trimmed line of `head` that is neither blank nor a `#` comment. Empty at the end. */
struct bytes profile_text_next_in_head(struct bytes *head);

/* A small sscanf. If `pattern` matches the start of `rest`, consumes the match. In the pattern, `%` reads an integer
 * into the next of `numbers`, and any other character matches itself. White space is ignored on both sides. */
bool profile_text_scan(struct bytes *rest, const char *pattern, int64_t *numbers);

/* Sets the frame's file and line from "file:line", or returns false. */
bool profile_text_parse_location(struct pool *pool, struct bytes text, struct frame *frame);

/* Returns the frame for a symbol in an object file. Either may be empty or "[unknown]". */
struct frame profile_text_frame(struct pool *pool, uint64_t address, struct bytes symbol, struct bytes object);

/* Rounds toward zero, and saturates at the limits of the type. NaN gives 0. */
int64_t profile_text_to_int64(double number);
