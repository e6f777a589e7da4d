/* The limits on input that `--max NAME=VALUE` can change. They hold for the whole process, and are set before any
 * input is read. To add one, add a name here, a row in limit.c and a row in docs/inputs.md.
 * Limits that no user should need to change are constants in base/fixed_limits.h. */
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

/* Parses and applies "NAME=VALUE". */
struct error *limit_set(const char *assignment) MUST_USE;

/* An error with the formatted text and a hint such as "(the limit is 64 MiB; --max json-size=SIZE raises it)". */
struct error *limit_error(enum limit limit, const char *format, ...) PRINTF_LIKE(2, 3) MUST_USE
    __attribute__((returns_nonnull));

/* Records that a limit truncated some data, in code that cannot return an error. It is thread-safe. */
void limit_note_truncation(enum limit limit);

/* Returns the warning for a truncation that was recorded since the last call, or NULL. */
struct error *limit_take_warning(enum limit limit) MUST_USE;

/* Whether `count` is below the limit. If it is not, this records a truncation. */
bool limit_has_room(enum limit limit, size_t count);
