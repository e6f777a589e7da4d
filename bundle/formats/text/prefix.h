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

struct prefixes;

/* `written` is when the file was, for times without a year. */
struct prefixes *prefixes_new(int64_t written);
void prefixes_free(struct prefixes *prefixes);

struct prefix_match {
    size_t length;
    struct bytes source; /* lives as long as the prefixes; may be empty */
    int64_t time;        /* 0: it has none */
};

/* Finds the longest known prefix of `line`. */
bool prefixes_match(struct prefixes *prefixes, struct bytes line, struct prefix_match *match);

/* Whether `other` has the prefix that the first `length` bytes of `line` are. */
bool prefixes_shared(struct prefixes *prefixes, struct bytes line, size_t length, struct bytes other);

void prefixes_learn(struct prefixes *prefixes, struct bytes line, size_t length);
