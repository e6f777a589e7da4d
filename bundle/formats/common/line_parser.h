/* A parser that sees the lines of a text file and picks out its own: a stack, a crash, an OOM kill.
 * To add one, list it in `parsers` in text/line_dispatch.c. */
#pragma once

#include "formats/common/format.h"

/* One line, without the prefix that a log system added. Lines arrive oldest first, and are borrowed for the call. */
struct text_line {
    struct bytes text;    /* trimmed and NUL-terminated; may be empty */
    struct bytes message; /* `text` without the time and level, if it is a log entry */
    int64_t time;         /* the line's own time, or else the latest before it, or 0 */
    enum log_level level;
    bool indented;
};

/* Returns the line from the first `needle` on, or nothing. On short lines strstr is much faster than memmem. */
static inline struct bytes text_line_from(const struct text_line *line, const char *needle) {
    const char *found = strstr(line->text.data, needle);
    return bytes_skip(line->text, found ? (size_t)(found - line->text.data) : line->text.length);
}

static inline bool text_line_contains(const struct text_line *line, const char *needle) {
    return strstr(line->text.data, needle) != NULL;
}

/* Each source in a file, such as a pod, gets its own instance. Any amount of other text may appear between the lines
 * that a parser wants. */
struct line_parser {
    /* `sink` outlives the instance. */
    void *(*open)(struct sink *sink);
    /* Returns true if the line is part of a stack. It then stays out of the log, and later parsers don't see it. */
    bool (*parse_line)(void *state, const struct text_line *line);
    /* Flushes unfinished results to the sink, and frees `state`. The error says what could not be read. */
    struct error *(*close)(void *state);

    /* Optional, for speed. While `is_idle` returns true, lines that contain none of the keywords may be skipped.
     * See text/keyword_filter.h. */
    const char *const *keywords;
    bool (*is_idle)(const void *state);
};
