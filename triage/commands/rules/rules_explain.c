/* `rules explain`: a rule, a table or an expression, by itself or on bundles. */
#include "base/text.h"
#include "commands/rules/rules_command.h"
#include "facts/facts.h"
#include "report/report.h"
#include "report/rules/rule_catalog.h"
#include "report/rules/rule_explain.h"

/* One of them is set. */
struct explain_topic {
    const struct rule *rule;
    const struct schema *table;
    const struct expr *expr;
};

static struct error *compile(const struct rules_invocation *call, const char *text, const struct expr **expr) {
    struct expr_scope scope = call->book->scope;
    scope.arena = call->arena;
    size_t offset = 0;
    struct error *err = expr_compile(&scope, bytes_of(text), expr, &offset);
    if (!err && expr_type(*expr) == TYPE_METRIC)
        err = error_new("a metric has many values; choose one with last(), or show them with values()");
    return error_wrap(err, "at character %zu", text_char_count((struct bytes){text, offset}) + 1);
}

static struct error *find_topic(const struct rules_invocation *call, const char *name, struct explain_topic *topic) {
    struct text_suggestion guess = {.typed = name};
    if ((topic->rule = rulebook_find(call->book, name, &guess)))
        return NULL;
    for (const struct schema *const *schema = table_registry_schemas; *schema; schema++) {
        if (strcmp((*schema)->name, name) == 0) {
            topic->table = *schema;
            return NULL;
        }
        text_suggestion_consider(&guess, (*schema)->name);
    }
    AUTO(error) err = compile(call, name, &topic->expr);
    if (!err || strpbrk(name, " (<>="))
        return TAKE(err);
    if (guess.best)
        return error_new("there is no rule or table called %s; did you mean %s?", name, guess.best);
    return error_new("there is no rule or table called %s; `rules list` and `rules explain` show what there is", name);
}

static void explain_alone(const struct rules_invocation *call, const struct explain_topic *topic) {
    if (topic->rule)
        rule_catalog_print_rule(topic->rule, call->terminal);
    else if (topic->table)
        rule_catalog_print_columns(topic->table, call->terminal);
    else
        terminal_wrap(call->terminal, STYLE_PLAIN, "This is of type %s. Name a bundle after it to see its value.",
                      value_kind_name(expr_type(topic->expr)));
}

static struct error *explain_on(const struct rules_invocation *call, const struct explain_topic *topic,
                                struct string_list paths) {
    AUTO(bundle) bundle = NULL;
    struct error *err = input_load_for_diagnosis(call->input, paths, &bundle);
    if (err)
        return err;
    input_warn_problems(call->input, bundle);
    AUTO(diagnosis) diagnosis = diagnosis_compare(call->book, bundle, call->baseline, report_add_short_name);
    const struct rule_explain reasons = {diagnosis, call->terminal, call->max_rows, 0};
    if (topic->rule)
        rule_explain_print_rule(&reasons, topic->rule);
    else if (topic->table)
        rule_explain_print_table(&reasons, topic->table);
    else
        rule_explain_print_value(&reasons, topic->expr);
    return NULL;
}

int rules_explain(const struct rules_invocation *call) {
    if (call->arguments.count == 0) {
        rule_catalog_print_vocabulary(call->book, call->terminal);
        return EXIT_TRIAGED;
    }
    struct explain_topic topic = {0};
    struct input_list inputs = {0};
    struct string_list paths = {call->arguments.items + 1, call->arguments.count - 1};
    struct error *err = find_topic(call, call->arguments.items[0], &topic);
    if (err || (paths.count && (err = input_split(call->arena, paths, &inputs))))
        return command_fail(err);
    if (inputs.count == 0)
        explain_alone(call, &topic);
    int status = EXIT_TRIAGED;
    for (size_t i = 0; i < inputs.count; i++) {
        if (inputs.count > 1)
            terminal_line(call->terminal, STYLE_CYAN, "In %s", inputs.items[i].items[0]);
        if ((err = explain_on(call, &topic, inputs.items[i])))
            status = command_fail(err);
    }
    return status;
}
