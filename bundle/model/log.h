/* A summary of log lines: counts by level, by second, by message template and by request pattern. Lines are counted as
 * they are read and not kept, so memory depends on the number of distinct messages and not on the size of the log.
 * A view that needs the lines themselves reads the input again. */
#pragma once

#include "base/vec.h"
#include "model/latency_histogram.h"
#include "model/pool.h"

enum log_level { LOG_UNKNOWN, LOG_TRACE, LOG_DEBUG, LOG_INFO, LOG_WARN, LOG_ERROR, LOG_FATAL, LOG_LEVEL_COUNT };

/* One line. Its text is borrowed from the reader. */
struct log_line {
    int64_t time; /* 0 if it has none */
    enum log_level level;
    struct bytes message; /* the text and fields, without the time and level */
    struct bytes raw;
    struct bytes method, url, client; /* empty unless the line reports a request that was served */
    int64_t latency;                  /* 0 if not given */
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
    const char *method, *pattern, *client; /* "" if the log does not say */
    const char *file;
    uint64_t count;
    int64_t latency; /* the sum */
    int64_t first, last;
    const struct latency_histogram *latencies; /* NULL if no line has a latency */
};

/* The number of lines of each level within one second. */
struct log_second {
    int64_t time;
    uint32_t counts[LOG_LEVEL_COUNT];
};

/* A zeroed log is empty. Its strings live in the pool that was passed to log_add. */
struct log {
    uint64_t counts[LOG_LEVEL_COUNT];
    int64_t first, last;
    VEC(struct log_template) templates; /* filled by log_finish, most frequent first */
    VEC(struct log_request) requests;   /* filled by log_finish, most frequent first */
    VEC(struct log_second) seconds;     /* sorted by log_finish */
    struct log_index *index;
};

/* `file` is borrowed for as long as the log lives. */
void log_add(struct log *log, struct pool *pool, const char *file, const struct log_line *line);

/* Moves everything from `from` into `into`. */
void log_merge(struct log *into, struct log *from);

/* Clusters and sorts the tables, in a way that does not depend on the order of the lines. No line can be added later.
 */
void log_finish(struct log *log);

/* Sets the pool in which log_finish will allocate. */
void log_set_pool(struct log *log, struct pool *pool);

void log_free(struct log *log);

uint64_t log_line_count(const struct log *log);

const char *log_level_name(enum log_level level);
