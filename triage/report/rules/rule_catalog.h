/* What there is to write rules with, and the rules themselves, for people to read. */
#pragma once

#include "engine/rulebook.h"
#include "views/text/terminal.h"

/* A line for each rule. */
void rule_catalog_print_rules(const struct rulebook *book, const struct terminal *terminal);

/* The tables, the shared names, the common names of metrics, and the functions. */
void rule_catalog_print_vocabulary(const struct rulebook *book, const struct terminal *terminal);

/* A table's columns, with their units. */
void rule_catalog_print_columns(const struct schema *schema, const struct terminal *terminal);

/* A rule as all files together make it, as a rule file. */
void rule_catalog_print_rule(const struct rule *rule, const struct terminal *terminal);
