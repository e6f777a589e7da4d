/* How complete the evidence is. The `checks` in rules/common.yaml use this table to decide what counts as checked. */
#include <math.h>

#include "base/timestamp.h"
#include "facts/records.h"
#include "facts/stack_history.h"
#include "facts/tables/tables.h"

struct capture_row {
    const char *address, *interpreter;
    double span, planned, snapshots, stack_snapshots, heap_snapshots, heap_deltas, unnamed_share, refused;
    bool truncated, altered;
};

struct observed_range {
    int64_t first, last;
};

static void extend(struct observed_range *range, int64_t time, int64_t duration) {
    if (time <= 0)
        return;
    if (!range->first || time < range->first)
        range->first = time;
    range->last = MAX(range->last, wrapping_add(time, duration));
}

static double seconds_in(struct observed_range range) {
    return timestamp_seconds(range.last) - timestamp_seconds(range.first);
}

/* Profiles are dated by the target's clock and records by the collector's, so the two are measured separately. */
static double observed_span(const struct facts *facts) {
    struct observed_range profiles = {0};
    vec_each(profile, &facts->evidence->profiles)
        extend(&profiles, (*profile)->time, (*profile)->duration);
    struct observed_range records = {0};
    vec_each(record, &facts->evidence->records)
        if (records_match(facts, record, "system"))
            extend(&records, record->time, 0);
    return fmax(seconds_in(profiles), seconds_in(records));
}

static size_t count_profiles(struct facts *facts, enum profile_kind kind, enum profile_span span) {
    AUTO_FREE profile_list profiles = stack_history_profiles(facts, kind, span, NULL);
    return profiles.count;
}

/* Returns the interpreter's function if the stack runs interpreted code but has no names for it, and otherwise 0. */
static function_id interpreter_without_names(struct facts *facts, stack_id id) {
    const struct app_stack *app = frames_app_stack(facts->frames, id);
    if (app->count || !roles_has(app->roles, ROLE_INTERPRETER))
        return 0;
    struct stack stack = pool_stack(facts->pool, id);
    function_id interpreter = 0;
    for (size_t depth = 0; depth < stack.depth; depth++) {
        const struct function_info *function = frames_function_at(facts->frames, stack, depth);
        if (function->language == LANGUAGE_PYTHON || function->language == LANGUAGE_NODE ||
            function->language == LANGUAGE_JAVA)
            return 0;
        if (roles_has(function->roles, ROLE_INTERPRETER))
            interpreter = frames_id_at(facts->frames, stack, depth);
    }
    return interpreter;
}

/* An interpreter is often stripped. That does not count if the interpreted function has a name. */
static bool has_unnamed_leaf(struct facts *facts, stack_id id) {
    struct stack stack = pool_stack(facts->pool, id);
    if (stack.depth == 0)
        return true;
    if (!(pool_frame(facts->pool, stack.frames[0])->flags & FRAME_UNNAMED))
        return false;
    const struct app_stack *app = frames_app_stack(facts->frames, id);
    bool is_in_interpreter = frames_function_at(facts->frames, stack, 0)->is_system;
    return !(is_in_interpreter && roles_has(app->roles, ROLE_INTERPRETER));
}

/* Sets `unnamed_share`, which is NaN without CPU samples, and `interpreter`. */
static void measure_unnamed(struct facts *facts, struct capture_row *row) {
    AUTO_FREE profile_list profiles = evidence_profiles(facts->evidence, PROFILE_CPU);
    double unnamed = 0;
    double total = 0;
    vec_each(profile, &profiles) {
        for (size_t i = 0; i < (*profile)->samples.count; i++) {
            stack_id id = (*profile)->samples.items[i].stack;
            double value = fabs((double)profile_values(*profile, i)[(*profile)->default_type]);
            total += value;
            function_id interpreter = interpreter_without_names(facts, id);
            if (interpreter)
                row->interpreter = facts_function_name(facts, interpreter);
            if (interpreter || has_unnamed_leaf(facts, id))
                unnamed += value;
        }
    }
    row->unnamed_share = total > 0 ? unnamed / total : NAN;
}

static double count_or_nan(size_t count) {
    return count ? (double)count : NAN;
}

static struct rows make_capture(struct facts *facts) {
    const struct bundle_target *target = facts->target;
    size_t stacks = MAX(count_profiles(facts, PROFILE_GOROUTINE, PROFILE_SNAPSHOT),
                        count_profiles(facts, PROFILE_THREAD, PROFILE_SNAPSHOT));
    size_t heaps = MAX(count_profiles(facts, PROFILE_HEAP, PROFILE_SNAPSHOT),
                       count_profiles(facts, PROFILE_ALLOCS, PROFILE_SNAPSHOT));
    struct capture_row *row = arena_one(facts->arena, struct capture_row);
    *row = (struct capture_row){
        .address = target->address,
        .span = observed_span(facts),
        .planned = target->duration ? timestamp_seconds(target->duration) : NAN,
        .snapshots = (double)MAX(stacks, heaps),
        .stack_snapshots = count_or_nan(stacks),
        .heap_snapshots = count_or_nan(heaps),
        .heap_deltas = (double)count_profiles(facts, PROFILE_HEAP, PROFILE_WINDOW),
        .refused = (double)target->refused_requests,
        .truncated = target->truncated,
        .altered = target->altered,
    };
    measure_unnamed(facts, row);
    return (struct rows){row, 1, NULL};
}

static const struct schema_column columns[] = {
    COLUMN(capture_row, address, TYPE_TEXT, "where the collector asked the target"),
    COLUMN(capture_row, span, TYPE_DURATION, "the time from the first profile or snapshot to the end of the last"),
    COLUMN(capture_row, planned, TYPE_DURATION, "how long the capture ran, as the bundle states it"),
    COLUMN(capture_row, snapshots, TYPE_NUMBER, "how many snapshots of goroutines, threads or the heap there are"),
    COLUMN(capture_row, stack_snapshots, TYPE_NUMBER, "how many snapshots of goroutines or threads there are"),
    COLUMN(capture_row, heap_snapshots, TYPE_NUMBER, "how many heap profiles there are"),
    COLUMN(capture_row, heap_deltas, TYPE_NUMBER, "how many heap profiles hold only the change over a time"),
    COLUMN(capture_row, unnamed_share, TYPE_SHARE, "the share of CPU in functions that have no name"),
    COLUMN(capture_row, interpreter, TYPE_TEXT, "the function of an interpreter or VM that runs code with no names"),
    COLUMN(capture_row, refused, TYPE_NUMBER, "how many of the collector's requests were refused as not allowed"),
    COLUMN(capture_row, truncated, TYPE_BOOLEAN, "whether the bundle is cut off, unfinished or lacks listed files"),
    COLUMN(capture_row, altered, TYPE_BOOLEAN, "whether a file's checksum is not the manifest's"),
    {0},
};

const struct fact_table capture_table = {
    .schema = {"capture", "how much of the target the evidence shows", sizeof(struct capture_row), columns},
    .make = make_capture,
};
