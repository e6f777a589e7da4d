/* One rule, compiled. docs/rules.md describes its keys. */
#pragma once

#include "expr/expr.h"
#include "parse/yaml.h"

enum severity { SEVERITY_INFO, SEVERITY_WARNING, SEVERITY_CRITICAL };

const char *rule_severity_name(enum severity severity);

/* A line of evidence, or one way to word a title, a culprit or advice. */
struct line_template {
    const struct expr *text, *file, *when; /* the last two may be NULL */
};

struct templates {
    struct line_template *items;
    size_t count;
};

struct resource;

/* How two findings stand to each other, for the conditions of the cause graph and of `explains`. */
struct relation {
    bool same_culprit, shares_stack, in_step, waits_for, waits_for_effect, started_by;
    bool same_site, same_owner, same_request, same_handle, same_file, same_onset, other_onset;
    const char *culprit; /* the other's */
    struct texts stack;
};

extern const struct schema rule_relation_schema;

/* Which other findings a rule's findings are the cause of. Each part that is not NULL must hold. */
struct explanation {
    const char *kind, *rule;
    const struct schema *table;
    const struct expr *when;
};

/* Where a rule's expressions find their rows, after the summaries. */
enum { ROW_SELF, ROW_RELATION, ROW_EFFECT };

struct rule {
    const struct yaml_node *source;
    const char *id, *about, *kind, *check, *link; /* the last two may be NULL */
    const struct schema *table;
    enum severity severity;
    bool enabled, symptom;
    size_t limit;
    const struct expr_name *names; /* those under its own `let`, in that order */

    const struct resource *resource; /* its place in the cause graph; or NULL */

    /* All but `when` may be NULL. */
    const struct expr *applies, *when, *warning, *critical, *score, *size, *stack, *trend;
    struct templates culprit, title, advice; /* the first of each that fits is used */
    struct templates evidence;
    const struct expr **reproduce;
    size_t reproduce_count;
    struct explanation *explains;
    size_t explains_count;
};

/* The rule lives in the scope's arena, and borrows `source`. */
struct error *rule_compile(const struct expr_scope *scope, const struct yaml_node *source, struct rule *rule) MUST_USE;

/* Compiles a map of names to expressions, each of which may use those before it, into `scope`. `let` may be NULL. */
struct error *rule_add_names(struct expr_scope *scope, const struct yaml_node *let) MUST_USE;

/* Compiles a node of a rule file as a template, or leaves `expr` alone where `node` is NULL. */
struct error *rule_compile_template(const struct expr_scope *scope, const struct yaml_node *node,
                                    const struct expr **expr) MUST_USE;

/* The same for a condition. */
struct error *rule_compile_condition(const struct expr_scope *scope, const struct yaml_node *node,
                                     const struct expr **expr) MUST_USE;

/* "FILE:LINE:COLUMN: unknown WHAT "TYPED"; did you mean …?" */
struct text_suggestion;
struct error *rule_unknown_name_error(const struct yaml_node *at, const char *what, const struct text_suggestion *guess)
    MUST_USE;
