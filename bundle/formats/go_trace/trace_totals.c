#include "formats/go_trace/trace_totals.h"

#include "base/limit.h"

static const char *const activity_names[ACTIVITY_COUNT] = {
    [ACTIVITY_RUNNING] = "running", [ACTIVITY_RUNNABLE] = "runnable", [ACTIVITY_SYSCALL] = "syscall",
    [ACTIVITY_SYNC] = "sync",       [ACTIVITY_NET] = "net",           [ACTIVITY_GC] = "gc",
    [ACTIVITY_OTHER] = "other",
};

void trace_totals_init(struct trace_totals *accounts) {
    accounts->keys = interner_new();
    trace_totals_find_or_add(accounts, (struct trace_total_key){0});
}

void trace_totals_free(struct trace_totals *accounts) {
    interner_free(accounts->keys);
    vec_free(&accounts->all);
}

uint32_t trace_totals_find_or_add(struct trace_totals *accounts, struct trace_total_key key) {
    enum { BYTES_EACH = 128 };
    if (accounts->all.count > limit_value(LIMIT_TRACE_STACKS) / BYTES_EACH &&
        interner_find(accounts->keys, KEY_OF(key)) == INTERNER_NOT_FOUND) {
        accounts->over_limit = true;
        return 0;
    }
    uint32_t id = interner_add(accounts->keys, KEY_OF(key));
    vec_at(&accounts->all, id)->key = key;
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

static struct label text_label(struct pool *pool, const char *key, struct bytes text) {
    return (struct label){.key = pool_add_string(pool, bytes_of(key)), .text = pool_add_string(pool, text)};
}

static struct bytes function_at(const struct pool *pool, struct stack stack, size_t depth) {
    return bytes_of(depth < stack.depth ? pool_function(pool, pool_frame(pool, stack.frames[depth])->function) : "");
}

static bool is_runtime_function(struct bytes function) {
    return bytes_starts_with(function, "runtime.") || bytes_starts_with(function, "sync.") ||
           bytes_starts_with(function, "internal/");
}

/* The waiter is the function that called into the runtime, and the wait is what it called. */
static labels_id wakeup_labels(struct pool *pool, struct stack waiter, struct bytes reason) {
    size_t depth = 0;
    while (depth + 1 < waiter.depth && is_runtime_function(function_at(pool, waiter, depth)))
        depth++;
    struct label labels[3];
    size_t count = 0;
    if (reason.length)
        labels[count++] = text_label(pool, LABEL_REASON, reason);
    if (waiter.depth) {
        labels[count++] = text_label(pool, LABEL_WAITER, function_at(pool, waiter, depth));
        labels[count++] = text_label(pool, LABEL_WAIT, function_at(pool, waiter, depth ? depth - 1 : 0));
    }
    return count ? pool_add_labels(pool, labels, count) : 0;
}

static labels_id make_labels(struct trace_dictionary *dictionary, struct pool *pool, struct trace_total_key key) {
    if (key.kind == PROFILE_WAKEUP)
        return wakeup_labels(pool, pool_stack(pool, trace_dictionary_publish(dictionary, pool, key.other)),
                             trace_dictionary_text(dictionary, key.detail));
    uint32_t text = key.kind == PROFILE_SPAWN ? key.other : key.detail;
    if (!text)
        return 0;
    struct label label = text_label(pool, key.kind == PROFILE_SPAWN ? LABEL_STARTS : LABEL_REASON,
                                    trace_dictionary_text(dictionary, text));
    return pool_add_labels(pool, &label, 1);
}

static void add_activity(struct profile *profile, const struct trace_dictionary *dictionary,
                         const struct trace_total *account) {
    struct pool *pool = profile->pool;
    struct bytes name = trace_dictionary_text(dictionary, account->key.other);
    frame_id frame = name.length ? pool_add_frame(pool, (struct frame){.function = pool_add_function(pool, name)})
                                 : pool_add_unnamed_frame(pool, 0, 0);
    int64_t values[ACTIVITY_COUNT] = {0};
    values[account->key.detail] = (int64_t)(account->key.detail == ACTIVITY_GONE ? account->count : account->time);
    profile_add_sample(profile, pool_add_stack(pool, &frame, 1), 0, values);
}

void trace_totals_publish(const struct trace_totals *accounts, struct trace_dictionary *dictionary, int64_t start,
                          int64_t duration, struct sink *sink) {
    for (enum profile_kind kind = PROFILE_SYNC; kind <= PROFILE_ACTIVITY; kind++) {
        struct profile *profile = trace_totals_new_profile(sink->pool, kind, start, duration);
        vec_each(account, &accounts->all) {
            int64_t values[] = {(int64_t)account->count, (int64_t)account->time, (int64_t)account->hold_time};
            if (account->key.kind == kind && kind == PROFILE_ACTIVITY)
                add_activity(profile, dictionary, account);
            else if (account->key.kind == kind)
                profile_add_sample(profile, trace_dictionary_publish(dictionary, sink->pool, account->key.stack),
                                   make_labels(dictionary, sink->pool, account->key), values);
        }
        profile_compact(profile);
        sink_add_profile(sink, profile);
    }
}
