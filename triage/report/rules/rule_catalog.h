/* Prints the rules, and what rules can be written with. rule_explain.h prints how they apply to a bundle. */
#pragma once

#include "engine/rulebook.h"
#include "views/text/terminal.h"

/* Prints a line for each rule. */
void rule_catalog_print_rules(const struct rulebook *book, const struct terminal *terminal);

/* Prints the tables, the shared names, the common metric names, and the functions. */
void rule_catalog_print_vocabulary(const struct rulebook *book, const struct terminal *terminal);

/* Prints a table's columns, with their units. */
void rule_catalog_print_columns(const struct schema *schema, const struct terminal *terminal);

/* Prints a rule as YAML, with the overrides of all rule files applied. */
void rule_catalog_print_rule(const struct rule *rule, const struct terminal *terminal);
