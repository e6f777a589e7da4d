/* Why rules did or didn't fire on a bundle. Each function speaks of every target. */
#pragma once

#include "engine/diagnosis.h"
#include "views/text/terminal.h"

struct rule_explain {
    const struct diagnosis *diagnosis;
    const struct terminal *terminal;
    size_t max_rows; /* of a table; those that fire come first */
    int indent;
};

/* The rule's findings and their causes, then its conditions on each row. */
void rule_explain_print_rule(const struct rule_explain *reasons, const struct rule *rule);

/* The table's rows, each with the conditions of the rules that judge it. */
void rule_explain_print_table(const struct rule_explain *reasons, const struct schema *schema);

/* The value of an expression that was compiled in the rulebook's scope. */
void rule_explain_print_value(const struct rule_explain *reasons, const struct expr *expr);

/* A line for every finding, effects under their causes. */
void rule_explain_print_findings(const struct rule_explain *reasons);
