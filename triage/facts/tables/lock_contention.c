/* Time lost waiting for locks. Go's mutex profile records where a contended lock is released. Its block profile and a
 * native off-CPU profile record where a lock is waited for. Without any of those, an execution trace is used. */
#include "facts/metrics.h"
#include "facts/stacks/wait_site.h"
#include "facts/tables/tables.h"
#include "facts/tables/timed_sites.h"
#include "facts/tables/trace.h"

static struct site_group_key by_waiter(struct facts *facts, struct stack_history_entry entry) {
    struct wait_site wait = wait_site_find(facts->frames, entry.stack, NULL);
    return (struct site_group_key){.group = wait.function, .function = wait.function, .skip = !wait_is_lock(wait.wait)};
}

/* A stack with only runtime frames is about one of the runtime's internal locks. */
static struct site_group_key by_unlocker(struct facts *facts, struct stack_history_entry entry) {
    struct stack stack = pool_stack(facts->pool, entry.stack);
    size_t depth = frames_runtime_depth(facts->frames, stack);
    if (depth == stack.depth)
        return (struct site_group_key){.skip = true};
    function_id function = frames_id_at(facts->frames, stack, depth);
    return (struct site_group_key){.group = function, .function = function};
}

static struct rows contention_rows(struct facts *facts, enum profile_kind kind, const profile_list *profiles) {
    const char *type = kind == PROFILE_OFFCPU ? "off_cpu" : "delay";
    bool holds = kind == PROFILE_MUTEX || kind == PROFILE_WAKEUP;
    struct sites sites = timed_sites_find(facts, (struct timed_query){.profiles = profiles,
                                                                      .amount_type = type,
                                                                      .time_type = type,
                                                                      .key_of = holds ? by_unlocker : by_waiter,
                                                                      .purpose = PURPOSE_WAIT,
                                                                      .schema = &locks_contention_table.schema});
    for (size_t i = 0; i < sites.count; i++) {
        struct timed_site *row = sites_row(sites, i);
        sites_find_culprit(row);
        row->holds = holds;
        row->from_trace = kind == PROFILE_WAKEUP;
        if (frames_function(facts->frames, row->site.function)->is_app)
            row->site.culprit.function = row->site.name;
    }
    return sites_rows(sites);
}

/* The profiles over windows, or else the cumulative ones. The caller frees the list. */
static profile_list delay_profiles(struct facts *facts, enum profile_kind kind, const char *type) {
    profile_list profiles = stack_history_profiles(facts, kind, PROFILE_WINDOW, type);
    if (profiles.count)
        return profiles;
    vec_free(&profiles);
    return stack_history_profiles(facts, kind, PROFILE_CUMULATIVE, type);
}

/* The depth of the deepest stack, not counting the capture's own. */
static size_t max_depth(struct facts *facts, const profile_list *profiles) {
    size_t depth = 0;
    vec_each(profile, profiles)
        vec_each(sample, &(*profile)->samples)
            if (!roles_has(frames_app_stack(facts->frames, sample->stack)->roles, ROLE_COLLECTOR))
                depth = MAX(depth, pool_stack(facts->pool, sample->stack).depth);
    return depth;
}

static struct rows make_contention(struct facts *facts) {
    AUTO_FREE profile_list blocked = delay_profiles(facts, PROFILE_OFFCPU, "off_cpu");
    /* If unwinding failed, a blocked stack has only its wait marker and at most one kernel frame. */
    size_t depth = max_depth(facts, &blocked);
    if (depth > 0 && depth <= 2)
        return facts_missing(facts, "the blocked threads' stacks could not be read");
    if (blocked.count)
        return contention_rows(facts, PROFILE_OFFCPU, &blocked);

    /* Go writes empty profiles when they are turned off. .NET's exist only if they were on, so an empty one means no
     * contention. */
    bool is_dotnet = metrics_read_name(facts, "dotnet_processors").values.count;
    bool has_empty_profiles = false;
    for (enum profile_kind kind = PROFILE_MUTEX; kind <= PROFILE_BLOCK; kind++) {
        AUTO_FREE profile_list profiles = delay_profiles(facts, kind, "delay");
        if (profiles.count && (is_dotnet || max_depth(facts, &profiles) > 0))
            return contention_rows(facts, kind, &profiles);
        if (profiles.count)
            has_empty_profiles = true;
    }
    AUTO(profile) traced = trace_locks(facts);
    if (traced)
        return contention_rows(facts, PROFILE_WAKEUP, &(profile_list){(const struct profile *[]){traced}, 1, 1});
    if (has_empty_profiles)
        return facts_missing(facts, "the mutex and block profiles are empty, as when they are off");
    return facts_absent(facts, "mutex", "mutex or block profile");
}

static const struct schema_column columns[] = {
    CULPRIT_COLUMN("function", function, TYPE_FUNCTION, "the function that takes the lock"),
    TIMED_COLUMNS,
    COLUMN(timed_site, holds, TYPE_BOOLEAN, "whether it made others wait (mutex profile, trace), or waited itself"),
    COLUMN(timed_site, from_trace, TYPE_BOOLEAN, "whether an execution trace stands in for the profiles"),
    TIMED_COLUMN("delay", time, TYPE_SECONDS, "the time lost waiting"),
    TIMED_COLUMN("waiting", average, TYPE_NUMBER, "how many wait on average, which takes two profiles"),
    {0},
};

const struct fact_table locks_contention_table =
    TIMED_TABLE("locks.contention", "time lost on locks, by function, most first", columns, make_contention);
