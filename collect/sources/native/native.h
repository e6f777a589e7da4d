/* The native folder profiles a process from outside, through perf events and /proc, whatever its language.
 *
 * - cpu/ makes CPU profiles.
 * - offcpu/ makes profiles of blocked time, and thread dumps.
 * - io/ makes profiles of disk I/O.
 * - heap/ makes heap profiles, through uprobes or through the library in preload/.
 * - perf/ opens perf events and reads their rings, and bpf/ has the BPF programs.
 *
 * The first four do not include each other. They use the last two and the files here, which include no subfolder.
 *
 * This file has the state that all native sources of a run share: one pool, and a cache of binaries and their
 * symbols. */
#pragma once

#include "core/target.h"
#include "formats/perf/perf_tasks.h"

struct native;

/* It is freed with `arena`. It allocates nothing until the first call of native_of. */
struct native *native_new(struct arena *arena);
bool native_is_used(const struct native *native);

/* Returns the run's shared state, and initializes it on first use. */
struct native *native_of(const struct run_context *ctx);

/* Empties the pool and the cache. No source may still refer to them. */
void native_reset(struct native *native);

struct pool *native_pool(const struct native *native);

/* Reads the process's current executable mappings. The result is empty if they cannot be read. The caller frees it. */
struct address_space *native_read_space(struct native *native, pid_t pid);

/* Creates a task table that falls back to /proc for tasks that no perf record has described. The caller frees it. */
struct perf_tasks *native_new_tasks(struct native *native);

struct native_thread {
    pid_t pid, tid;
};
typedef VEC(struct native_thread) native_threads;

/* Appends the threads of the target's process and of its descendants, including orphans, or of every process for
 * --all-processes. They are grouped by process. The collector's own threads are left out. */
void native_list_threads(struct target *target, native_threads *threads);
