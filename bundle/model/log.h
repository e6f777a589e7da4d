/* Timed lines with a level. Lines are folded as they pass, so memory follows the distinct messages and not the
 * log's size. A view that needs the lines themselves reads the input again. */
#pragma once

#include "base/vec.h"
#include "model/latency_histogram.h"
#include "model/pool.h"

enum log_level { LOG_UNKNOWN, LOG_TRACE, LOG_DEBUG, LOG_INFO, LOG_WARN, LOG_ERROR, LOG_FATAL, LOG_LEVEL_COUNT };

/* One line, borrowed from its reader. */
struct log_line {
    int64_t time; /* 0: it has none */
    enum log_level level;
    struct bytes message; /* without time and level, with its fields */
    struct bytes raw;
    /* Where the line reports a request that was served; else empty. */
    struct bytes method, url, client;
    int64_t latency;      /* 0: not given */
    struct bytes pattern; /* what log_pattern_add_message gives, where that is known already */
};

/* The lines that differ only in their numbers, ids and values. */
struct log_template {
    const char *text; /* with <*> where they differ */
    const char *example;
    const char *file;
    enum log_level level;
    uint64_t count;
    int64_t first, last;
};

/* The requests with one method, URL pattern and client host. */
struct log_request {
    const char *method, *pattern, *client; /* "" where the log doesn't say */
    const char *file;
    uint64_t count;
    int64_t latency; /* summed */
    int64_t first, last;
    const struct latency_histogram *latencies; /* NULL where no line gives one */
};

/* The lines of each level within one second. */
struct log_second {
    int64_t time;
    uint32_t counts[LOG_LEVEL_COUNT];
};

/* A zeroed log is empty. Its strings live in the pool that the lines were added with. */
struct log {
    uint64_t counts[LOG_LEVEL_COUNT];
    int64_t first, last;
    VEC(struct log_template) templates; /* commonest first, after log_finish */
    VEC(struct log_request) requests;   /* likewise */
    VEC(struct log_second) seconds;     /* by time, after log_finish */
    struct log_index *index;
};

/* `file` is borrowed for as long as the log lives. */
void log_add(struct log *log, struct pool *pool, const char *file, const struct log_line *line);

/* Moves all of `from` into `into`. */
void log_merge(struct log *into, struct log *from);

/* Puts the tables in their order, which does not depend on that of the lines. Nothing can be added afterwards. */
void log_finish(struct log *log);

void log_free(struct log *log);

uint64_t log_line_count(const struct log *log);

const char *log_level_name(enum log_level level);
