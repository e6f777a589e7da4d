#include "engine/rule.h"

#include <stdio.h>

#include "base/text.h"

enum { DEFAULT_FINDINGS_PER_RULE = 3, MAX_FINDINGS_PER_RULE = 100 };

static const char *const severity_names[] = {"info", "warning", "critical"};

static const struct schema_column relation_columns[] = {
    COLUMN(relation, same_culprit, TYPE_BOOLEAN, "whether both blame the same"),
    COLUMN(relation, shares_stack, TYPE_BOOLEAN, "whether either's culprit, or its closure, is on the other's stack"),
    COLUMN(relation, in_step, TYPE_BOOLEAN, "whether their trends move together, one to one, two or three"),
    COLUMN(relation, waits_for, TYPE_BOOLEAN, "whether the wait graph leads from the effect to the cause"),
    COLUMN(relation, waits_for_effect, TYPE_BOOLEAN, "whether the wait graph leads from the cause to the effect"),
    COLUMN(relation, started_by, TYPE_BOOLEAN, "whether either's goroutines were started on the other's stack"),
    COLUMN(relation, same_site, TYPE_BOOLEAN, "whether their rows have the same `site`"),
    COLUMN(relation, same_owner, TYPE_BOOLEAN, "whether their sites belong to one type"),
    COLUMN(relation, same_request, TYPE_BOOLEAN, "whether both are under one handler or job"),
    COLUMN(relation, same_handle, TYPE_BOOLEAN, "whether both are goroutines that keep one kind of handle"),
    COLUMN(relation, same_file, TYPE_BOOLEAN, "whether one file shows both"),
    COLUMN(relation, same_onset, TYPE_BOOLEAN, "whether both are known to have begun at about the same time"),
    COLUMN(relation, other_onset, TYPE_BOOLEAN, "whether they are known to have begun at different times"),
    {"effect_culprit", TYPE_FUNCTION, offsetof(struct relation, culprit), "the other finding's culprit", NULL},
    {"effect_stack", TYPE_STACK, offsetof(struct relation, stack), "the other finding's stack", NULL},
    {0},
};

const struct schema rule_relation_schema = {"relation", "how two findings stand to each other", sizeof(struct relation),
                                            relation_columns};

const char *rule_severity_name(enum severity severity) {
    return severity_names[severity];
}

struct error *rule_unknown_name_error(const struct yaml_node *at, const char *what,
                                      const struct text_suggestion *suggestion) {
    if (suggestion->best)
        return yaml_error(at, "unknown %s \"%s\"; did you mean \"%s\"?", what, suggestion->typed, suggestion->best);
    return yaml_error(at, "unknown %s \"%s\"; `rules list` and `rules explain` show what there is", what,
                      suggestion->typed);
}

bool rule_is_selected_by(const struct rule *rule, const struct explanation *explanation) {
    if (explanation->kind && strcmp(explanation->kind, rule->kind) != 0)
        return false;
    if (explanation->rule && strcmp(explanation->rule, rule->id) != 0)
        return false;
    return !explanation->table || explanation->table->columns == rule->table->columns;
}

const struct rule *rule_find(const struct rule *rules, size_t count, const char *id,
                             struct text_suggestion *suggestion) {
    for (size_t i = 0; i < count; i++)
        if (strcmp(rules[i].id, id) == 0)
            return &rules[i];
    for (size_t i = 0; suggestion && i < count; i++)
        text_suggestion_consider(suggestion, rules[i].id);
    return NULL;
}

struct error *rule_resolve(const struct rule *rules, size_t count, const struct yaml_node *id,
                           const struct rule **rule) {
    struct text_suggestion suggestion = {.typed = id->text};
    *rule = rule_find(rules, count, id->text, &suggestion);
    if (!*rule)
        return rule_unknown_name_error(id, "rule", &suggestion);
    return NULL;
}

static struct error *compile_node(const struct expr_scope *scope, const struct yaml_node *node, bool as_template,
                                  const struct expr **expr) {
    if (!node)
        return NULL;
    if (node->type != YAML_SCALAR)
        return yaml_expect(node, YAML_SCALAR);
    size_t offset = 0;
    AUTO(error) err = NULL;
    if (as_template)
        err = expr_compile_template(scope, bytes_of(node->text), expr, &offset);
    else
        err = expr_compile(scope, bytes_of(node->text), expr, &offset);
    if (!err)
        return NULL;
    struct yaml_node place = yaml_position_in(node, offset);
    return yaml_error(&place, "%s", error_message(err));
}

struct error *rule_compile_template(const struct expr_scope *scope, const struct yaml_node *node,
                                    const struct expr **expr) {
    return compile_node(scope, node, true, expr);
}

static bool is_assignable(enum value_kind type, enum value_kind wanted) {
    return type == wanted || (wanted == TYPE_NUMBER && value_is_number(type)) ||
           (wanted == TYPE_NUMBERS && type == TYPE_SIZES);
}

static struct error *compile_typed(const struct expr_scope *scope, const struct yaml_node *node, enum value_kind wanted,
                                   const struct expr **expr) {
    struct error *err = compile_node(scope, node, false, expr);
    if (err || !node || is_assignable(expr_type(*expr), wanted))
        return err;
    return yaml_error(node, "this is of type %s, where %s is needed", value_kind_name(expr_type(*expr)),
                      wanted == TYPE_BOOLEAN ? "a condition" : value_kind_name(wanted));
}

struct error *rule_compile_condition(const struct expr_scope *scope, const struct yaml_node *node,
                                     const struct expr **expr) {
    return compile_typed(scope, node, TYPE_BOOLEAN, expr);
}

struct error *rule_add_names(struct expr_scope *scope, const struct yaml_node *let) {
    if (!let)
        return NULL;
    if (let->type != YAML_MAP)
        return yaml_expect(let, YAML_MAP);
    struct expr_name *names = arena_array(scope->arena, struct expr_name, scope->name_count + let->count);
    for (size_t i = 0; i < scope->name_count; i++)
        names[i] = scope->names[i];
    scope->names = names;
    for (size_t i = 0; i < let->count; i++) {
        for (size_t row = 0; row < scope->row_count; row++)
            if (!scope->rows[row].needs_prefix &&
                schema_find_column(scope->rows[row].schema, bytes_of(let->keys[i]->text)))
                return yaml_error(let->keys[i], "%s has a column of this name; choose another",
                                  scope->rows[row].schema->name);
        names[scope->name_count].name = let->keys[i]->text;
        struct error *err = compile_node(scope, let->items[i], false, &names[scope->name_count].expr);
        if (err)
            return err;
        scope->name_count++;
    }
    return NULL;
}

/* Does nothing if `name` is NULL. */
static struct error *find_table(const struct yaml_node *name, const struct schema **table) {
    if (!name)
        return NULL;
    for (const struct schema *const *schema = table_registry_schemas; *schema; schema++) {
        if (strcmp((*schema)->name, name->text) == 0) {
            *table = *schema;
            return NULL;
        }
    }
    struct text_suggestion suggestion = {.typed = name->text};
    for (const struct schema *const *schema = table_registry_schemas; *schema; schema++)
        text_suggestion_consider(&suggestion, (*schema)->name);
    return rule_unknown_name_error(name, "table", &suggestion);
}

static struct error *read_limit(const struct yaml_node *node, size_t *limit) {
    int64_t number = 0;
    if (!bytes_to_int(bytes_of(node->text), &number) || number < 1 || number > MAX_FINDINGS_PER_RULE)
        return yaml_error(node, "expected a number from 1 to %d", MAX_FINDINGS_PER_RULE);
    *limit = (size_t)number;
    return NULL;
}

static struct error *read_severity(const struct yaml_node *node, enum severity *severity) {
    for (size_t i = 0; i < COUNT_OF(severity_names); i++) {
        if (strcmp(node->text, severity_names[i]) == 0) {
            *severity = (enum severity)i;
            return NULL;
        }
    }
    return yaml_error(node, "the severities are info, warning and critical");
}

static struct error *read_settings(const struct yaml_node *source, struct rule *rule) {
    static const char *const scalar_keys[] = {"about", "kind", "check", "link", "for", "severity"};
    for (size_t i = 0; i < COUNT_OF(scalar_keys); i++) {
        const struct yaml_node *node = yaml_get(source, scalar_keys[i]);
        if (node && node->type != YAML_SCALAR)
            return yaml_expect(node, YAML_SCALAR);
    }
    const struct yaml_node *enabled = yaml_get(source, "enabled");
    const struct yaml_node *symptom = yaml_get(source, "symptom");
    const struct yaml_node *limit = yaml_get(source, "limit");
    const struct yaml_node *severity = yaml_get(source, "severity");
    struct error *err = find_table(yaml_get(source, "for"), &rule->table);
    if (!err && enabled)
        err = yaml_boolean(enabled, &rule->enabled);
    if (!err && symptom)
        err = yaml_boolean(symptom, &rule->symptom);
    if (!err && limit)
        err = read_limit(limit, &rule->limit);
    if (!err && severity)
        err = read_severity(severity, &rule->severity);
    return err;
}

static struct error *compile_line(const struct expr_scope *scope, const struct yaml_node *item,
                                  struct line_template *line) {
    if (!yaml_get(item, "text"))
        return compile_node(scope, item, true, &line->text);
    struct error *err = yaml_check_keys(item, (const char *const[]){"text", "file", "when", NULL});
    if (!err)
        err = compile_node(scope, yaml_get(item, "text"), true, &line->text);
    if (!err)
        err = compile_node(scope, yaml_get(item, "file"), true, &line->file);
    if (!err)
        err = compile_typed(scope, yaml_get(item, "when"), TYPE_BOOLEAN, &line->when);
    return err;
}

static struct error *compile_lines(const struct expr_scope *scope, const struct yaml_node *list,
                                   struct templates *lines) {
    lines->count = yaml_count(list);
    lines->items = arena_array(scope->arena, struct line_template, lines->count);
    struct error *err = NULL;
    for (size_t i = 0; !err && i < lines->count; i++)
        err = compile_line(scope, yaml_item(list, i), &lines->items[i]);
    return err;
}

static struct error *compile_reproduce(const struct yaml_node *list, struct rule_text *text) {
    if (!list)
        return NULL;
    struct error *err = yaml_expect(list, YAML_LIST);
    text->reproduce_count = yaml_count(list);
    text->reproduce = arena_array(text->scope.arena, const struct expr *, text->reproduce_count);
    for (size_t i = 0; !err && i < text->reproduce_count; i++)
        err = rule_compile_template(&text->scope, yaml_item(list, i), &text->reproduce[i]);
    return err;
}

struct error *rule_compile_text(const struct rule *rule) {
    struct rule_text *text = rule->text;
    text->is_compiled = true;
    struct error *err = compile_lines(&text->scope, yaml_get(rule->source, "title"), &text->title);
    if (!err)
        err = compile_lines(&text->scope, yaml_get(rule->source, "culprit"), &text->culprit);
    if (!err)
        err = compile_lines(&text->scope, yaml_get(rule->source, "advice"), &text->advice);
    if (!err)
        err = compile_lines(&text->scope, yaml_get(rule->source, "evidence"), &text->evidence);
    if (!err)
        err = compile_reproduce(yaml_get(rule->source, "reproduce"), text);
    return err;
}

const struct rule_text *rule_text(const struct rule *rule) {
    if (rule->text->is_compiled)
        return rule->text;
    AUTO(error) err = rule_compile_text(rule);
    if (err) {
        fprintf(stderr, "%s\n", error_message(err)); /* a mistake in a built-in rule */
        abort();
    }
    return rule->text;
}

static struct error *compile_explanation(struct expr_scope scope, const struct yaml_node *item,
                                         struct explanation *explanation) {
    struct error *err = yaml_check_keys(item, (const char *const[]){"kind", "rule", "for", "when", NULL});
    if (!err)
        err = find_table(yaml_get(item, "for"), &explanation->table);
    if (err)
        return err;
    explanation->kind = yaml_text(item, "kind");
    explanation->rule = yaml_text(item, "rule");
    scope.rows[scope.row_count++] = (struct expr_row){"relation", &rule_relation_schema, false};
    if (explanation->table)
        scope.rows[scope.row_count++] = (struct expr_row){"effect", explanation->table, true};
    return compile_typed(&scope, yaml_get(item, "when"), TYPE_BOOLEAN, &explanation->when);
}

static struct error *compile_expressions(const struct expr_scope *scope, const struct yaml_node *source,
                                         struct rule *rule) {
    const struct {
        const char *key;
        enum value_kind type;
        const struct expr **expr;
    } keys[] = {
        {"when", TYPE_BOOLEAN, &rule->when},         {"warning", TYPE_BOOLEAN, &rule->warning},
        {"critical", TYPE_BOOLEAN, &rule->critical}, {"score", TYPE_NUMBER, &rule->score},
        {"size", TYPE_NUMBER, &rule->size},          {"stack", TYPE_STACK, &rule->stack},
        {"trend", TYPE_NUMBERS, &rule->trend},
    };
    struct error *err = NULL;
    for (size_t i = 0; !err && i < COUNT_OF(keys); i++)
        err = compile_typed(scope, yaml_get(source, keys[i].key), keys[i].type, keys[i].expr);

    const struct yaml_node *explains = yaml_get(source, "explains");
    rule->explains_count = yaml_count(explains);
    rule->explains = arena_array(scope->arena, struct explanation, rule->explains_count);
    for (size_t i = 0; !err && i < rule->explains_count; i++)
        err = compile_explanation(*scope, yaml_item(explains, i), &rule->explains[i]);
    return err;
}

struct error *rule_compile(const struct expr_scope *scope, const struct yaml_node *source, struct rule *rule) {
    static const char *const keys[] = {"id",      "about",    "kind",      "check",    "enabled",  "applies", "for",
                                       "let",     "when",     "severity",  "warning",  "critical", "score",   "limit",
                                       "symptom", "explains", "culprit",   "title",    "evidence", "advice",  "link",
                                       "stack",   "trend",    "reproduce", "resource", "size",     NULL};
    const char *about = yaml_text(source, "about");
    const char *kind = yaml_text(source, "kind");
    *rule = (struct rule){.source = source,
                          .id = yaml_text(source, "id"),
                          .about = about ? about : "",
                          .kind = kind ? kind : "known-issue",
                          .check = yaml_text(source, "check"),
                          .link = yaml_text(source, "link"),
                          .table = table_registry_schemas[0],
                          .severity = SEVERITY_WARNING,
                          .limit = DEFAULT_FINDINGS_PER_RULE,
                          .enabled = true};
    struct error *err = yaml_check_keys(source, keys);
    if (!err)
        err = read_settings(source, rule);
    if (!err)
        err = rule_compile_condition(scope, yaml_get(source, "applies"), &rule->applies);
    if (err)
        return err;

    /* Everything but `applies` can also use the table's row, and the rule's own names. */
    struct expr_scope row_scope = *scope;
    row_scope.rows[row_scope.row_count++] = (struct expr_row){"row", rule->table, false};
    err = rule_add_names(&row_scope, yaml_get(source, "let"));
    if (!err)
        err = compile_expressions(&row_scope, source, rule);
    if (err)
        return err;
    if (row_scope.name_count)
        rule->names = row_scope.names + scope->name_count;
    rule->text = arena_one(scope->arena, struct rule_text);
    rule->text->scope = row_scope;
    return NULL;
}
