/* One rule, held against one target's facts. */
#pragma once

#include "engine/diagnosis.h"
#include "facts/facts.h"

typedef VEC(struct finding *) finding_list;

struct judgement {
    bool applies;
    const char *skipped; /* why it could not be judged; else NULL */
};

/* Adds the rule's findings, which live in the facts' arena. */
struct judgement judge_rule(const struct rule *rule, struct facts *facts, struct expr_world *world,
                            finding_list *findings);

/* Whether a condition, which may be NULL, is known to hold. */
bool judge_holds(const struct expr *condition, struct expr_world *world);

/* The words of a command, one from each template that is not empty; none if a value is missing. */
struct texts judge_words(const struct expr *const *templates, size_t count, struct expr_world *world);

/* The order of findings that don't explain each other. */
int judge_by_weight(const void *left, const void *right);

/* Puts one target's findings under their causes, and leaves in the list those that have none. */
void causes_fold(finding_list *findings, struct expr_world *world, const struct weights *weights);

/* Of the causes that several targets share, leaves in the list the weightiest, with the others as its `alike`. */
void alike_fold(finding_list *findings);
