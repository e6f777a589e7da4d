/* Learns the prefix that an unknown log system puts before each line, so that it can be removed.
 *
 * A log message never starts with a stack frame, so whatever comes before a frame is a prefix. It is stored as a
 * pattern of tokens, in which times, numbers and levels are wildcards:
 *
 *     Mar  1 10:00:00 node-1 shop[812]: main.work()     gives the pattern     * node-1 shop[812] :
 *
 * The literal words name the source, here "node-1 shop[812]". That separates the lines of different processes. */
#pragma once

#include "base/buffer.h"

struct line_prefixes;

/* `mtime` is the file's, to complete dates that have no year. */
struct line_prefixes *line_prefixes_new(int64_t mtime);
void line_prefixes_free(struct line_prefixes *prefixes);

struct line_prefix_match {
    size_t length;
    struct bytes source; /* lives as long as the prefixes; may be empty */
    int64_t time;        /* 0: it has none */
};

/* Finds the longest known prefix of `line`. */
bool line_prefixes_match(struct line_prefixes *prefixes, struct bytes line, struct line_prefix_match *match);

/* Whether the first `length` bytes of `line` make a pattern that `other` also starts with. */
bool line_prefixes_shared(struct line_prefixes *prefixes, struct bytes line, size_t length, struct bytes other);

void line_prefixes_learn(struct line_prefixes *prefixes, struct bytes line, size_t length);
