/* What the native sources of a run share: one pool, and the binaries of the processes on this machine. */
#pragma once

#include "core/target.h"
#include "formats/perf/perf_tasks.h"

struct native;

/* It is freed with `arena`, and allocates nothing more until the first native_of. */
struct native *native_new(struct arena *arena);
bool native_is_used(const struct native *native);

/* The run's, ready for use. */
struct native *native_of(const struct run_context *ctx);

/* Starts again from nothing. No source may hold anything of it. */
void native_reset(struct native *native);

struct pool *native_pool(const struct native *native);

/* The process's address space as it is now, which the caller frees. It is empty if it can't be read. */
struct address_space *native_read_space(struct native *native, pid_t pid);

/* Tasks that are looked up in /proc where no record has told of them. The caller frees them. */
struct perf_tasks *native_new_tasks(struct native *native);

struct native_thread {
    pid_t pid, tid;
};
typedef VEC(struct native_thread) native_threads;

/* Appends the threads of the target's process and of its descendants, orphans too, or of every process for
 * --all-processes, a process at a time. The collector's own are left out. */
void native_list_threads(struct target *target, native_threads *threads);
