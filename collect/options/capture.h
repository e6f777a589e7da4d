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
    CAPTURE_NONE = CAPTURE_COUNT, /* for what concerns a whole target */
};

typedef uint32_t capture_set;

#define CAPTURE_BIT(capture) ((capture_set)1 << (capture))
#define CAPTURE_ALL (CAPTURE_BIT(CAPTURE_COUNT) - 1)
#define CAPTURE_PROFILES (CAPTURE_BIT(CAPTURE_METRICS) - 1)

/* NULL for CAPTURE_NONE. */
const char *capture_name(enum capture capture);

/* Finds one capture by its name. The error suggests what was meant. */
struct error *capture_parse(const char *name, enum capture *capture) MUST_USE;

/* What the `--capture` options have said so far. */
struct capture_choice {
    capture_set included, excluded;
};

/* Takes a list such as "cpu,heap", "pprof,-dump" or "-trace". */
struct error *capture_choose(struct capture_choice *choice, const char *list) MUST_USE;
capture_set capture_chosen(struct capture_choice choice);

/* Appends "cpu, heap and trace". */
void capture_list(struct buffer *out, capture_set captures);
