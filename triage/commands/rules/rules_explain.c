/* `rules explain`: a rule, a table or an expression, by itself or on bundles. */
#include "base/text.h"
#include "commands/rules/rules_subcommands.h"
#include "facts/facts.h"
#include "report/report.h"
#include "report/rules/rule_catalog.h"
#include "report/rules/rule_explain.h"

/* What is being explained. Exactly one field is set. */
struct explain_topic {
    const struct rule *rule;
    const struct schema *table;
    const struct expr *expr;
};

static struct error *compile(const struct rules_invocation *invocation, const char *text, const struct expr **expr) {
    struct expr_scope scope = invocation->book->scope;
    scope.arena = invocation->arena;
    size_t offset = 0;
    struct error *err = expr_compile(&scope, bytes_of(text), expr, &offset);
    if (!err && expr_type(*expr) == TYPE_METRIC)
        err = error_new("a metric has many values; choose one with last(), or show them with values()");
    return error_wrap(err, "at character %zu", text_char_count((struct bytes){text, offset}) + 1);
}

static struct error *find_topic(const struct rules_invocation *invocation, const char *name,
                                struct explain_topic *topic) {
    struct text_suggestion suggestion = {.typed = name};
    topic->rule = rulebook_find(invocation->book, name, &suggestion);
    if (topic->rule)
        return NULL;
    for (const struct schema *const *schema = table_registry_schemas; *schema; schema++) {
        if (strcmp((*schema)->name, name) == 0) {
            topic->table = *schema;
            return NULL;
        }
        text_suggestion_consider(&suggestion, (*schema)->name);
    }
    AUTO(error) err = compile(invocation, name, &topic->expr);
    bool looks_like_expression = strpbrk(name, " (<>=") != NULL;
    if (!err || looks_like_expression)
        return TAKE(err);
    if (suggestion.best)
        return error_new("there is no rule or table called %s; did you mean %s?", name, suggestion.best);
    return error_new("there is no rule or table called %s; `rules list` and `rules explain` show what there is", name);
}

static void explain_without_bundle(const struct rules_invocation *invocation, const struct explain_topic *topic) {
    if (topic->rule)
        rule_catalog_print_rule(topic->rule, invocation->terminal);
    else if (topic->table)
        rule_catalog_print_columns(topic->table, invocation->terminal);
    else
        terminal_wrap(invocation->terminal, STYLE_PLAIN, "This is of type %s. Name a bundle after it to see its value.",
                      value_kind_name(expr_type(topic->expr)));
}

static struct error *explain_on_bundle(const struct rules_invocation *invocation, const struct explain_topic *topic,
                                       struct string_list paths) {
    AUTO(bundle) bundle = NULL;
    struct error *err = input_load_for_diagnosis(invocation->input, paths, &bundle);
    if (err)
        return err;
    input_warn_problems(invocation->input, bundle);
    AUTO(diagnosis) diagnosis =
        diagnosis_compare(invocation->book, bundle, invocation->baseline, report_add_short_name);
    const struct rule_explain explain = {diagnosis, invocation->terminal, invocation->max_rows, 0};
    if (topic->rule)
        rule_explain_print_rule(&explain, topic->rule);
    else if (topic->table)
        rule_explain_print_table(&explain, topic->table);
    else
        rule_explain_print_value(&explain, topic->expr);
    return NULL;
}

int rules_explain(const struct rules_invocation *invocation) {
    if (invocation->arguments.count == 0) {
        rule_catalog_print_vocabulary(invocation->book, invocation->terminal);
        return EXIT_TRIAGED;
    }
    struct explain_topic topic = {0};
    struct input_list inputs = {0};
    struct string_list paths = {invocation->arguments.items + 1, invocation->arguments.count - 1};
    struct error *err = find_topic(invocation, invocation->arguments.items[0], &topic);
    if (!err && paths.count)
        err = input_split(invocation->arena, paths, &inputs);
    if (err)
        return command_fail(err);
    if (inputs.count == 0)
        explain_without_bundle(invocation, &topic);
    int status = EXIT_TRIAGED;
    for (size_t i = 0; i < inputs.count; i++) {
        if (inputs.count > 1)
            terminal_line(invocation->terminal, STYLE_CYAN, "In %s", inputs.items[i].items[0]);
        err = explain_on_bundle(invocation, &topic, inputs.items[i]);
        if (err)
            status = command_fail(err);
    }
    return status;
}
