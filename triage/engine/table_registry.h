/* The fact tables that rules can name, and the binding of facts to the expression language. */
#pragma once

#include "facts/facts.h"

/* Every table's schema, then NULL. The first SUMMARY_TABLE_COUNT tables have one row, which any expression can use. */
extern const struct schema *const table_registry_schemas[];
enum { SUMMARY_TABLE_COUNT = 6 };

/* The scope in which expressions are compiled: all tables, and the rows of the summary tables. */
struct expr_scope table_registry_scope(struct arena *arena);

/* The environment in which those expressions are evaluated for one target. */
struct expr_env table_registry_world(struct facts *facts);
