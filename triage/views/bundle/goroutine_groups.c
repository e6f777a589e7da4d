#include "views/bundle/goroutine_groups.h"

#include "base/interner.h"

/* Profiles and dumps truncate deep stacks at different depths. If no whole stack matches, this many leaf frames must.
 */
enum { MATCHED_FRAMES = 24 };

/* A profile has no goroutine states, so they are inferred from the innermost of these functions. These are the Go
 * runtime's own words, as a dump prints them, because --state must match both. The diagnosis (facts/stacks/wait_site.h)
 * answers another question, what the application waits for: it says "connection pool" where the runtime says "select".
 */
static const struct {
    const char *function, *state;
} implied_states[] = {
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

/* Two frames are the same if they have the same key. */
struct goroutine_frame_key {
    uint32_t name, line;
};

struct goroutine_frame_info {
    struct goroutine_frame_key key;
    const char *implied_state; /* or "". It is NULL until the frame is first seen */
    bool is_runtime, is_goexit;
};

struct goroutine_grouper {
    struct goroutine_groups *grouped;
    struct interner *names;                /* function names without type arguments, which a dump omits */
    VEC(struct goroutine_frame_info) info; /* by frame id */
    VEC(frame_id) frames;                  /* of the current stack */
    VEC(struct goroutine_frame_key) key;   /* of the current stack */
    struct interner *keys;                 /* a key's id is its group's index */
    VEC(uint32_t) of_stack;                /* by stack id: its group's index plus 1, or 0 */
};

/* What a dump says about the goroutines with one key. */
struct dump_details {
    const char *state, *creator;
    int64_t minutes, votes;
};

static const struct goroutine_frame_info *frame_info(struct goroutine_grouper *grouper, frame_id id) {
    struct goroutine_frame_info *info = vec_at(&grouper->info, id);
    if (info->implied_state)
        return info;
    const struct frame *frame = pool_frame(grouper->grouped->pool, id);
    struct bytes name = bytes_of(pool_function(grouper->grouped->pool, frame->function));
    info->is_runtime = bytes_starts_with(name, "runtime.");
    info->is_goexit = bytes_is(name, "runtime.goexit");
    info->implied_state = "";
    for (size_t i = 0; i < COUNT_OF(implied_states); i++)
        if (bytes_is(name, implied_states[i].function))
            info->implied_state = implied_states[i].state;
    info->key = (struct goroutine_frame_key){interner_add(grouper->names, bytes_cut(&name, '[')), frame->line};
    return info;
}

static const char *implied_state(struct goroutine_grouper *grouper, struct stack stack) {
    for (size_t depth = 0; depth < MIN(stack.depth, MATCHED_FRAMES); depth++) {
        const char *state = frame_info(grouper, stack.frames[depth])->implied_state;
        if (*state)
            return state;
    }
    return "";
}

static void collect_frames(struct goroutine_grouper *grouper, struct stack stack, bool with_runtime) {
    grouper->frames.count = 0;
    grouper->key.count = 0;
    for (size_t i = 0; i < stack.depth; i++) {
        const struct goroutine_frame_info *info = frame_info(grouper, stack.frames[i]);
        if (info->is_goexit || (info->is_runtime && !with_runtime))
            continue;
        vec_push(&grouper->frames, stack.frames[i]);
        vec_push(&grouper->key, info->key);
    }
}

/* A dump hides most of the runtime's frames, and a profile shows them, so the key leaves them out. It is borrowed until
 * the next call. */
static struct bytes key_of(struct goroutine_grouper *grouper, struct stack stack, size_t max_depth) {
    collect_frames(grouper, stack, false);
    if (grouper->frames.count == 0)
        collect_frames(grouper, stack, true);
    size_t depth = MIN(grouper->key.count, max_depth);
    return (struct bytes){(const char *)grouper->key.items, depth * sizeof(struct goroutine_frame_key)};
}

/* Adds a group for the frames that key_of has just collected. */
static void add_group(struct goroutine_grouper *grouper) {
    struct goroutine_groups *grouped = grouper->grouped;
    struct bytes frames = {(const char *)grouper->frames.items, grouper->frames.count * sizeof(frame_id)};
    vec_push(&grouped->groups, (struct goroutine_stack_group){
                                   .stack = {(frame_id *)arena_copy(grouped->arena, frames), grouper->frames.count},
                                   .counts = arena_array(grouped->arena, double, grouped->snapshot_count),
                                   .state = "",
                                   .creator = "",
                                   .id = grouped->groups.count + 1,
                               });
}

static struct goroutine_stack_group *group_of(struct goroutine_grouper *grouper, stack_id id) {
    struct goroutine_groups *grouped = grouper->grouped;
    uint32_t *known = vec_at(&grouper->of_stack, id);
    if (*known)
        return &grouped->groups.items[*known - 1];
    struct stack stack = pool_stack(grouped->pool, id);
    uint32_t index = interner_add(grouper->keys, key_of(grouper, stack, SIZE_MAX));
    *known = index + 1;
    if (index == grouped->groups.count)
        add_group(grouper);
    struct goroutine_stack_group *group = &grouped->groups.items[index];
    if (!*group->state)
        group->state = implied_state(grouper, stack);
    return group;
}

/* The state and creator are chosen by a weighted Boyer-Moore majority vote. */
static void add_dump_sample(struct dump_details *details, const struct pool *pool, labels_id labels, int64_t count) {
    const struct label *minutes = pool_find_label(pool, labels, LABEL_MINUTES);
    const char *state = pool_label_text(pool, labels, LABEL_STATE);
    const char *creator = pool_label_text(pool, labels, LABEL_CREATOR);
    if (minutes)
        details->minutes = MAX(details->minutes, minutes->number);
    if (state == details->state && creator == details->creator)
        details->votes = wrapping_add(details->votes, count);
    else if (count > details->votes)
        *details = (struct dump_details){state, creator, details->minutes, count - details->votes};
    else
        details->votes -= count;
}

/* Copies the dump's details to each group whose first `max_depth` frames match. */
static void add_details(struct goroutine_grouper *grouper, const struct profile *dump, size_t max_depth) {
    AUTO(interner) keys = interner_new();
    AUTO_VEC(struct dump_details) all = {0};
    for (size_t i = 0; i < dump->samples.count; i++) {
        const struct sample *sample = &dump->samples.items[i];
        uint32_t id = interner_add(keys, key_of(grouper, pool_stack(dump->pool, sample->stack), max_depth));
        int64_t count = MAX(profile_values(dump, i)[dump->default_type], 0);
        add_dump_sample(vec_at(&all, id), dump->pool, sample->labels, count);
    }
    vec_each(group, &grouper->grouped->groups) {
        uint32_t id = interner_find(keys, key_of(grouper, group->stack, max_depth));
        if (id >= all.count)
            continue;
        const struct dump_details *details = &all.items[id];
        group->wait_minutes = details->minutes;
        group->creator = details->creator ? details->creator : "";
        if (details->state)
            group->state = details->state;
    }
}

static void update_totals(struct goroutine_groups *grouped) {
    memset(grouped->totals, 0, grouped->snapshot_count * sizeof *grouped->totals);
    vec_each(group, &grouped->groups) {
        group->last_count = group->counts[grouped->snapshot_count - 1];
        group->growth = group->last_count - group->counts[0];
        for (size_t i = 0; i < grouped->snapshot_count; i++)
            grouped->totals[i] += group->counts[i];
    }
}

struct goroutine_groups *goroutine_groups_new(const profile_list *snapshots, const struct profile *dump) {
    struct arena *arena = arena_new();
    struct goroutine_groups *grouped = arena_one(arena, struct goroutine_groups);
    *grouped = (struct goroutine_groups){
        .arena = arena,
        .pool = snapshots->items[0]->pool,
        .snapshot_count = snapshots->count,
        .times = arena_array(arena, int64_t, snapshots->count),
        .totals = arena_array(arena, double, snapshots->count),
        .dump = dump,
    };
    AUTO(interner) names = interner_new();
    AUTO(interner) keys = interner_new();
    struct goroutine_grouper grouper = {.grouped = grouped, .names = names, .keys = keys};
    for (size_t at = 0; at < snapshots->count; at++) {
        const struct profile *profile = snapshots->items[at];
        grouped->times[at] = profile->time;
        for (size_t i = 0; i < profile->samples.count; i++)
            group_of(&grouper, profile->samples.items[i].stack)->counts[at] +=
                (double)profile_values(profile, i)[profile->default_type];
    }
    update_totals(grouped);
    if (dump) {
        add_details(&grouper, dump, MATCHED_FRAMES);
        add_details(&grouper, dump, SIZE_MAX);
    }
    vec_free(&grouper.info);
    vec_free(&grouper.frames);
    vec_free(&grouper.key);
    vec_free(&grouper.of_stack);
    return grouped;
}

void goroutine_groups_free(struct goroutine_groups *grouped) {
    vec_free(&grouped->groups);
    arena_free(grouped->arena);
}

static int by_count(const void *left, const void *right) {
    const struct goroutine_stack_group *a = left;
    const struct goroutine_stack_group *b = right;
    if (a->last_count != b->last_count)
        return COMPARE(b->last_count, a->last_count);
    return COMPARE(a->id, b->id);
}

static int by_growth(const void *left, const void *right) {
    const struct goroutine_stack_group *a = left;
    const struct goroutine_stack_group *b = right;
    if (a->growth != b->growth)
        return COMPARE(b->growth, a->growth);
    return by_count(left, right);
}

static int by_wait(const void *left, const void *right) {
    const struct goroutine_stack_group *a = left;
    const struct goroutine_stack_group *b = right;
    if (a->wait_minutes != b->wait_minutes)
        return COMPARE(b->wait_minutes, a->wait_minutes);
    return by_count(left, right);
}

void goroutine_groups_sort(struct goroutine_groups *grouped, enum goroutine_groups_order order) {
    static int (*const comparators[])(const void *, const void *) = {
        [GOROUTINES_BY_COUNT] = by_count, [GOROUTINES_BY_GROWTH] = by_growth, [GOROUTINES_BY_WAIT] = by_wait};
    vec_sort(&grouped->groups, comparators[order]);
}

void goroutine_groups_filter(struct goroutine_groups *grouped,
                             bool (*keep)(void *context, const struct goroutine_stack_group *group), void *context) {
    size_t kept = 0;
    vec_each(group, &grouped->groups)
        if (keep(context, group))
            grouped->groups.items[kept++] = *group;
    grouped->groups.count = kept;
    update_totals(grouped);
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
    uint64_t min_distance = UINT64_MAX;
    vec_each(dump, &dumps) {
        uint64_t distance = (uint64_t)MAX((*dump)->time, snapshot->time) - (uint64_t)MIN((*dump)->time, snapshot->time);
        if (distance <= min_distance) {
            nearest = *dump;
            min_distance = distance;
        }
    }
    return nearest;
}
