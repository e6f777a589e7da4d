/* One rule, held against one target's facts. */
#pragma once

#include "engine/diagnosis.h"
#include "facts/facts.h"

typedef VEC(struct finding *) finding_list;

struct rule_result {
    bool applies;
    const char *skip_reason; /* why it could not be judged; else NULL */
};

/* Adds the rule's findings, which live in the facts' arena. */
struct rule_result rule_eval(const struct rule *rule, struct facts *facts, struct expr_env *world,
                             finding_list *findings);

/* Whether a condition, which may be NULL, is known to hold. */
bool rule_eval_condition(const struct expr *condition, struct expr_env *world);

/* The words of a command, one from each template that is not empty; none if a value is missing. */
struct texts rule_eval_words(const struct expr *const *templates, size_t count, struct expr_env *world);

/* The order of findings that don't explain each other. */
int finding_compare(const void *left, const void *right);

/* Puts one target's findings under their causes, and leaves in the list those that have none. */
void root_cause_assign(finding_list *findings, struct expr_env *world, const struct weights *weights);

/* Of the causes that several targets share, leaves in the list the weightiest, with the others as its `alike`. */
void finding_dedup(finding_list *findings);
