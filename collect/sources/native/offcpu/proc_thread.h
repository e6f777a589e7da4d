/* Reads a thread's state and, if it is blocked, its stack from /proc. It needs neither perf events nor root, and it
 * does not stop or wake the thread. */
#pragma once

#include "sources/native/native.h"
#include "sources/native/offcpu/wait_kind.h"

struct proc_thread {
    struct native_thread id;
    string_id name;
    int64_t timeslices; /* how often it has been given a CPU; 0 if that is unknown */
    bool blocked;

    /* These are set only if it is blocked. */
    enum wait_kind kind;
    stack_id stack; /* marked with the kind */
    long syscall;   /* the system call, or -1 */
    uint64_t arguments[6];
};

struct proc_thread_reader;

/* It lives in `arena`. */
struct proc_thread_reader *proc_thread_reader_new(struct arena *arena, struct target *target, enum capture capture);

/* Clears the caches of threads and processes, some of which may have exited or changed. */
void proc_thread_reader_reset(struct proc_thread_reader *reader);

/* Returns false if the thread has exited. */
bool proc_thread_read(struct proc_thread_reader *reader, struct native_thread id, struct proc_thread *thread);

/* The labels "process", "thread", "pid" and "tid", and `count` extra ones. */
labels_id proc_thread_labels(struct proc_thread_reader *reader, const struct proc_thread *thread,
                             const struct label *extra, size_t count);
