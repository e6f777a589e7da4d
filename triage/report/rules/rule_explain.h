/* Prints why rules did or did not fire on a bundle. Each function covers every target. */
#pragma once

#include "engine/diagnosis.h"
#include "views/text/terminal.h"

struct rule_explain {
    const struct diagnosis *diagnosis;
    const struct terminal *terminal;
    size_t max_rows; /* of a table. Rows on which the rule fires come first */
    int indent;
};

/* Prints the rule's findings and their causes, and then its conditions on each row. */
void rule_explain_print_rule(const struct rule_explain *explain, const struct rule *rule);

/* Prints the table's rows, each with the conditions of the rules for that table. */
void rule_explain_print_table(const struct rule_explain *explain, const struct schema *schema);

/* Prints the value of an expression that was compiled in the rulebook's scope. */
void rule_explain_print_value(const struct rule_explain *explain, const struct expr *expr);

/* Prints a line for each finding, with effects indented under their causes. */
void rule_explain_print_findings(const struct rule_explain *explain);
