/* The limits on input that `--max NAME=VALUE` can change. They hold for the whole process, and are set before any
 * input is read. A new one is a name here, a row in limit.c and a row in docs/limits.md.
 * Bounds that no user should need to move are constants in base/fixed_limits.h. */
#pragma once

#include "base/bytes.h"
#include "base/error.h"

enum limit {
    LIMIT_MEMORY,
    LIMIT_INPUT_SIZE,
    LIMIT_RATIO,
    LIMIT_FILES,
    LIMIT_NESTING,
    LIMIT_PATH_SIZE,
    LIMIT_FOLDER_DEPTH,
    LIMIT_PIPE_SIZE,
    LIMIT_LINE_SIZE,
    LIMIT_PROFILE_SIZE,
    LIMIT_PROFILE_GROWTH,
    LIMIT_STACK_DEPTH,
    LIMIT_DUMPS,
    LIMIT_EVENTS,
    LIMIT_SERIES,
    LIMIT_TRACE_GOROUTINES,
    LIMIT_TRACE_STACKS,
    LIMIT_NETTRACE_SIZE,
    LIMIT_NETTRACE_SECONDS,
    LIMIT_JSON_SIZE,
    LIMIT_JSON_DEPTH,
    LIMIT_YAML_SIZE,
    LIMIT_YAML_DEPTH,
    LIMIT_YAML_VALUES,
    LIMIT_REGEX_STEPS,
    LIMIT_REDACTED_SIZE,
    LIMIT_COUNT,
};

size_t limit_value(enum limit limit) __attribute__((pure));

/* Takes "NAME=VALUE". */
struct error *limit_set(const char *assignment) MUST_USE;

/* "<what> (the limit is 64 MiB; --max json-size=SIZE raises it)". */
struct error *limit_error(enum limit limit, const char *format, ...) PRINTF_LIKE(2, 3) MUST_USE
    __attribute__((returns_nonnull));

/* For a limit that cuts something short where no error can be returned. Any thread may note that it did, and the
 * command layer asks at its end: for the message, which is given once, or NULL. */
void limit_note_truncation(enum limit limit);
struct error *limit_take_warning(enum limit limit) MUST_USE;

/* Whether one more may be added to `count`. If not, a cut is noted. */
bool limit_has_room(enum limit limit, size_t count);
