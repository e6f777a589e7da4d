#include "formats/go_trace/trace_totals.h"

#include "base/limit.h"
#include "formats/common/label.h"

static const char *const activity_names[ACTIVITY_COUNT] = {
    [ACTIVITY_RUNNING] = "running", [ACTIVITY_RUNNABLE] = "runnable", [ACTIVITY_SYSCALL] = "syscall",
    [ACTIVITY_SYNC] = "sync",       [ACTIVITY_NET] = "net",           [ACTIVITY_GC] = "gc",
    [ACTIVITY_OTHER] = "other",
};

void trace_totals_init(struct trace_totals *totals) {
    totals->keys = interner_new();
    trace_totals_find_or_add(totals, (struct trace_total_key){0});
}

void trace_totals_free(struct trace_totals *totals) {
    interner_free(totals->keys);
    vec_free(&totals->all);
}

uint32_t trace_totals_find_or_add(struct trace_totals *totals, struct trace_total_key key) {
    enum { BYTES_PER_TOTAL = 128 };
    if (totals->all.count > limit_value(LIMIT_TRACE_STACKS) / BYTES_PER_TOTAL &&
        interner_find(totals->keys, KEY_OF(key)) == INTERNER_NOT_FOUND) {
        totals->over_limit = true;
        return 0;
    }
    uint32_t id = interner_add(totals->keys, KEY_OF(key));
    vec_at(&totals->all, id)->key = key;
    return id;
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

static struct bytes function_at(const struct pool *pool, struct stack stack, size_t depth) {
    return bytes_of(pool_function(pool, pool_frame(pool, stack.frames[depth])->function));
}

static bool is_runtime_function(struct bytes function) {
    return bytes_starts_with(function, "runtime.") || bytes_starts_with(function, "sync.") ||
           bytes_starts_with(function, "internal/");
}

/* Labels a wakeup with the waiter, which is the first function outside the runtime, and with the function that it
 * called to wait. */
static labels_id wakeup_labels(struct pool *pool, struct stack waiter, struct bytes reason) {
    size_t depth = 0;
    while (depth + 1 < waiter.depth && is_runtime_function(function_at(pool, waiter, depth)))
        depth++;
    struct label labels[3];
    size_t count = 0;
    if (reason.length)
        labels[count++] = label_with_text(pool, LABEL_REASON, reason);
    if (waiter.depth) {
        labels[count++] = label_with_text(pool, LABEL_WAITER, function_at(pool, waiter, depth));
        labels[count++] = label_with_text(pool, LABEL_WAIT, function_at(pool, waiter, depth ? depth - 1 : 0));
    }
    return pool_add_labels(pool, labels, count);
}

static labels_id make_labels(struct trace_dictionary *dictionary, struct pool *pool, struct trace_total_key key) {
    if (key.kind == PROFILE_WAKEUP) {
        struct stack waiter = pool_stack(pool, trace_dictionary_publish(dictionary, pool, key.other));
        return wakeup_labels(pool, waiter, trace_dictionary_text(dictionary, key.detail));
    }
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
