/* Perf events on all of a target's threads, also those born later. Their records arrive on the run's loop in the
 * order of time, which is the loop's clock. The kernel takes all of it down when the collector ends, however it ends.
 */
#pragma once

#include "sources/native/native.h"

struct recorder;

/* `event` counts the successful calls of recorder_add, from 0. The record is valid during the call, which may use
 * recorder_enable, but must not drain or free the recorder. */
typedef void recorder_callback(void *context, size_t event, const struct perf_record *record);

/* Each recorder has its own rings, so a busy one costs the others no records. */
struct recorder *recorder_new(struct target *target, recorder_callback *take, void *context);
void recorder_free(struct recorder *recorder);

/* One whose events are on each CPU, behind a program of pid_filter.h, which is borrowed for recorder_add. It has no
 * records of mappings, names and births. */
struct recorder *recorder_new_per_cpu(struct target *target, int filter, recorder_callback *take, void *context);

/* Asks for a call chain, the user registers and `bytes` of the stack: what perf_tasks_stack needs. */
void recorder_request_stacks(struct perf_event_attr *event, uint32_t bytes);

/* Opens and starts an event, or for a command, starts it at exec. The caller sets what it is, its period, and what
 * it excludes and samples; ids, times, inheritance and the records of mappings and names are added here.
 * Returns 0, or the errno of perf_event_open. Where that comes after some threads, recorder_missed_threads counts the
 * rest. */
int recorder_add(struct recorder *recorder, struct perf_event_attr attributes);

/* The first event also follows mappings and names. While it is off, recorder_tasks can go stale. */
void recorder_enable(struct recorder *recorder, size_t event, bool on);

/* Closes all events, so that they cost the target nothing. The rings and the tasks stay, for the next recorder_add. */
void recorder_remove_events(struct recorder *recorder);

/* What the first event has counted, also in threads that have ended, and how many of its fds have counted anything. */
struct recorder_count {
    int64_t total, nonzero;
};

struct recorder_count recorder_read_count(const struct recorder *recorder);

/* Lets through only those hits of a tracepoint that match `filter`, in the kernel's syntax. */
void recorder_set_filter(struct recorder *recorder, size_t event, const char *filter);

/* Hands over what has been recorded up to now. */
void recorder_drain(struct recorder *recorder);

/* For the stacks and labels of the records, as they are handed over. */
struct perf_tasks *recorder_tasks(const struct recorder *recorder);

/* Records that found a ring full, and threads that could not be followed, so far. */
uint64_t recorder_lost(const struct recorder *recorder);
size_t recorder_missed_threads(const struct recorder *recorder);

/* Why recorder_add gave that errno, and which capability or setting would help. The caller frees it. */
char *recorder_explain(const struct target *target, int number);
