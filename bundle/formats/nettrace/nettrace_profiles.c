#include "formats/nettrace/nettrace_profiles.h"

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

struct profile *nettrace_profiles_new(struct sink *sink, enum profile_kind kind, int64_t start, int64_t end) {
    struct profile *profile = profile_new(sink->pool);
    profile->time = start;
    profile->duration = end - start;
    profile_set_kind(profile, kind);
    sink_add_profile(sink, profile);
    return profile;
}

static struct profile *new_event_profile(struct sink *sink, enum nettrace_sum_kind topic,
                                         const struct nettrace_window *window) {
    struct profile *profile = nettrace_profiles_new(sink, event_profiles[topic].kind, window->start, window->end);
    profile_add_type(profile, event_profiles[topic].count, "count");
    if (event_profiles[topic].amount)
        profile_add_type(profile, event_profiles[topic].amount, event_profiles[topic].unit);
    return profile;
}

static void publish_events(const struct nettrace_publisher *giver, enum nettrace_sum_kind topic,
                           const struct nettrace_window *window) {
    struct pool *pool = giver->sink->pool;
    struct profile *profile = new_event_profile(giver->sink, topic, window);
    AUTO(interner) details = interner_new();
    AUTO_VEC(labels_id) labels = {0};
    vec_each(each, &window->sums) {
        const struct nettrace_sum *sum = *each;
        uint32_t detail = interner_add(details, KEY_OF(sum->key.detail));
        if (detail == labels.count) {
            struct label type = {.key = pool_add_string(pool, bytes_of(LABEL_TYPE)),
                                 .text = pool_add_string(pool, interner_key(giver->process->texts, sum->key.detail))};
            vec_push(&labels, pool_add_labels(pool, &type, type.text ? 1 : 0));
        }
        stack_id stack = nettrace_stacks_publish(giver->stacks, sum->key.stack,
                                                 topic == SUM_CONTENTION ? THREAD_ACTIVITY_LOCK : THREAD_ACTIVITY_WORK);
        profile_add_sample(profile, stack, *vec_at(&labels, detail), (int64_t[]){sum->count, sum->amount});
    }
    profile_compact(profile);
}

/* Samples show how long threads waited for locks, but not how often. */
static void publish_sampled_locks(const struct nettrace_publisher *giver, const struct nettrace_window *window) {
    struct profile *profile = new_event_profile(giver->sink, SUM_CONTENTION, window);
    vec_each(sum, &window->sums)
        if (nettrace_stacks_activity(giver->stacks, (*sum)->key.stack) == THREAD_ACTIVITY_LOCK)
            profile_add_sample(profile, nettrace_stacks_publish(giver->stacks, (*sum)->key.stack, THREAD_ACTIVITY_LOCK),
                               0, (int64_t[]){0, (*sum)->amount});
    profile_compact(profile);
}

static void publish_window(const struct nettrace_publisher *giver, enum nettrace_sum_kind topic,
                           const struct nettrace_window *window) {
    if (topic != SUM_SAMPLES) {
        publish_events(giver, topic, window);
        return;
    }
    nettrace_cpu_publish(giver->process, giver->stacks, window, giver->sink);
    if (giver->locks_by_samples)
        publish_sampled_locks(giver, window);
}

static void publish_kind(const struct nettrace_publisher *giver, const struct nettrace_trace *trace,
                         enum nettrace_sum_kind topic) {
    int64_t start = topic == SUM_SAMPLES ? trace->first_sample : trace->start;
    int64_t end = MAX(topic == SUM_SAMPLES ? trace->last_sample : trace->end, start + MILLISECOND);
    int64_t first = (start - trace->start) / SECOND;
    int64_t seconds = (end - start) / SECOND;
    int64_t count = MAX(1, MIN(seconds / WINDOW_SECONDS, MAX_WINDOWS));
    int64_t each = MAX(1, seconds / count);
    struct nettrace_window windows[MAX_WINDOWS] = {0};
    vec_each(sum, &trace->sums) {
        struct nettrace_window *window = &windows[MAX(0, MIN((sum->key.second - first) / each, count - 1))];
        if (sum->key.kind == topic)
            vec_push(&window->sums, sum);
    }
    for (int64_t i = 0; i < count; i++) {
        windows[i].start = i ? windows[i - 1].end : start;
        windows[i].end = i + 1 < count ? trace->start + (first + (i + 1) * each) * SECOND : end;
        publish_window(giver, topic, &windows[i]);
        vec_free(&windows[i].sums);
    }
}

/* A trace does not say which events were asked for. Its counters show that some were none, rather than off. */
static bool was_recorded(const struct nettrace *process, const struct nettrace_trace *trace,
                         enum nettrace_sum_kind topic) {
    static const char *const counters[SUM_COUNT] = {
        [SUM_CONTENTION] = "monitor_lock_contention_count", [SUM_EXCEPTIONS] = "exception_count"};
    return trace->has[topic] || (counters[topic] && trace->has_runtime_events &&
                                 nettrace_counters_mean(process, counters[topic], trace->start, trace->end) < 1);
}

void nettrace_profiles_publish(const struct nettrace *process, struct nettrace_stacks *stacks, struct sink *sink) {
    struct nettrace_publisher giver = {process, stacks, sink, true};
    vec_each(trace, &process->traces)
        giver.locks_by_samples &= !was_recorded(process, trace, SUM_CONTENTION);
    vec_each(trace, &process->traces)
        for (enum nettrace_sum_kind topic = 0; topic < SUM_COUNT; topic++)
            if (was_recorded(process, trace, topic))
                publish_kind(&giver, trace, topic);
    nettrace_threads_publish(process, stacks, sink);
}
