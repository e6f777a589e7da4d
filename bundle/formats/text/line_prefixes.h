/* Learns what a log system puts before each line, and takes it off.
 *
 * A stack frame is never the start of a log message, so whatever stands before one is a prefix. It is kept as a list
 * of tokens, in which times, numbers and levels match any other:
 *
 *     Mar  1 10:00:00 node-1 shop[812]: main.work()     teaches     * node-1 shop[812] :
 *
 * The words that remain name the source, here "node-1 shop[812]". That keeps apart the lines of several processes. */
#pragma once

#include "base/buffer.h"

struct line_prefixes;

/* `written` is when the file was, for times without a year. */
struct line_prefixes *line_prefixes_new(int64_t written);
void line_prefixes_free(struct line_prefixes *prefixes);

struct line_prefix_match {
    size_t length;
    struct bytes source; /* lives as long as the prefixes; may be empty */
    int64_t time;        /* 0: it has none */
};

/* Finds the longest known prefix of `line`. */
bool line_prefixes_match(struct line_prefixes *prefixes, struct bytes line, struct line_prefix_match *match);

/* Whether `other` has the prefix that the first `length` bytes of `line` are. */
bool line_prefixes_shared(struct line_prefixes *prefixes, struct bytes line, size_t length, struct bytes other);

void line_prefixes_learn(struct line_prefixes *prefixes, struct bytes line, size_t length);
