/* Works out what a profile measures, from its content. */
#include "model/profile.h"

static const struct {
    const char *name;
    enum profile_span span; /* for a profile without a duration */
} kinds[PROFILE_KIND_COUNT] = {
    [PROFILE_OTHER] = {"other", PROFILE_WINDOW},
    [PROFILE_CPU] = {"cpu", PROFILE_WINDOW},
    [PROFILE_WALL] = {"wall", PROFILE_WINDOW},
    [PROFILE_HEAP] = {"heap", PROFILE_SNAPSHOT},
    [PROFILE_ALLOCS] = {"allocs", PROFILE_CUMULATIVE},
    [PROFILE_GOROUTINE] = {"goroutine", PROFILE_SNAPSHOT},
    [PROFILE_GOROUTINE_LEAK] = {"goroutineleak", PROFILE_SNAPSHOT},
    [PROFILE_MUTEX] = {"mutex", PROFILE_CUMULATIVE},
    [PROFILE_BLOCK] = {"block", PROFILE_CUMULATIVE},
    [PROFILE_THREADCREATE] = {"threadcreate", PROFILE_CUMULATIVE},
    [PROFILE_THREAD] = {"thread", PROFILE_SNAPSHOT},
    [PROFILE_OFFCPU] = {"offcpu", PROFILE_WINDOW},
    [PROFILE_IO] = {"io", PROFILE_WINDOW},
    [PROFILE_EXCEPTION] = {"exception", PROFILE_WINDOW},
    [PROFILE_SYNC] = {"sync", PROFILE_WINDOW},
    [PROFILE_NET] = {"net", PROFILE_WINDOW},
    [PROFILE_SYSCALL] = {"syscall", PROFILE_WINDOW},
    [PROFILE_SCHED] = {"sched", PROFILE_WINDOW},
    [PROFILE_WAKEUP] = {"wakeup", PROFILE_WINDOW},
    [PROFILE_SPAWN] = {"spawn", PROFILE_WINDOW},
    [PROFILE_ASSIST] = {"assist", PROFILE_WINDOW},
    [PROFILE_PAUSE] = {"pause", PROFILE_WINDOW},
    [PROFILE_ACTIVITY] = {"activity", PROFILE_WINDOW},
};

/* profile_classify looks up the default sample type first, then the other types, then the period's type. */
static const struct {
    const char *type;
    enum profile_kind kind;
} known_types[] = {
    {"cpu", PROFILE_CPU},
    {"cpu-time", PROFILE_CPU},
    {"cpu-clock", PROFILE_CPU},
    {"task-clock", PROFILE_CPU},
    {"cycles", PROFILE_CPU},
    {"cpu-cycles", PROFILE_CPU},
    {"wall", PROFILE_WALL},
    {"wall-time", PROFILE_WALL},
    {"wallclock", PROFILE_WALL},
    {"inuse_space", PROFILE_HEAP},
    {"inuse_objects", PROFILE_HEAP},
    {"space", PROFILE_HEAP},
    {"alloc_space", PROFILE_ALLOCS},
    {"alloc_objects", PROFILE_ALLOCS},
    {"alloc_in_new_tlab_bytes", PROFILE_ALLOCS},
    {"alloc_outside_tlab_bytes", PROFILE_ALLOCS},
    {"goroutine", PROFILE_GOROUTINE},
    {"goroutines", PROFILE_GOROUTINE},
    {"goroutineleak", PROFILE_GOROUTINE_LEAK},
    {"delay", PROFILE_BLOCK},
    {"threadcreate", PROFILE_THREADCREATE},
    {"threads", PROFILE_THREAD},
    {"off_cpu", PROFILE_OFFCPU},
    {"io_bytes", PROFILE_IO},
    {"exceptions", PROFILE_EXCEPTION},
};

const char *profile_kind_name(enum profile_kind kind) {
    return kinds[kind].name;
}

bool profile_kind_parse(struct bytes name, enum profile_kind *kind) {
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if (bytes_is(name, kinds[i].name)) {
            *kind = (enum profile_kind)i;
            return true;
        }
    }
    return false;
}

profile_kinds profile_kinds_needed_for(enum profile_kind kind) {
    switch (kind) {
    case PROFILE_HEAP:
    case PROFILE_ALLOCS:
        return PROFILE_KIND_BIT(PROFILE_HEAP) | PROFILE_KIND_BIT(PROFILE_ALLOCS);
    case PROFILE_GOROUTINE:
    case PROFILE_GOROUTINE_LEAK:
    case PROFILE_THREAD:
        return PROFILE_KIND_BIT(PROFILE_GOROUTINE) | PROFILE_KIND_BIT(PROFILE_GOROUTINE_LEAK) |
               PROFILE_KIND_BIT(PROFILE_THREAD);
    case PROFILE_CPU:
    case PROFILE_WALL:
    case PROFILE_OFFCPU:
        return PROFILE_KIND_BIT(PROFILE_CPU) | PROFILE_KIND_BIT(PROFILE_WALL) | PROFILE_KIND_BIT(PROFILE_OFFCPU);
    case PROFILE_OTHER:
        return PROFILE_ALL_KINDS;
    default:
        return PROFILE_KIND_BIT(kind);
    }
}

enum profile_kind profile_kind_of_type(const char *type) {
    /* perf writes an event with its modifiers, as in "cycles:u", or with its PMU, as in "cpu_core/cycles/P". */
    struct bytes rest = bytes_of(type);
    if (bytes_contains(rest, "/"))
        bytes_cut(&rest, '/');
    struct bytes name = bytes_prefix(rest, strcspn(rest.data, ":/,"));
    for (size_t i = 0; i < COUNT_OF(known_types); i++)
        if (bytes_is(name, known_types[i].type))
            return known_types[i].kind;
    return PROFILE_OTHER;
}

/* Mutex and block profiles have the same sample types. A mutex profile is recorded where a lock is released. */
static bool most_leaves_are_unlocks(const struct profile *profile) {
    size_t unlocks = 0;
    vec_each(sample, &profile->samples) {
        struct stack stack = pool_stack(profile->pool, sample->stack);
        function_id leaf = stack.depth ? pool_frame(profile->pool, stack.frames[0])->function : 0;
        struct bytes name = bytes_of(pool_function(profile->pool, leaf));
        if (bytes_contains(name, "nlock") || bytes_contains(name, "LostContendedRuntimeLock"))
            unlocks++;
    }
    return unlocks * 2 > profile->samples.count;
}

void profile_classify(struct profile *profile) {
    enum profile_kind kind = PROFILE_OTHER;
    if (profile->types.count)
        kind = profile_kind_of_type(profile_type_name(profile, profile->default_type));
    for (size_t i = 0; kind == PROFILE_OTHER && i < profile->types.count; i++)
        kind = profile_kind_of_type(profile_type_name(profile, i));
    if (kind == PROFILE_OTHER)
        kind = profile_kind_of_type(pool_string(profile->pool, profile->period_type.type));
    /* A profile whose only type is "samples" nearly always comes from a CPU profiler. */
    if (kind == PROFILE_OTHER && profile->types.count == 1 && strcmp(profile_type_name(profile, 0), "samples") == 0)
        kind = PROFILE_CPU;
    if (kind == PROFILE_BLOCK && most_leaves_are_unlocks(profile))
        kind = PROFILE_MUTEX;
    profile_set_kind(profile, kind);
}

void profile_set_kind(struct profile *profile, enum profile_kind kind) {
    profile->kind = kind;
    profile->span = profile->duration > 0 ? PROFILE_WINDOW : kinds[profile->kind].span;
}
