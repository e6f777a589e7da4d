/* The kinds of evidence that `--capture` chooses among, and that the manifest names. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

enum capture {
    CAPTURE_CPU,
    CAPTURE_HEAP,
    CAPTURE_GOROUTINE,
    CAPTURE_GOROUTINE_LEAK,
    CAPTURE_MUTEX,
    CAPTURE_BLOCK,
    CAPTURE_DUMP,
    CAPTURE_TRACE,
    CAPTURE_THREAD,
    CAPTURE_OFFCPU,
    CAPTURE_IO,
    CAPTURE_EXCEPTION,
    CAPTURE_METRICS,
    CAPTURE_LOGS,
    CAPTURE_HOST,
    CAPTURE_AGENT,
    CAPTURE_MEMBERS,
    CAPTURE_COUNT,
    CAPTURE_NONE = CAPTURE_COUNT, /* for a failure or note that concerns the whole target */
};

typedef uint32_t capture_set;

#define CAPTURE_BIT(capture) ((capture_set)1 << (capture))
#define CAPTURE_ALL (CAPTURE_BIT(CAPTURE_COUNT) - 1)
#define CAPTURE_PROFILES (CAPTURE_BIT(CAPTURE_METRICS) - 1) /* every capture before the metrics */

/* Returns NULL for CAPTURE_NONE. */
const char *capture_name(enum capture capture);

/* Finds one capture by its name. The error suggests what was meant. */
struct error *capture_parse(const char *name, enum capture *capture) MUST_USE;

/* The sum of the `--capture` options so far. */
struct capture_choice {
    capture_set included, excluded;
};

/* Adds a list such as "cpu,heap", "pprof,-dump" or "-trace". */
struct error *capture_choose(struct capture_choice *choice, const char *list) MUST_USE;

/* The captures to collect: all of them if none was included, less the excluded ones. */
capture_set capture_chosen(struct capture_choice choice);

/* Appends "cpu, heap and trace". */
void capture_list(struct buffer *out, capture_set captures);
