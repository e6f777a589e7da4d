/* The limits on input that `--max NAME=VALUE` can change. They hold for the whole process, and are set before any
 * input is read. A new one is a name here, a row in limit.c and a row in docs/limits.md.
 * Bounds that no user should need to move are constants in base/limits.h. */
#pragma once

#include "base/stream.h"

enum limit {
    LIMIT_ON_MEMORY,
    LIMIT_ON_INPUT_SIZE,
    LIMIT_ON_RATIO,
    LIMIT_ON_FILES,
    LIMIT_ON_NESTING,
    LIMIT_ON_PATH_SIZE,
    LIMIT_ON_FOLDER_DEPTH,
    LIMIT_ON_PIPE_SIZE,
    LIMIT_ON_LINE_SIZE,
    LIMIT_ON_PROFILE_SIZE,
    LIMIT_ON_PROFILE_GROWTH,
    LIMIT_ON_STACK_DEPTH,
    LIMIT_ON_DUMPS,
    LIMIT_ON_EVENTS,
    LIMIT_ON_SERIES,
    LIMIT_ON_TRACE_GOROUTINES,
    LIMIT_ON_TRACE_STACKS,
    LIMIT_ON_NETTRACE_SIZE,
    LIMIT_ON_NETTRACE_SECONDS,
    LIMIT_ON_JSON_SIZE,
    LIMIT_ON_JSON_DEPTH,
    LIMIT_ON_YAML_SIZE,
    LIMIT_ON_YAML_DEPTH,
    LIMIT_ON_YAML_VALUES,
    LIMIT_ON_REGEX_STEPS,
    LIMIT_ON_REDACTED_SIZE,
    LIMIT_KINDS,
};

size_t limit_value(enum limit limit) __attribute__((pure));

/* Takes "NAME=VALUE". */
struct error *limit_set(const char *assignment) MUST_USE;

/* "<what> (the limit is 64 MiB; --max json-size=SIZE raises it)". */
struct error *limit_error(enum limit limit, const char *format, ...) PRINTF_LIKE(2, 3) MUST_USE
    __attribute__((returns_nonnull));

/* For a limit that cuts something short where no error can be returned. Any thread may note that it did, and the
 * command layer asks at its end: for the message, which is given once, or NULL. */
void limit_note_cut(enum limit limit);
struct error *limit_take_cut(enum limit limit) MUST_USE;

/* Whether one more may be added to `count`. If not, a cut is noted. */
bool limit_has_room(enum limit limit, size_t count);

/* As stream_rest, with a refusal that names the limit. */
struct error *limit_read_rest(enum limit limit, struct stream *stream, struct bytes *rest) MUST_USE;
