#include "formats/nettrace/nettrace_profiles.h"

#include "formats/common/label.h"
#include "formats/nettrace/nettrace_counters.h"
#include "formats/nettrace/nettrace_cpu.h"
#include "formats/nettrace/nettrace_threads.h"

enum { WINDOW_SECONDS = 10, MAX_WINDOWS = 30 };

static const struct {
    enum profile_kind kind;
    const char *count, *amount, *unit;
} event_profiles[SUM_COUNT] = {
    [SUM_CONTENTION] = {PROFILE_BLOCK, "contentions", "delay", "nanoseconds"},
    [SUM_ALLOCATIONS] = {PROFILE_ALLOCS, "samples", "alloc_space", "bytes"},
    [SUM_EXCEPTIONS] = {PROFILE_EXCEPTION, "exceptions", NULL, NULL},
};

struct nettrace_publisher {
    const struct nettrace *process;
    struct nettrace_stacks *stacks;
    struct sink *sink;
    bool locks_by_samples;
};

static struct profile *new_event_profile(struct sink *sink, enum nettrace_sum_kind kind,
                                         const struct nettrace_window *window) {
    struct profile *profile = nettrace_window_add_profile(window, event_profiles[kind].kind, sink);
    profile_add_type(profile, event_profiles[kind].count, "count");
    if (event_profiles[kind].amount)
        profile_add_type(profile, event_profiles[kind].amount, event_profiles[kind].unit);
    return profile;
}

static void publish_events(const struct nettrace_publisher *publisher, enum nettrace_sum_kind kind,
                           const struct nettrace_window *window) {
    struct pool *pool = publisher->sink->pool;
    struct profile *profile = new_event_profile(publisher->sink, kind, window);
    enum nettrace_activity activity = kind == SUM_CONTENTION ? THREAD_ACTIVITY_LOCK : THREAD_ACTIVITY_WORK;
    AUTO(interner) type_ids = interner_new();
    AUTO_VEC(labels_id) labels = {0};
    vec_each(item, &window->sums) {
        const struct nettrace_sum *sum = *item;
        uint32_t type = interner_add(type_ids, KEY_OF(sum->key.detail));
        if (type == labels.count)
            vec_push(&labels,
                     label_set_of_one(pool, LABEL_TYPE, interner_key(publisher->process->texts, sum->key.detail)));
        stack_id stack = nettrace_stacks_publish(publisher->stacks, sum->key.stack, activity);
        profile_add_sample(profile, stack, *vec_at(&labels, type), (int64_t[]){sum->count, sum->amount});
    }
    profile_compact(profile);
}

/* Samples show how long threads waited for locks, but not how often. */
static void publish_sampled_locks(const struct nettrace_publisher *publisher, const struct nettrace_window *window) {
    struct profile *profile = new_event_profile(publisher->sink, SUM_CONTENTION, window);
    vec_each(sum, &window->sums)
        if (nettrace_stacks_activity(publisher->stacks, (*sum)->key.stack) == THREAD_ACTIVITY_LOCK)
            profile_add_sample(profile,
                               nettrace_stacks_publish(publisher->stacks, (*sum)->key.stack, THREAD_ACTIVITY_LOCK), 0,
                               (int64_t[]){0, (*sum)->amount});
    profile_compact(profile);
}

static void publish_window(const struct nettrace_publisher *publisher, enum nettrace_sum_kind kind,
                           const struct nettrace_window *window) {
    if (kind != SUM_SAMPLES) {
        publish_events(publisher, kind, window);
        return;
    }
    nettrace_cpu_publish(publisher->process, publisher->stacks, window, publisher->sink);
    if (publisher->locks_by_samples)
        publish_sampled_locks(publisher, window);
}

/* Splits the trace into windows of equal whole seconds, where the last takes the remainder, and publishes each. */
static void publish_kind(const struct nettrace_publisher *publisher, const struct nettrace_trace *trace,
                         enum nettrace_sum_kind kind) {
    int64_t start = trace->start;
    int64_t end = trace->end;
    if (kind == SUM_SAMPLES) {
        start = trace->first_sample;
        end = trace->last_sample;
    }
    end = MAX(end, start + MILLISECOND);
    int64_t first_second = (start - trace->start) / SECOND;
    int64_t seconds = (end - start) / SECOND;
    int64_t count = MAX(1, MIN(seconds / WINDOW_SECONDS, MAX_WINDOWS));
    int64_t window_seconds = MAX(1, seconds / count);
    struct nettrace_window windows[MAX_WINDOWS] = {0};
    vec_each(sum, &trace->sums) {
        int64_t index = MAX(0, MIN((sum->key.second - first_second) / window_seconds, count - 1));
        if (sum->key.kind == kind)
            vec_push(&windows[index].sums, sum);
    }
    for (int64_t i = 0; i < count; i++) {
        int64_t boundary = trace->start + (first_second + (i + 1) * window_seconds) * SECOND;
        windows[i].start = start;
        windows[i].end = i + 1 < count ? boundary : end;
        start = boundary;
        publish_window(publisher, kind, &windows[i]);
        vec_free(&windows[i].sums);
    }
}

/* A trace does not say which events were enabled. If there are none of a kind, a counter near zero shows that none
 * happened, so an empty profile is correct. */
static bool was_recorded(const struct nettrace *process, const struct nettrace_trace *trace,
                         enum nettrace_sum_kind kind) {
    static const char *const counters[SUM_COUNT] = {
        [SUM_CONTENTION] = "monitor_lock_contention_count", [SUM_EXCEPTIONS] = "exception_count"};
    return trace->has[kind] || (counters[kind] && trace->has_runtime_events &&
                                nettrace_counters_mean(process, counters[kind], trace->start, trace->end) < 1);
}

void nettrace_profiles_publish(const struct nettrace *process, struct nettrace_stacks *stacks, struct sink *sink) {
    struct nettrace_publisher publisher = {process, stacks, sink, true};
    vec_each(trace, &process->traces)
        if (was_recorded(process, trace, SUM_CONTENTION))
            publisher.locks_by_samples = false;
    vec_each(trace, &process->traces)
        for (enum nettrace_sum_kind kind = 0; kind < SUM_COUNT; kind++)
            if (was_recorded(process, trace, kind))
                publish_kind(&publisher, trace, kind);
    nettrace_threads_publish(process, stacks, sink);
}
