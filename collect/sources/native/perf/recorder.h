/* The perf folder records perf events. A recorder opens an event on each of a target's threads and each CPU, and new
 * threads inherit it. All events of one CPU write into that CPU's cpu_ring, and a ring_merger reads the rings in
 * time order. tracepoint finds the id of a tracepoint event.
 *
 * Records are delivered on the event loop, and their times are on the loop's clock. The kernel removes the events
 * when the collector ends, however it ends. */
#pragma once

#include "sources/native/native.h"

struct recorder;

/* `event` is the index of the event among the successful calls of recorder_add. The record is valid during the call.
 * The callback may call recorder_enable, but must not drain or free the recorder. */
typedef void recorder_callback(void *context, size_t event, const struct perf_record *record);

/* Each recorder has its own rings, so a busy one cannot make another lose records. */
struct recorder *recorder_new(struct target *target, recorder_callback *on_record, void *context);
void recorder_free(struct recorder *recorder);

/* A recorder with one event on each CPU instead, filtered by the BPF program `filter_fd`. That fd must stay open
 * until recorder_add. It gets no mmap, comm or fork records. */
struct recorder *recorder_new_per_cpu(struct target *target, int filter_fd, recorder_callback *on_record,
                                      void *context);

/* Requests what perf_tasks_stack needs: a call chain, the user registers and `bytes` of the stack. */
void recorder_request_stacks(struct perf_event_attr *event, uint32_t bytes);

/* Opens and enables an event. For a command that has not started yet, it is enabled at exec. The caller sets the
 * type, the period, the exclusions and its own sample fields. This adds ids, times, inheritance, and mmap and comm
 * records.
 * Returns 0, or the errno of perf_event_open. If only some threads fail, it succeeds, and recorder_missed_threads
 * counts them. */
int recorder_add(struct recorder *recorder, struct perf_event_attr attributes);

/* The first event also carries the mmap and comm records, so recorder_tasks can go stale while it is disabled. */
void recorder_enable(struct recorder *recorder, size_t event, bool on);

/* Closes all events, so that they cost the target nothing. The rings and the tasks stay, for the next recorder_add. */
void recorder_remove_events(struct recorder *recorder);

/* The first event's count, including threads that have exited, and how many of its fds have a count above zero. */
struct recorder_count {
    int64_t total, nonzero;
};

struct recorder_count recorder_read_count(const struct recorder *recorder);

/* Records only the hits of a tracepoint that match `filter`, in the kernel's filter syntax. */
void recorder_set_filter(struct recorder *recorder, size_t event, const char *filter);

/* Delivers the records so far. */
void recorder_drain(struct recorder *recorder);

/* The task table that gives the stacks and labels of the records as they are delivered. */
struct perf_tasks *recorder_tasks(const struct recorder *recorder);

/* The records that were lost to a full ring, and the threads on which no event could be opened, so far. */
uint64_t recorder_lost(const struct recorder *recorder);
size_t recorder_missed_threads(const struct recorder *recorder);

/* Explains an errno from recorder_add, and says which capability or setting would help. The caller frees it. */
char *recorder_explain(const struct target *target, int errnum);
