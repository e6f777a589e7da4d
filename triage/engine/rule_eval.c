#include "engine/rule_eval.h"

#include <math.h>

/* Returns a zeroed value for NULL, and if the value is missing. */
static struct value value_or_zero(const struct expr *expr, struct expr_env *env) {
    if (!expr)
        return (struct value){0};
    struct value value = expr_evaluate(expr, env);
    return value.missing ? (struct value){0} : value;
}

static double number_or_zero(const struct expr *expr, struct expr_env *env) {
    double number = value_or_zero(expr, env).number;
    return isnan(number) ? 0 : number;
}

bool rule_eval_condition(const struct expr *condition, struct expr_env *env) {
    return value_or_zero(condition, env).number != 0;
}

const char *rule_eval_text(const struct expr *template, struct expr_env *env) {
    return value_or_zero(template, env).text;
}

struct texts rule_eval_words(const struct expr *const *templates, size_t count, struct expr_env *env) {
    const char **words = arena_array(env->arena, const char *, count);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        const char *word = rule_eval_text(templates[i], env);
        if (!word)
            return (struct texts){0};
        if (*word)
            words[kept++] = word;
    }
    return (struct texts){words, kept};
}

/* Returns NULL if the line's condition does not hold, or a value is missing. */
static const char *render_line(const struct line_template *line, struct expr_env *env) {
    if (line->when && !rule_eval_condition(line->when, env))
        return NULL;
    return rule_eval_text(line->text, env);
}

static const char *render_first(struct templates lines, struct expr_env *env, const char *fallback) {
    for (size_t i = 0; i < lines.count; i++) {
        const char *text = render_line(&lines.items[i], env);
        if (text)
            return text;
    }
    return fallback;
}

/* The row's value in the column with that name and type. Returns a zeroed value if there is no such column. */
static struct value default_from_column(const struct finding *finding, const char *name, enum value_kind type) {
    const struct schema_column *column = schema_find_column(finding->rule->table, bytes_of(name));
    if (!column || column->type != type)
        return (struct value){0};
    return finding_cell(finding, name);
}

static void render_evidence(struct finding *finding, struct expr_env *env) {
    struct templates lines = rule_text(finding->rule)->evidence;
    const char *default_file = default_from_column(finding, "file", TYPE_TEXT).text;
    finding->evidence = arena_array(env->arena, struct evidence_line, lines.count);
    for (size_t i = 0; i < lines.count; i++) {
        struct evidence_line line = {render_line(&lines.items[i], env), default_file};
        if (!line.text)
            continue;
        if (lines.items[i].file)
            line.file = rule_eval_text(lines.items[i].file, env);
        finding->evidence[finding->evidence_count++] = line;
    }
}

static void render_finding(struct finding *finding, struct expr_env *env) {
    const struct rule *rule = finding->rule;
    const struct rule_text *text = rule_text(rule);
    env->rows[SUMMARY_TABLE_COUNT + ROW_SELF] = finding->row;
    struct expr_env with_full_names = *env;
    with_full_names.add_short_name = NULL;
    finding->culprit = render_first(text->culprit, &with_full_names, "");
    finding->title = render_first(text->title, env, *rule->about ? rule->about : rule->id);
    finding->advice = render_first(text->advice, env, "");
    if (rule->stack)
        finding->stack = value_or_zero(rule->stack, env).texts;
    else
        finding->stack = default_from_column(finding, "stack", TYPE_STACK).texts;
    if (rule->trend)
        finding->trend = expr_evaluate(rule->trend, env).numbers;
    finding->reproduce = rule_eval_words(text->reproduce, text->reproduce_count, env);
    render_evidence(finding, env);
}

/* Makes a finding with only what is needed to sort it. */
static struct finding *new_finding(const struct rule *rule, const struct bundle_target *target, const void *row,
                                   struct expr_env *env) {
    struct finding *finding = arena_one(env->arena, struct finding);
    *finding = (struct finding){.rule = rule, .target = target, .severity = rule->severity, .row = row};
    if (rule->score)
        finding->score = number_or_zero(rule->score, env);
    else if (rule->resource)
        finding->score = rule->resource->rank;
    finding->size = number_or_zero(rule->size, env);
    if (rule_eval_condition(rule->critical, env))
        finding->severity = SEVERITY_CRITICAL;
    else if (rule_eval_condition(rule->warning, env))
        finding->severity = MAX(finding->severity, SEVERITY_WARNING);
    return finding;
}

struct rule_result rule_eval(const struct rule *rule, struct facts *facts, struct expr_env *env,
                             finding_list *findings) {
    if (!rule->enabled)
        return (struct rule_result){.applies = false};
    if (rule->applies) {
        struct value applies = expr_evaluate(rule->applies, env);
        if (applies.missing)
            return (struct rule_result){.applies = true, .skip_reason = applies.missing};
        if (applies.number == 0)
            return (struct rule_result){.applies = false};
    }

    const struct rows *rows = facts_rows(facts, rule->table);
    const char *first_missing = rows->missing;
    AUTO_FREE finding_list fired = {0};
    for (size_t i = 0; i < rows->count; i++) {
        const void *row = schema_row(rows, rule->table, i);
        env->rows[SUMMARY_TABLE_COUNT + ROW_SELF] = row;
        struct value outcome = expr_evaluate(rule->when, env);
        if (!first_missing)
            first_missing = outcome.missing;
        if (!outcome.missing && outcome.number != 0)
            vec_push(&fired, new_finding(rule, facts->target, row, env));
    }
    if (fired.count == 0)
        return (struct rule_result){.applies = true, .skip_reason = first_missing};

    vec_sort(&fired, finding_compare);
    fired.count = MIN(fired.count, rule->limit);
    vec_each(finding, &fired) {
        render_finding(*finding, env);
        vec_push(findings, *finding);
    }
    return (struct rule_result){.applies = true};
}
