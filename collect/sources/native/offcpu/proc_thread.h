/* A look at a thread through /proc. It needs no perf events and no root, and neither stops nor wakes the thread. */
#pragma once

#include "sources/native/native.h"
#include "sources/native/offcpu/wait_kind.h"

struct proc_thread {
    struct native_thread id;
    string_id name;
    int64_t timeslices; /* how often it has been given a CPU; 0 if that is unknown */
    bool blocked;

    /* Where it is blocked. */
    enum wait_kind kind;
    stack_id stack; /* marked with the kind */
    long syscall;   /* the system call, or -1 */
    uint64_t arguments[6];
};

struct proc_thread_reader;

/* It lives in `arena`. */
struct proc_thread_reader *proc_thread_reader_new(struct arena *arena, struct target *target, enum capture capture);

/* Drops what is remembered of threads and processes, some of which have ended or changed. */
void proc_thread_reader_reset(struct proc_thread_reader *glancer);

/* False if the thread has ended. */
bool proc_thread_read(struct proc_thread_reader *glancer, struct native_thread thread, struct proc_thread *glance);

/* "process", "thread", "pid" and "tid", and `count` more. */
labels_id proc_thread_labels(struct proc_thread_reader *glancer, const struct proc_thread *glance,
                             const struct label *more, size_t count);
