#include "engine/rule_lint.h"

#include "base/interner.h"
#include "base/text.h"

struct linter {
    const struct rulebook *book;
    const struct rule *rule; /* the one that is being checked, or NULL */
    struct interner *used;   /* the named expressions that something uses */
    struct interner *warnings;
};

/* Rules share text through anchors, so one mistake can be met many times. */
static void warn(struct linter *linter, struct error *warning) {
    interner_add(linter->warnings, bytes_of(error_message(warning)));
    error_free(warning);
}

static void note_name(void *context, const struct expr *named) {
    uintptr_t key = (uintptr_t)named;
    interner_add(((struct linter *)context)->used, KEY_OF(key));
}

/* A series may have any name, so only one within one edit of a common name is suspect. */
static void check_metric(void *context, const char *name) {
    struct linter *linter = context;
    const struct yaml_node *common = linter->book->metrics;
    if (!linter->rule || metric_aliases_find(&linter->book->config.metric_aliases, name) || strpbrk(name, ".*"))
        return;
    struct text_suggestion suggestion = {.typed = name};
    for (size_t i = 0; common && i < common->count; i++)
        text_suggestion_consider(&suggestion, common->keys[i]->text);
    if (suggestion.best && suggestion.distance == 1)
        warn(linter, yaml_error(linter->rule->source, "metric(\"%s\") is no common name; did you mean \"%s\"?", name,
                                suggestion.best));
}

static void visit_expressions(const struct rule *rule, const struct expr_visitor *visitor) {
    const struct expr *single[] = {rule->applies, rule->when, rule->warning, rule->critical,
                                   rule->score,   rule->size, rule->stack,   rule->trend};
    for (size_t i = 0; i < COUNT_OF(single); i++)
        expr_visit(single[i], visitor);
    const struct rule_text *text = rule_text(rule);
    const struct templates texts[] = {text->culprit, text->title, text->advice, text->evidence};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        for (const struct line_template *line = texts[i].items; line < texts[i].items + texts[i].count; line++) {
            expr_visit(line->text, visitor);
            expr_visit(line->file, visitor);
            expr_visit(line->when, visitor);
        }
    }
    for (size_t i = 0; i < text->reproduce_count; i++)
        expr_visit(text->reproduce[i], visitor);
    for (size_t i = 0; i < rule->explains_count; i++)
        expr_visit(rule->explains[i].when, visitor);
}

/* An unused name is usually meant to override another, and has a typo. */
static void check_names(struct linter *linter, const struct yaml_node *let, const struct expr_name *names) {
    for (size_t i = 0; let && i < let->count; i++) {
        uintptr_t key = (uintptr_t)names[i].expr;
        if (!rulebook_is_user_node(linter->book, let->keys[i]) ||
            interner_find(linter->used, KEY_OF(key)) != INTERNER_NOT_FOUND)
            continue;
        struct text_suggestion suggestion = {.typed = names[i].name};
        for (size_t other = 0; other < let->count; other++)
            if (!rulebook_is_user_node(linter->book, let->keys[other]))
                text_suggestion_consider(&suggestion, names[other].name);
        if (suggestion.best)
            warn(linter, yaml_error(let->keys[i], "nothing uses \"%s\"; did you mean \"%s\"?", suggestion.typed,
                                    suggestion.best));
        else
            warn(linter, yaml_error(let->keys[i], "nothing uses \"%s\"", suggestion.typed));
    }
}

static bool has_kind(const struct rulebook *book, const char *kind) {
    for (size_t i = 0; i < book->rule_count; i++)
        if (strcmp(book->rules[i].kind, kind) == 0)
            return true;
    return false;
}

static void check_explanation(struct linter *linter, const struct explanation *explanation,
                              const struct yaml_node *item) {
    const struct rulebook *book = linter->book;
    for (size_t i = 0; i < book->rule_count; i++)
        if (rule_is_selected_by(&book->rules[i], explanation))
            return;
    if (!explanation->kind || has_kind(book, explanation->kind)) {
        warn(linter, yaml_error(item, "no rule fits all of this, so it explains nothing"));
        return;
    }
    struct text_suggestion suggestion = {.typed = explanation->kind};
    for (size_t i = 0; i < book->rule_count; i++)
        text_suggestion_consider(&suggestion, book->rules[i].kind);
    warn(linter, rule_unknown_name_error(yaml_get(item, "kind"), "kind", &suggestion));
}

static void check_rule(struct linter *linter, const struct rule *rule, bool (*is_command)(const char *name)) {
    for (size_t i = 0; i < rule->explains_count; i++)
        check_explanation(linter, &rule->explains[i], yaml_item(yaml_get(rule->source, "explains"), i));
    for (enum severity raised = SEVERITY_WARNING; raised <= rule->severity; raised++) {
        const struct yaml_node *condition = yaml_get(rule->source, rule_severity_name(raised));
        const struct yaml_node *severity = yaml_get(rule->source, "severity");
        /* A user who raises a rule's severity has no way to remove its conditions. */
        if (condition && (!severity || severity->file == condition->file))
            warn(linter, yaml_error(condition, "this changes nothing, because the rule's severity is %s already",
                                    rule_severity_name(rule->severity)));
    }
    if (rule_text(rule)->reproduce_count) {
        const struct yaml_node *command = yaml_item(yaml_get(rule->source, "reproduce"), 0);
        if (!strchr(command->text, '{') && !is_command(command->text))
            warn(linter, yaml_error(command, "cprof-triage has no command \"%s\"", command->text));
    }
    check_names(linter, yaml_get(rule->source, "let"), rule->names);
}

static void visit_checks(const struct rulebook *book, const struct expr_visitor *visitor) {
    for (const struct topic_check *check = book->checks; check < book->checks + book->check_count; check++) {
        expr_visit(check->applies, visitor);
        expr_visit(check->fine, visitor);
        for (size_t i = 0; i < check->requirement_count; i++) {
            expr_visit(check->requirements[i].condition, visitor);
            expr_visit(check->requirements[i].reason, visitor);
        }
    }
    for (size_t i = 0; i < book->follow_up_count; i++) {
        expr_visit(book->follow_ups[i].when, visitor);
        for (size_t word = 0; word < book->follow_ups[i].word_count; word++)
            expr_visit(book->follow_ups[i].words[word], visitor);
    }
}

struct texts rule_lint(struct arena *arena, const struct rulebook *book, bool (*is_command)(const char *name)) {
    AUTO(interner) used = interner_new();
    AUTO(interner) warnings = interner_new();
    struct linter linter = {.book = book, .used = used, .warnings = warnings};
    const struct expr_visitor visitor = {note_name, check_metric, &linter};
    visit_checks(book, &visitor);
    for (size_t i = 0; i < book->causes.count; i++)
        for (size_t edge = 0; edge < book->causes.resources[i].edge_count; edge++)
            expr_visit(book->causes.resources[i].edges[edge].when, &visitor);
    for (linter.rule = book->rules; linter.rule < book->rules + book->rule_count; linter.rule++) {
        visit_expressions(linter.rule, &visitor);
        check_rule(&linter, linter.rule, is_command);
    }
    check_names(&linter, book->let, book->scope.names);

    const char **texts = arena_array(arena, const char *, interner_count(warnings));
    for (uint32_t i = 0; i < interner_count(warnings); i++)
        texts[i] = arena_copy(arena, interner_key(warnings, i));
    return (struct texts){texts, interner_count(warnings)};
}
