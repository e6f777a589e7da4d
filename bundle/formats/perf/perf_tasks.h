/* Tracks processes and threads through perf's records, so that each sample is resolved against the mappings and the
 * names that were current at its time. */
#pragma once

#include "formats/perf/perf_record.h"
#include "symbols/address_space.h"
#include "symbols/kallsyms.h"

/* The file of the kernel's mapping, as perf calls it. */
#define PERF_TASKS_KERNEL "[kernel.kallsyms]"

/* Callbacks for what the records do not say. Each is optional. */
struct perf_tasks_host {
    /* For a task that existed before the records began. If `read_space` is set, a process is forgotten when it exits.
     */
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

/* Call it for every record, in order of time. */
void perf_tasks_update(struct perf_tasks *tasks, const struct perf_record *record);

/* Forgets all tasks, so that they are read from the host again. Call it after records were lost. */
void perf_tasks_reset(struct perf_tasks *tasks);

/* Returns a sample's stack, with the kernel's frames first. Sets `truncated` if unwinding did not reach the root. */
stack_id perf_tasks_stack(struct perf_tasks *tasks, const struct perf_record *sample, bool *truncated);

/* Returns the labels "process", "thread", "pid" and "tid", LABEL_TRUNCATED if `truncated`, and `count` extra ones. */
labels_id perf_tasks_labels(struct perf_tasks *tasks, pid_t pid, pid_t tid, bool truncated, const struct label *extra,
                            size_t count);

/* Returns both the stack and the labels. */
struct sample perf_tasks_sample(struct perf_tasks *tasks, const struct perf_record *sample);
