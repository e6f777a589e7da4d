/* Evaluates one rule on one target's facts. */
#pragma once

#include "engine/finding.h"

struct rule_result {
    bool applies;
    const char *skip_reason; /* why it could not be evaluated, or NULL */
};

/* Adds the rule's findings, which are allocated in the facts' arena. */
struct rule_result rule_eval(const struct rule *rule, struct facts *facts, struct expr_env *env,
                             finding_list *findings);

/* Whether a condition is known to be true. Returns false for NULL, and if a value is missing. */
bool rule_eval_condition(const struct expr *condition, struct expr_env *env);

/* Renders a template. Returns NULL for NULL, and if a value is missing. */
const char *rule_eval_text(const struct expr *template, struct expr_env *env);

/* Renders the words of a command, and drops the empty ones. Returns no words if a value is missing. */
struct texts rule_eval_words(const struct expr *const *templates, size_t count, struct expr_env *env);
