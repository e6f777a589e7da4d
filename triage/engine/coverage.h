/* Records which topics the evidence was good enough to check. This is what tells `healthy` from `insufficient`.
 *
 * A topic is checked on a target if the evidence meets its requirements and one of its rules was evaluated. Some topics
 * cover a part of `healthy`: "heap" and "resident memory" both cover "memory". A target is covered if each such part
 * has a topic that was checked. */
#pragma once

#include "engine/rulebook.h"

struct rule_result;
struct bundle_target;

/* One check, over all targets. A target that it does not apply to is in neither count. */
struct check_summary {
    const struct topic_check *check;
    size_t checked, unchecked; /* targets */
    const char *detail;        /* its `fine` on the first target where it was checked, or NULL */
    const char *reason;        /* why it was not checked, on the first such target */
    const char *step;          /* what would get it checked there, or NULL */
    bool has_finding;
    bool uncovered; /* it is the first check of a part of `healthy` that some target lacks */
};

struct coverage {
    struct check_summary *topics; /* one for each of the book's checks */
    size_t topic_count;
    size_t uncovered_targets;
    struct texts follow_up;                 /* the command that would cover the first of those; may be empty */
    VEC(const struct rule *) skipped_rules; /* skipped rules whose topic is not listed as unchecked; may repeat */
};

void coverage_init(struct coverage *coverage, struct arena *arena, const struct rulebook *book);
void coverage_free(struct coverage *coverage);

/* Adds a target. `results` has an element for each of the book's rules, and `env` has the target's facts. */
void coverage_add_target(struct coverage *coverage, const struct rulebook *book, const struct bundle_target *target,
                         const struct rule_result *results, struct expr_env *env, bool is_one_of_many);

/* Records that the rule has a finding, of any severity. */
void coverage_add_finding(struct coverage *coverage, const struct rule *rule);

/* Whether a report may list the topic as fine. */
bool coverage_is_fine(const struct check_summary *topic);

/* Whether a target gave no profile, metric or log at all. */
bool coverage_target_is_empty(const struct bundle_target *target);
