#include "engine/finding_relation.h"

#include <math.h>

#include "facts/stacks/function_name.h"

static double number_in(const struct finding *finding, const char *name) {
    struct value value = finding_cell(finding, name);
    return value.missing ? NAN : value.number;
}

static bool same_text(const char *a, const char *b) {
    return a && b && *a && strcmp(a, b) == 0;
}

static bool same_in(const struct finding *a, const struct finding *b, const char *column) {
    return same_text(finding_cell(a, column).text, finding_cell(b, column).text);
}

/* Whether the function, or a closure of it, is on the stack. `function` may be NULL. */
static bool is_on_stack(const char *function, struct texts stack) {
    if (!function || !*function)
        return false;
    struct bytes parent = function_name_parse(bytes_of(function)).parent;
    for (size_t i = 0; i < stack.count; i++)
        if (memmem(stack.items[i], strlen(stack.items[i]), parent.data, parent.length) &&
            bytes_equal(parent, function_name_parse(bytes_of(stack.items[i])).parent))
            return true;
    return false;
}

static bool waits_for(const struct finding *waiter, const struct finding *blocker) {
    struct texts blockers = finding_cell(waiter, "blockers").texts;
    if (is_on_stack(blocker->culprit, blockers) || is_on_stack(finding_cell(blocker, "site").text, blockers))
        return true;
    return is_on_stack(blocker->culprit, finding_cell(waiter, "holder_stack").texts);
}

/* Trends give onsets in snapshots, and dumps give them as wait times. Two onsets are the same if they are within one
 * snapshot, or within `same_age_seconds`. */
static void compare_onsets(const struct finding *a, const struct finding *b, const struct weights *weights,
                           struct relation *relation) {
    double distance = NAN;
    if (a->trend.count == b->trend.count)
        distance = fabs(trend_onset(a->trend, weights->onset_share) - trend_onset(b->trend, weights->onset_share));
    if (isnan(distance) && number_in(a, "waited") > 0 && number_in(b, "waited") > 0)
        distance = fabs(number_in(a, "waited") - number_in(b, "waited")) / weights->same_age_seconds;
    relation->same_onset = distance <= 1;
    relation->other_onset = distance > 1;
}

struct relation finding_relation_between(const struct finding *cause, const struct finding *effect,
                                         const struct weights *weights) {
    struct relation relation = {
        .same_culprit = same_text(cause->culprit, effect->culprit),
        .shares_stack = is_on_stack(cause->culprit, effect->stack) || is_on_stack(effect->culprit, cause->stack),
        .in_step = trend_in_step(cause->trend, effect->trend, &weights->trend),
        .waits_for = waits_for(effect, cause),
        .waits_for_effect = waits_for(cause, effect),
        .same_site = same_in(cause, effect, "site"),
        .same_owner = same_in(cause, effect, "owner"),
        .same_request = same_in(cause, effect, "operation"),
        .same_handle = same_in(cause, effect, "handle"),
        .same_file = same_in(cause, effect, "file"),
        .started_by = is_on_stack(finding_cell(effect, "starter").text, cause->stack) ||
                      is_on_stack(finding_cell(cause, "starter").text, effect->stack),
        .culprit = effect->culprit,
        .stack = effect->stack,
    };
    if (relation.same_culprit)
        relation.shares_stack = true; /* the culprit may be a frame that a truncated stack has lost */
    compare_onsets(cause, effect, weights, &relation);
    return relation;
}

struct finding_facts finding_relation_facts(const struct finding *finding) {
    double min = NAN;
    double max = NAN;
    for (size_t i = 0; i < finding->trend.count; i++) {
        min = fmin(min, finding->trend.items[i]);
        max = fmax(max, finding->trend.items[i]);
    }
    return (struct finding_facts){.rule = finding->rule->id,
                                  .culprit = finding->culprit,
                                  .stack = finding->stack,
                                  .growth = max - min,
                                  .wait = finding_cell(finding, "wait").text,
                                  .own = finding_cell(finding, "own").number != 0,
                                  .request = finding_cell(finding, "request").number != 0,
                                  .share = number_in(finding, "share")};
}
