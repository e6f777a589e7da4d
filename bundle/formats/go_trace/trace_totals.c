#include "formats/go_trace/trace_totals.h"

#include "base/limit.h"
#include "formats/common/label.h"

static const char *const activity_names[ACTIVITY_COUNT] = {
    [ACTIVITY_RUNNING] = "running", [ACTIVITY_RUNNABLE] = "runnable", [ACTIVITY_SYSCALL] = "syscall",
    [ACTIVITY_SYNC] = "sync",       [ACTIVITY_NET] = "net",           [ACTIVITY_GC] = "gc",
    [ACTIVITY_OTHER] = "other",
};

void trace_totals_init(struct trace_totals *totals) {
    const uint64_t golden_ratio = 0x9e3779b97f4a7c15;
    uint64_t seed = interner_seed(totals) * golden_ratio;
    *totals = (struct trace_totals){.bits = 10, .multipliers = {seed | 1, (seed >> 16) * golden_ratio | 1}};
    totals->slots = xcalloc((size_t)1 << totals->bits, sizeof *totals->slots);
    vec_extend(&totals->all, 1);
}

static void double_slots(struct trace_totals *totals) {
    free(totals->slots);
    totals->bits++;
    totals->slots = xcalloc((size_t)1 << totals->bits, sizeof *totals->slots);
    for (uint32_t i = 1; i < totals->all.count; i++)
        *trace_totals_find_slot(totals, totals->all.items[i].key) = i;
}

uint32_t trace_totals_insert(struct trace_totals *totals, struct trace_total_key key, uint32_t *slot) {
    enum { BYTES_PER_TOTAL = 128 };
    if (totals->all.count > limit_value(LIMIT_TRACE_STACKS) / BYTES_PER_TOTAL) {
        totals->over_limit = true;
        return 0;
    }
    uint32_t index = (uint32_t)totals->all.count;
    *slot = index;
    vec_push(&totals->all, (struct trace_total){.key = key});
    if (4 * totals->all.count > (size_t)1 << totals->bits)
        double_slots(totals);
    return index;
}

void trace_totals_free(struct trace_totals *totals) {
    free(totals->slots);
    vec_free(&totals->all);
}

static void add_types(struct profile *profile) {
    if (profile->kind == PROFILE_SPAWN) {
        profile_add_type(profile, "started", "count");
    } else if (profile->kind == PROFILE_ACTIVITY) {
        profile_add_type(profile, "count", "count");
        for (enum goroutine_activity activity = ACTIVITY_RUNNING; activity < ACTIVITY_COUNT; activity++)
            profile_add_type(profile, activity_names[activity], "nanoseconds");
        profile->default_type = ACTIVITY_RUNNING;
    } else {
        profile_add_type(profile, "contentions", "count");
        profile_add_type(profile, "delay", "nanoseconds");
        if (profile->kind == PROFILE_WAKEUP)
            profile_add_type(profile, "holding", "nanoseconds");
        profile->default_type = 1;
    }
}

struct profile *trace_totals_new_profile(struct pool *pool, enum profile_kind kind, int64_t start, int64_t duration) {
    struct profile *profile = profile_new(pool);
    profile->time = start;
    profile->duration = duration;
    profile_set_kind(profile, kind);
    add_types(profile);
    return profile;
}

/* A frame with no function is named as in the pool. */
static struct bytes function_name(const struct trace_dictionary *dictionary, struct pool *pool, uint32_t function) {
    if (function)
        return trace_dictionary_text(dictionary, function);
    return bytes_of(pool_function(pool, pool_frame(pool, pool_add_unnamed_frame(pool, 0, 0))->function));
}

static labels_id wakeup_labels(const struct trace_dictionary *dictionary, struct pool *pool,
                               struct trace_total_key key) {
    struct label labels[3];
    size_t count = 0;
    if (key.detail)
        labels[count++] = label_with_text(pool, LABEL_REASON, trace_dictionary_text(dictionary, key.detail));
    if (key.other) {
        struct trace_wait_site site = dictionary->wait_site_list.items[key.other - 1];
        labels[count++] = label_with_text(pool, LABEL_WAITER, function_name(dictionary, pool, site.waiter));
        labels[count++] = label_with_text(pool, LABEL_WAIT, function_name(dictionary, pool, site.wait));
    }
    return pool_add_labels(pool, labels, count);
}

static labels_id make_labels(const struct trace_dictionary *dictionary, struct pool *pool, struct trace_total_key key) {
    if (key.kind == PROFILE_WAKEUP)
        return wakeup_labels(dictionary, pool, key);
    if (key.kind == PROFILE_SPAWN && key.other)
        return label_set_of_one(pool, LABEL_STARTS, trace_dictionary_text(dictionary, key.other));
    if (key.detail)
        return label_set_of_one(pool, LABEL_REASON, trace_dictionary_text(dictionary, key.detail));
    return 0;
}

/* The activity profile has a column for each activity, and a one-frame stack for each root function. */
static void add_activity(struct profile *profile, const struct trace_dictionary *dictionary,
                         const struct trace_total *total) {
    struct pool *pool = profile->pool;
    struct bytes name = trace_dictionary_text(dictionary, total->key.other);
    frame_id frame = 0;
    if (name.length)
        frame = pool_add_frame(pool, (struct frame){.function = pool_add_function(pool, name)});
    else
        frame = pool_add_unnamed_frame(pool, 0, 0);
    int64_t values[ACTIVITY_COUNT] = {0};
    values[total->key.detail] = (int64_t)(total->key.detail == ACTIVITY_GONE ? total->count : total->time);
    profile_add_sample(profile, pool_add_stack(pool, &frame, 1), 0, values);
}

void trace_totals_publish(const struct trace_totals *totals, struct trace_dictionary *dictionary, int64_t start,
                          int64_t duration, struct sink *sink) {
    for (enum profile_kind kind = PROFILE_SYNC; kind <= PROFILE_ACTIVITY; kind++) {
        struct profile *profile = trace_totals_new_profile(sink->pool, kind, start, duration);
        vec_each(total, &totals->all) {
            int64_t values[] = {(int64_t)total->count, (int64_t)total->time, (int64_t)total->hold_time};
            if (total->key.kind == kind && kind == PROFILE_ACTIVITY)
                add_activity(profile, dictionary, total);
            else if (total->key.kind == kind)
                profile_add_sample(profile, trace_dictionary_publish(dictionary, sink->pool, total->key.stack),
                                   make_labels(dictionary, sink->pool, total->key), values);
        }
        profile_compact(profile);
        sink_add_profile(sink, profile);
    }
}
