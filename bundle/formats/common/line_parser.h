/* A parser that is offered the lines of a text file, and picks out its own: a stack, a crash, an OOM kill.
 * To add one, give it a row in `parsers` in text/sources.c. */
#pragma once

#include "formats/common/format.h"

/* One line, without its envelope. Lines come oldest first. It is borrowed for the call. */
struct text_line {
    struct bytes text;    /* without white space at either end, and followed by a NUL; may be empty */
    struct bytes message; /* the same without the time and level of a log entry, if it is one */
    int64_t time;         /* its own, or else the latest before it, or 0 */
    enum log_level level;
    bool indented;
};

/* The line from the first `needle` on; empty if there is none. On short lines strstr is much faster than memmem. */
static inline struct bytes text_line_from(const struct text_line *line, const char *needle) {
    const char *found = strstr(line->text.data, needle);
    return bytes_skip(line->text, found ? (size_t)(found - line->text.data) : line->text.length);
}

static inline bool text_line_contains(const struct text_line *line, const char *needle) {
    return strstr(line->text.data, needle) != NULL;
}

/* Each source in a file, such as a pod, has its own instance. Any amount of other text may stand between the lines
 * that a parser wants. */
struct line_parser {
    /* `sink` outlives the instance. */
    void *(*open)(struct sink *sink);
    /* True if the line is part of a stack. It is then no log entry, and later parsers don't see it. */
    bool (*parse_line)(void *state, const struct text_line *line);
    /* Puts what is unfinished in the sink, and frees `state`. The error says what could not be read. */
    struct error *(*close)(void *state);

    /* Optional, for speed. While it is idle, it may be spared the lines that have none of these (see keyword_filter.h).
     */
    const char *const *keywords;
    bool (*is_idle)(const void *state);
};
