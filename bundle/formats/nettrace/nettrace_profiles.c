#include "formats/nettrace/nettrace_profiles.h"

enum { WINDOW_SECONDS = 10, MOST_WINDOWS = 30 };

static const struct {
    enum profile_kind kind;
    const char *count, *amount, *unit;
} event_profiles[TOPIC_COUNT] = {
    [TOPIC_CONTENTION] = {PROFILE_BLOCK, "contentions", "delay", "nanoseconds"},
    [TOPIC_ALLOCATIONS] = {PROFILE_ALLOCS, "samples", "alloc_space", "bytes"},
    [TOPIC_EXCEPTIONS] = {PROFILE_EXCEPTION, "exceptions", NULL, NULL},
};

struct giver {
    const struct nettrace *process;
    struct nettrace_stacks *stacks;
    struct sink *sink;
    bool locks_by_samples;
};

struct profile *nettrace_profiles_start(struct sink *sink, enum profile_kind kind, int64_t start, int64_t end) {
    struct profile *profile = profile_new(sink->pool);
    profile->time = start;
    profile->duration = end - start;
    profile_set_kind(profile, kind);
    sink_add_profile(sink, profile);
    return profile;
}

static struct profile *start_events(struct sink *sink, enum nettrace_topic topic,
                                    const struct nettrace_window *window) {
    struct profile *profile = nettrace_profiles_start(sink, event_profiles[topic].kind, window->start, window->end);
    profile_add_type(profile, event_profiles[topic].count, "count");
    if (event_profiles[topic].amount)
        profile_add_type(profile, event_profiles[topic].amount, event_profiles[topic].unit);
    return profile;
}

static void give_events(const struct giver *giver, enum nettrace_topic topic, const struct nettrace_window *window) {
    struct pool *pool = giver->sink->pool;
    struct profile *profile = start_events(giver->sink, topic, window);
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
        stack_id stack =
            nettrace_stacks_named(giver->stacks, sum->key.stack, topic == TOPIC_CONTENTION ? DOING_LOCK : DOING_WORK);
        profile_add_sample(profile, stack, *vec_at(&labels, detail), (int64_t[]){sum->count, sum->amount});
    }
    profile_compact(profile);
}

/* Samples show how long threads waited for locks, but not how often. */
static void give_sampled_locks(const struct giver *giver, const struct nettrace_window *window) {
    struct profile *profile = start_events(giver->sink, TOPIC_CONTENTION, window);
    vec_each(sum, &window->sums)
        if (nettrace_stacks_doing(giver->stacks, (*sum)->key.stack) == DOING_LOCK)
            profile_add_sample(profile, nettrace_stacks_named(giver->stacks, (*sum)->key.stack, DOING_LOCK), 0,
                               (int64_t[]){0, (*sum)->amount});
    profile_compact(profile);
}

static void give_window(const struct giver *giver, enum nettrace_topic topic, const struct nettrace_window *window) {
    if (topic != TOPIC_SAMPLES) {
        give_events(giver, topic, window);
        return;
    }
    nettrace_cpu_give(giver->process, giver->stacks, window, giver->sink);
    if (giver->locks_by_samples)
        give_sampled_locks(giver, window);
}

static void give_topic(const struct giver *giver, const struct nettrace_trace *trace, enum nettrace_topic topic) {
    int64_t start = topic == TOPIC_SAMPLES ? trace->first_sample : trace->start;
    int64_t end = MAX(topic == TOPIC_SAMPLES ? trace->last_sample : trace->end, start + MILLISECOND);
    int64_t first = (start - trace->start) / SECOND;
    int64_t seconds = (end - start) / SECOND;
    int64_t count = MAX(1, MIN(seconds / WINDOW_SECONDS, MOST_WINDOWS));
    int64_t each = MAX(1, seconds / count);
    struct nettrace_window windows[MOST_WINDOWS] = {0};
    vec_each(sum, &trace->sums) {
        struct nettrace_window *window = &windows[MAX(0, MIN((sum->key.second - first) / each, count - 1))];
        if (sum->key.topic == topic)
            vec_push(&window->sums, sum);
    }
    for (int64_t i = 0; i < count; i++) {
        windows[i].start = i ? windows[i - 1].end : start;
        windows[i].end = i + 1 < count ? trace->start + (first + (i + 1) * each) * SECOND : end;
        give_window(giver, topic, &windows[i]);
        vec_free(&windows[i].sums);
    }
}

/* A trace does not say which events were asked for. Its counters show that some were none, rather than off. */
static bool covers(const struct nettrace *process, const struct nettrace_trace *trace, enum nettrace_topic topic) {
    static const char *const counters[TOPIC_COUNT] = {
        [TOPIC_CONTENTION] = "monitor_lock_contention_count", [TOPIC_EXCEPTIONS] = "exception_count"};
    return trace->has[topic] || (counters[topic] && trace->has_runtime_events &&
                                 nettrace_counters_during(process, counters[topic], trace->start, trace->end) < 1);
}

void nettrace_profiles_give(const struct nettrace *process, struct nettrace_stacks *stacks, struct sink *sink) {
    struct giver giver = {process, stacks, sink, true};
    vec_each(trace, &process->traces)
        giver.locks_by_samples &= !covers(process, trace, TOPIC_CONTENTION);
    vec_each(trace, &process->traces)
        for (enum nettrace_topic topic = 0; topic < TOPIC_COUNT; topic++)
            if (covers(process, trace, topic))
                give_topic(&giver, trace, topic);
    nettrace_threads_give(process, stacks, sink);
}
