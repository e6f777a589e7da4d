/* Follows processes and threads through perf's records, so that each sample meets the address space and the names
 * of its time. */
#pragma once

#include "formats/perf/perf_record.h"
#include "symbols/address_space.h"
#include "symbols/kallsyms.h"

/* The file of the kernel's mapping, as perf calls it. */
#define PERF_TASKS_KERNEL "[kernel.kallsyms]"

/* What the records don't tell. Each is optional. */
struct perf_tasks_host {
    /* For a task that was there before the records began. With them, a process is forgotten when it exits. */
    struct address_space *(*read_space)(void *context, pid_t pid);
    string_id (*read_name)(void *context, pid_t pid, pid_t tid);
    /* The name of an address in the kernel, or NULL. */
    const char *(*kernel_name)(void *context, uint64_t address);
    void *context;
};

struct perf_tasks;

/* `modules` is borrowed. */
struct perf_tasks *perf_tasks_new(struct modules *modules, struct perf_tasks_host host);
void perf_tasks_free(struct perf_tasks *tasks);
DEFINE_AUTO(perf_tasks, perf_tasks_free)

/* Takes every record, in the order of time. */
void perf_tasks_update(struct perf_tasks *tasks, const struct perf_record *record);

/* After a gap in the records: all is read from the host again. */
void perf_tasks_reset(struct perf_tasks *tasks);

/* A sample's stack, with the kernel's frames first. `cut` says that it was unwound, and did not reach its root. */
stack_id perf_tasks_stack(struct perf_tasks *tasks, const struct perf_record *sample, bool *cut);

/* "process", "thread", "pid" and "tid", LABEL_TRUNCATED if `cut`, and `count` more. */
labels_id perf_tasks_labels(struct perf_tasks *tasks, pid_t pid, pid_t tid, bool cut, const struct label *more,
                            size_t count);

/* Both of those. */
struct sample perf_tasks_sample(struct perf_tasks *tasks, const struct perf_record *sample);
