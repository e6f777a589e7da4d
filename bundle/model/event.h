/* Something that happened to a process at one moment, such as a crash or an OOM kill. */
#pragma once

#include "base/vec.h"
#include "model/pool.h"

enum event_kind {
    EVENT_PANIC,              /* a Go panic that ended the process */
    EVENT_RECOVERED_PANIC,    /* a panic that was recovered and logged, as net/http does */
    EVENT_FATAL_ERROR,        /* the Go runtime's "fatal error: ..." */
    EVENT_SIGNAL,             /* SIGSEGV, SIGABRT and the like */
    EVENT_EXCEPTION,          /* an unhandled exception */
    EVENT_SURVIVED_EXCEPTION, /* an exception that ended only a thread or a request */
    EVENT_OUT_OF_MEMORY,      /* a runtime could not allocate */
    EVENT_OOM_KILL,           /* the kernel killed the process */
    EVENT_DATA_RACE,          /* a report of Go's race detector */
    EVENT_TEST_TIMEOUT,       /* `go test` timed out */
    EVENT_KIND_COUNT
};

/* Its strings live in the pool. All but `message` and `pattern` may be NULL. */
struct event {
    enum event_kind kind;
    int64_t time, last_time; /* of the first and the last occurrence; 0 if unknown */
    uint64_t count;          /* of occurrences in `file` */
    const char *message;     /* one line, in the words of the runtime or the kernel */
    const char *pattern;     /* the message with <*> for what differs between occurrences */
    const char *detail;      /* further context: the signal, the running tests, the cgroup */
    const char *runtime;     /* "go", "java", "node", "dotnet", "kernel", "systemd" or "container" */
    const char *process;     /* the process, pod or container, where the text names one */
    int64_t bytes;           /* the allocation that failed, or the killed process's memory; 0 if unknown */
    stack_id stack;          /* where it happened; 0 if unknown */
    stack_id other_stack;    /* the other access of a data race; otherwise 0 */
    const char *file;
};

typedef VEC(struct event) event_list;

/* The name that rules see, such as "panic" or "oom-kill". */
const char *event_kind_name(enum event_kind kind);

/* Counts `other` as further occurrences of `event`. */
void event_merge(struct event *event, const struct event *other);

/* Sorts by time, with unknown times first. The order does not depend on that of the files. */
void event_list_sort(event_list *events);
