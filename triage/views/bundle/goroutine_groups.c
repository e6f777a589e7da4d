#include "views/bundle/goroutine_groups.h"

#include "base/interner.h"

/* Profiles and dumps cut deep stacks at different depths, so a dump is matched by this many frames from the leaf. */
enum { MATCHED_FRAMES = 24 };

/* A profile has no states, but where a goroutine is parked implies the one that a dump would print. */
static const struct {
    const char *function, *state;
} parking_places[] = {
    {"runtime.chanrecv", "chan receive"},
    {"runtime.chansend", "chan send"},
    {"runtime.selectgo", "select"},
    {"runtime.block", "select (no cases)"},
    {"internal/poll.runtime_pollWait", "IO wait"},
    {"time.Sleep", "sleep"},
    {"sync.(*Mutex).Lock", "sync.Mutex.Lock"},
    {"sync.(*RWMutex).Lock", "sync.RWMutex.Lock"},
    {"sync.(*RWMutex).RLock", "sync.RWMutex.RLock"},
    {"sync.(*WaitGroup).Wait", "sync.WaitGroup.Wait"},
    {"sync.(*Cond).Wait", "sync.Cond.Wait"},
    {"syscall.Syscall", "syscall"},
    {"syscall.Syscall6", "syscall"},
    {"os/signal.signal_recv", "syscall"},
};

/* What one frame of a stack is compared by. */
struct goroutine_frame_key {
    uint32_t name, line;
};

struct goroutine_grouper {
    struct goroutine_groups *result;
    struct interner *names;              /* of functions, up to their type arguments, which a dump leaves out */
    VEC(frame_id) frames;                /* of the stack at hand */
    VEC(struct goroutine_frame_key) key; /* likewise */
    struct interner *keys;               /* of groups */
    VEC(uint32_t) of_stack;              /* its group, from 1 */
};

struct dump_details {
    const char *state, *creator;
    int64_t minutes, votes;
};

static const char *name_at(const struct pool *pool, frame_id frame) {
    return pool_function(pool, pool_frame(pool, frame)->function);
}

static const char *implied_state(const struct pool *pool, struct stack stack) {
    for (size_t depth = 0; depth < MIN(stack.depth, MATCHED_FRAMES); depth++)
        for (size_t i = 0; i < COUNT_OF(parking_places); i++)
            if (strcmp(name_at(pool, stack.frames[depth]), parking_places[i].function) == 0)
                return parking_places[i].state;
    return "";
}

static void take_frames(struct goroutine_grouper *counter, struct stack stack, bool with_runtime) {
    const struct pool *pool = counter->result->pool;
    counter->frames.count = counter->key.count = 0;
    for (size_t i = 0; i < stack.depth; i++) {
        struct bytes name = bytes_of(name_at(pool, stack.frames[i]));
        if (with_runtime ? bytes_is(name, "runtime.goexit") : bytes_starts_with(name, "runtime."))
            continue;
        vec_push(&counter->frames, stack.frames[i]);
        vec_push(&counter->key, (struct goroutine_frame_key){interner_add(counter->names, bytes_cut(&name, '[')),
                                                             pool_frame(pool, stack.frames[i])->line});
    }
}

/* A dump hides most of the runtime's frames and a profile shows them, so they are no part of the key. */
static struct bytes key_of(struct goroutine_grouper *counter, struct stack stack, size_t depth) {
    take_frames(counter, stack, false);
    if (counter->frames.count == 0)
        take_frames(counter, stack, true);
    return (struct bytes){(const char *)counter->key.items,
                          MIN(counter->key.count, depth) * sizeof(struct goroutine_frame_key)};
}

static struct goroutine_stack_group *group_of(struct goroutine_grouper *counter, stack_id id) {
    struct goroutine_groups *census = counter->result;
    uint32_t *known = vec_at(&counter->of_stack, id);
    struct stack stack = pool_stack(census->pool, id);
    if (!*known)
        *known = interner_add(counter->keys, key_of(counter, stack, SIZE_MAX)) + 1;
    if (*known > census->groups.count) {
        struct bytes frames = {(const char *)counter->frames.items, counter->frames.count * sizeof(frame_id)};
        vec_push(&census->groups, (struct goroutine_stack_group){
                                      .stack = {(frame_id *)arena_copy(census->arena, frames), counter->frames.count},
                                      .counts = arena_array(census->arena, double, census->snapshot_count),
                                      .state = "",
                                      .creator = "",
                                      .id = *known,
                                  });
    }
    struct goroutine_stack_group *group = &census->groups.items[*known - 1];
    if (!*group->state)
        group->state = implied_state(census->pool, stack);
    return group;
}

/* State and creator go by a running majority vote. */
static void add_detail(struct dump_details *detail, const struct pool *pool, labels_id labels, int64_t count) {
    const struct label *minutes = pool_find_label(pool, labels, LABEL_MINUTES);
    const char *state = pool_label_text(pool, labels, LABEL_STATE);
    const char *creator = pool_label_text(pool, labels, LABEL_CREATOR);
    if (minutes)
        detail->minutes = MAX(detail->minutes, minutes->number);
    if (state == detail->state && creator == detail->creator)
        detail->votes = wrapping_add(detail->votes, count);
    else if (count > detail->votes)
        *detail = (struct dump_details){state, creator, detail->minutes, count - detail->votes};
    else
        detail->votes -= count;
}

static void add_details(struct goroutine_grouper *counter, const struct profile *dump, size_t depth) {
    AUTO(interner) keys = interner_new();
    AUTO_VEC(struct dump_details) details = {0};
    for (size_t i = 0; i < dump->samples.count; i++) {
        uint32_t id = interner_add(keys, key_of(counter, pool_stack(dump->pool, dump->samples.items[i].stack), depth));
        add_detail(vec_at(&details, id), dump->pool, dump->samples.items[i].labels,
                   MAX(profile_values(dump, i)[dump->default_type], 0));
    }
    vec_each(group, &counter->result->groups) {
        uint32_t id = interner_find(keys, key_of(counter, group->stack, depth));
        if (id >= details.count)
            continue;
        group->wait_minutes = details.items[id].minutes;
        group->state = details.items[id].state ? details.items[id].state : group->state;
        group->creator = details.items[id].creator ? details.items[id].creator : "";
    }
}

static void add_up(struct goroutine_groups *census) {
    memset(census->totals, 0, census->snapshot_count * sizeof *census->totals);
    vec_each(group, &census->groups) {
        group->last_count = group->counts[census->snapshot_count - 1];
        group->growth = group->last_count - group->counts[0];
        for (size_t i = 0; i < census->snapshot_count; i++)
            census->totals[i] += group->counts[i];
    }
}

struct goroutine_groups *goroutine_groups_new(const profile_list *snapshots, const struct profile *dump) {
    struct arena *arena = arena_new();
    struct goroutine_groups *census = arena_one(arena, struct goroutine_groups);
    *census = (struct goroutine_groups){
        .arena = arena,
        .pool = snapshots->items[0]->pool,
        .snapshot_count = snapshots->count,
        .times = arena_array(arena, int64_t, snapshots->count),
        .totals = arena_array(arena, double, snapshots->count),
        .dump = dump,
    };
    AUTO(interner) names = interner_new();
    AUTO(interner) keys = interner_new();
    struct goroutine_grouper counter = {.result = census, .names = names, .keys = keys};
    for (size_t at = 0; at < snapshots->count; at++) {
        const struct profile *profile = snapshots->items[at];
        census->times[at] = profile->time;
        for (size_t i = 0; i < profile->samples.count; i++)
            group_of(&counter, profile->samples.items[i].stack)->counts[at] +=
                (double)profile_values(profile, i)[profile->default_type];
    }
    add_up(census);
    if (dump) {
        add_details(&counter, dump, MATCHED_FRAMES);
        add_details(&counter, dump, SIZE_MAX);
    }
    vec_free(&counter.frames);
    vec_free(&counter.key);
    vec_free(&counter.of_stack);
    return census;
}

void goroutine_groups_free(struct goroutine_groups *census) {
    vec_free(&census->groups);
    arena_free(census->arena);
}

static int by_count(const void *left, const void *right) {
    const struct goroutine_stack_group *a = left;
    const struct goroutine_stack_group *b = right;
    return a->last_count != b->last_count ? COMPARE(b->last_count, a->last_count) : COMPARE(a->id, b->id);
}

static int by_growth(const void *left, const void *right) {
    int order = COMPARE(((const struct goroutine_stack_group *)right)->growth,
                        ((const struct goroutine_stack_group *)left)->growth);
    return order ? order : by_count(left, right);
}

static int by_wait(const void *left, const void *right) {
    int order = COMPARE(((const struct goroutine_stack_group *)right)->wait_minutes,
                        ((const struct goroutine_stack_group *)left)->wait_minutes);
    return order ? order : by_count(left, right);
}

void goroutine_groups_sort(struct goroutine_groups *census, enum goroutine_groups_order order) {
    vec_sort(&census->groups, order == GOROUTINES_BY_COUNT    ? by_count
                              : order == GOROUTINES_BY_GROWTH ? by_growth
                                                              : by_wait);
}

void goroutine_groups_filter(struct goroutine_groups *census,
                             bool (*keep)(void *context, const struct goroutine_stack_group *group), void *context) {
    size_t kept = 0;
    vec_each(group, &census->groups)
        if (keep(context, group))
            census->groups.items[kept++] = *group;
    census->groups.count = kept;
    add_up(census);
}

static profile_list dumps_of(const struct evidence *evidence) {
    profile_list dumps = {0};
    vec_each(profile, &evidence->profiles)
        if ((*profile)->dump)
            vec_push(&dumps, *profile);
    return dumps;
}

profile_list goroutine_groups_snapshots(const struct evidence *evidence, bool dumps) {
    profile_list profiles = dumps ? dumps_of(evidence) : evidence_profiles(evidence, PROFILE_GOROUTINE);
    size_t kept = 0;
    vec_each(profile, &profiles)
        if ((*profile)->types.count)
            profiles.items[kept++] = *profile;
    profiles.count = kept;
    return profiles;
}

const struct profile *goroutine_groups_nearest_dump(const struct evidence *evidence, const struct profile *snapshot) {
    if (snapshot->dump)
        return snapshot;
    AUTO_FREE profile_list dumps = dumps_of(evidence);
    const struct profile *nearest = NULL;
    uint64_t least = UINT64_MAX;
    vec_each(dump, &dumps) {
        uint64_t distance = (uint64_t)MAX((*dump)->time, snapshot->time) - (uint64_t)MIN((*dump)->time, snapshot->time);
        nearest = distance <= least ? *dump : nearest;
        least = MIN(least, distance);
    }
    return nearest;
}
