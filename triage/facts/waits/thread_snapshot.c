#include "facts/waits/thread_snapshot.h"

#include <math.h>

#include "base/interner.h"
#include "base/timestamp.h"

bool thread_snapshot_is_idle(const struct callgraph *graph, stack_id id, const struct wait_reason *wait) {
    if (wait->class != WAIT_REST && wait->class != WAIT_PAUSE && wait->class != WAIT_PEER)
        return false;
    struct frames *frames = graph->frames;
    const struct app_stack *stack = frames_app_stack(frames, id);
    if (stack->count && (stack->entry || roles_has(stack->roles, ROLE_SERVING)))
        return false;
    size_t depth = 0;
    for (size_t i = 0; i < stack->count; i++)
        if (!frames_function(frames, frames_app_frame(frames, stack, i).function)->is_closure)
            depth++;
    return (double)depth <= frames->weights->max_loop_depth;
}

/* How long the thread has waited. A Go dump states whole minutes. A native thread's count of timeslices stays the same
 * while it does not run, so it has waited since the first snapshot that has its current count. */
static double seconds_waited(const struct profile *profile, const struct snapshot_thread *thread,
                             const struct thread_snapshot *previous) {
    const struct pool *pool = profile->pool;
    if (profile->dump)
        return 60 * (double)pool_label_number(pool, thread->sample.labels, LABEL_MINUTES);
    if (profile->kind != PROFILE_THREAD || !thread->id)
        return NAN;
    double waited = timestamp_seconds(pool_label_number(pool, thread->sample.labels, LABEL_STALLED_TIME));
    const struct snapshot_thread *before = previous ? thread_snapshot_find(previous, thread->id) : NULL;
    int64_t timeslices = pool_label_number(pool, thread->sample.labels, LABEL_TIMESLICES);
    if (!before || !timeslices || timeslices != pool_label_number(pool, before->sample.labels, LABEL_TIMESLICES))
        return waited;
    return fmax(waited, before->waited + timestamp_seconds(profile->time) - timestamp_seconds(previous->profile->time));
}

static struct snapshot_thread thread_at(const struct profile *profile, size_t index) {
    if (profile->threads.count == 0) {
        struct sample sample = profile->samples.items[index];
        return (struct snapshot_thread){.sample = sample,
                                        .count = (double)profile_values(profile, index)[profile->default_type],
                                        .id = pool_label_number(profile->pool, sample.labels, "tid")};
    }
    const struct dump_thread *listed = &profile->threads.items[index];
    return (struct snapshot_thread){.sample = listed->sample,
                                    .count = listed->count,
                                    .id = listed->id,
                                    .parent = listed->parent,
                                    .refs = listed->ref_count ? &profile->refs.items[listed->first_ref] : NULL,
                                    .ref_count = listed->ref_count};
}

struct thread_snapshot *thread_snapshot_read(const struct callgraph *graph, const struct profile *profile,
                                             const struct thread_snapshot *previous) {
    struct frames *frames = graph->frames;
    size_t count = profile->threads.count ? profile->threads.count : profile->samples.count;
    struct thread_snapshot *snapshot = xmalloc(sizeof *snapshot);
    *snapshot = (struct thread_snapshot){.profile = profile,
                                         .threads = xreallocarray(NULL, count, sizeof(struct snapshot_thread)),
                                         .ids = interner_new(),
                                         .by_id = xreallocarray(NULL, count, sizeof(struct snapshot_thread *))};
    for (size_t i = 0; i < count; i++) {
        struct snapshot_thread thread = thread_at(profile, i);
        if (thread.count <= 0 || roles_has(frames_app_stack(frames, thread.sample.stack)->roles, ROLE_COLLECTOR))
            continue;
        const char *state = wait_site_state(profile, thread.sample.labels);
        struct wait_site site = wait_site_find(frames, thread.sample.stack, state);
        thread.site = site;
        thread.owner = pool_label_number(profile->pool, thread.sample.labels, LABEL_LOCK_OWNER);
        thread.waited = seconds_waited(profile, &thread, previous);
        thread.is_idle = thread_snapshot_is_idle(graph, thread.sample.stack, site.wait);
        thread.is_leaked = profile->kind == PROFILE_GOROUTINE_LEAK || (state && strstr(state, "(leaked)"));
        thread.keeps_parents_handle = thread.parent && function_table_handle_kept(frames->functions, site.function);
        if (profile->threads.count && thread.count > 1)
            snapshot->sampled = true;
        snapshot->threads[snapshot->count] = thread;
        if (thread.id)
            snapshot->by_id[interner_add(snapshot->ids, KEY_OF(thread.id))] = &snapshot->threads[snapshot->count];
        snapshot->count++;
    }
    return snapshot;
}

void thread_snapshot_free(struct thread_snapshot *snapshot) {
    if (!snapshot)
        return;
    free(snapshot->threads);
    interner_free(snapshot->ids);
    free(snapshot->by_id);
    free(snapshot);
}

const struct snapshot_thread *thread_snapshot_find(const struct thread_snapshot *snapshot, int64_t id) {
    if (id == 0)
        return NULL;
    uint32_t position = interner_find(snapshot->ids, KEY_OF(id));
    if (position == INTERNER_NOT_FOUND)
        return NULL;
    return snapshot->by_id[position];
}
