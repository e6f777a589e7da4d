/* One rule, compiled. docs/rules.md describes its keys. */
#pragma once

#include "engine/table_registry.h"
#include "parse/yaml.h"

enum severity { SEVERITY_INFO, SEVERITY_WARNING, SEVERITY_CRITICAL };

const char *rule_severity_name(enum severity severity);

/* A line of evidence, or one alternative for a title, a culprit or advice. */
struct line_template {
    const struct expr *text, *file, *when; /* the last two may be NULL */
};

struct templates {
    struct line_template *items;
    size_t count;
};

/* The templates of a rule's findings. */
struct rule_text {
    struct templates culprit, title, advice; /* of each, the first alternative that renders is used */
    struct templates evidence;
    const struct expr **reproduce;
    size_t reproduce_count;

    struct expr_scope scope; /* in which they are compiled */
    bool is_compiled;
};

struct resource;

/* The evidence that two findings share, for the conditions of the cause graph and of `explains`. */
struct relation {
    bool same_culprit, shares_stack, in_step, waits_for, waits_for_effect, started_by;
    bool same_site, same_owner, same_request, same_handle, same_file, same_onset, other_onset;
    const char *culprit; /* the effect's, like `stack` */
    struct texts stack;
};

extern const struct schema rule_relation_schema;

/* An entry of `explains`: which other findings a rule's findings cause. Each member that is not NULL must match. */
struct explanation {
    const char *kind, *rule;
    const struct schema *table;
    const struct expr *when;
};

/* The rows that a rule's expressions can use, as offsets after the summary tables' rows. */
enum { ROW_SELF, ROW_RELATION, ROW_EFFECT };

struct rule {
    const struct yaml_node *source;
    const char *id, *about, *kind, *check, *link; /* the last two may be NULL */
    const struct schema *table;
    enum severity severity;
    bool enabled, symptom;
    size_t limit;
    const struct expr_name *names; /* those under its own `let`, in that order */

    const struct resource *resource; /* its place in the cause graph, or NULL */

    /* All but `when` may be NULL. */
    const struct expr *applies, *when, *warning, *critical, *score, *size, *stack, *trend;
    struct rule_text *text; /* use rule_text() */
    struct explanation *explains;
    size_t explains_count;
};

/* The rule is allocated in the scope's arena, and borrows `source`. */
struct error *rule_compile(const struct expr_scope *scope, const struct yaml_node *source, struct rule *rule) MUST_USE;

/* rule_compile leaves the templates, because they take half of the time and few rules fire. This compiles them now, and
 * reports any mistake. */
struct error *rule_compile_text(const struct rule *rule) MUST_USE;

/* The rule's templates, which are compiled on first use. A mistake in them aborts, so call rule_compile_text first if a
 * user's file may have changed them. */
const struct rule_text *rule_text(const struct rule *rule);

/* Adds the named expressions of a `let`, which may be NULL, to `scope`. Each may use those before it. */
struct error *rule_add_names(struct expr_scope *scope, const struct yaml_node *let) MUST_USE;

/* Compiles a node of a rule file as a template. Does nothing if `node` is NULL. */
struct error *rule_compile_template(const struct expr_scope *scope, const struct yaml_node *node,
                                    const struct expr **expr) MUST_USE;

/* Like rule_compile_template, for a condition. */
struct error *rule_compile_condition(const struct expr_scope *scope, const struct yaml_node *node,
                                     const struct expr **expr) MUST_USE;

/* Whether the explanation's `kind`, `rule` and `for` match the rule. */
bool rule_is_selected_by(const struct rule *rule, const struct explanation *explanation);

struct text_suggestion;

/* Returns NULL if none of the rules has that id. `suggestion`, which may be NULL, then has the closest. */
const struct rule *rule_find(const struct rule *rules, size_t count, const char *id,
                             struct text_suggestion *suggestion);

/* Finds the rule that a node names, or returns an error that suggests one. */
struct error *rule_resolve(const struct rule *rules, size_t count, const struct yaml_node *id, const struct rule **rule)
    MUST_USE;

/* Returns "FILE:LINE:COLUMN: unknown WHAT "TYPED"; did you mean …?" */
struct error *rule_unknown_name_error(const struct yaml_node *at, const char *what,
                                      const struct text_suggestion *suggestion) MUST_USE;
