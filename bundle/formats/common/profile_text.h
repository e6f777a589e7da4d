/* What the readers of text profiles share: going through lines while counting those that make no sense, and the ways
 * in which tools write addresses and symbols. */
#pragma once

#include "io/stream.h"
#include "model/pool.h"

/* Zero it and set `in`. */
struct profile_text {
    struct stream *in;
    uint64_t line_number, rejected_count, first_rejected;
    struct bytes untrimmed; /* the latest line */
};

/* The next line, without white space at either end. False at the end. */
bool profile_text_next(struct profile_text *text, struct bytes *line);

/* Notes that the latest line could not be read. */
void profile_text_reject(struct profile_text *text);

/* The stream's own error, or else how many lines were rejected, or NULL. */
struct error *profile_text_error(const struct profile_text *text) MUST_USE;

/* Takes the next line of a file's head that is neither blank nor a `#` comment, trimmed. It is empty at the end. */
struct bytes profile_text_next_in_head(struct bytes *head);

/* Matches the start of `rest` and moves past it. In `pattern`, `%` reads a whole number into the next of `numbers`,
 * and any other character stands for itself, except that white space counts on neither side. */
bool profile_text_scan(struct bytes *rest, const char *pattern, int64_t *numbers);

/* Sets the frame's file and line from "file:line", or returns false. */
bool profile_text_parse_location(struct pool *pool, struct bytes text, struct frame *frame);

/* The frame for a symbol in an object file, where either may be empty or "[unknown]". */
struct frame profile_text_frame(struct pool *pool, uint64_t address, struct bytes symbol, struct bytes object);

/* The nearest whole number toward zero that fits, and 0 for NaN. */
int64_t profile_text_to_int64(double number);
