#include "engine/rule_eval.h"

#include <math.h>

bool rule_eval_condition(const struct expr *condition, struct expr_env *world) {
    struct value value = condition ? expr_evaluate(condition, world) : (struct value){0};
    return !value.missing && value.number != 0;
}

int finding_compare(const void *left, const void *right) {
    const struct finding *a = *(struct finding *const *)left;
    const struct finding *b = *(struct finding *const *)right;
    if (a->severity != b->severity)
        return COMPARE(b->severity, a->severity);
    if (a->score != b->score)
        return COMPARE(b->score, a->score);
    if (a->size != b->size)
        return COMPARE(b->size, a->size);
    if (a->target != b->target)
        return strcmp(a->target->name, b->target->name);
    return a->rule != b->rule ? COMPARE(a->rule, b->rule) : COMPARE((uintptr_t)a->row, (uintptr_t)b->row);
}

static const char *text_of(const struct expr *template, struct expr_env *world, const char *otherwise) {
    struct value value = template ? expr_evaluate(template, world) : (struct value){.missing = ""};
    return value.missing ? otherwise : value.text;
}

/* The value of an expression, or where the rule has none, of its table's column with that name and type. */
static struct value value_or_column(const struct expr *expr, const struct finding *finding, const char *name,
                                    enum value_kind type, struct expr_env *world) {
    const struct schema_column *column = schema_find_column(finding->rule->table, bytes_of(name));
    struct value value = expr                             ? expr_evaluate(expr, world)
                         : column && column->type == type ? schema_cell(column, finding->row)
                                                          : (struct value){0};
    return value.missing ? (struct value){0} : value;
}

/* NULL where its condition does not hold, or a value is missing. */
static const char *line_text(const struct line_template *line, struct expr_env *world) {
    if (line->when && !rule_eval_condition(line->when, world))
        return NULL;
    return text_of(line->text, world, NULL);
}

static const char *first_text(struct templates lines, struct expr_env *world, const char *fallback) {
    for (size_t i = 0; i < lines.count; i++) {
        const char *text = line_text(&lines.items[i], world);
        if (text)
            return text;
    }
    return fallback;
}

static void render_evidence(struct finding *finding, struct expr_env *world) {
    struct templates lines = finding->rule->evidence;
    const char *default_file = value_or_column(NULL, finding, "file", TYPE_TEXT, world).text;
    finding->evidence = arena_array(world->arena, struct evidence_line, lines.count);
    for (const struct line_template *line = lines.items; line < lines.items + lines.count; line++) {
        const char *text = line_text(line, world);
        if (text)
            finding->evidence[finding->evidence_count++] =
                (struct evidence_line){text, line->file ? text_of(line->file, world, NULL) : default_file};
    }
}

struct texts rule_eval_words(const struct expr *const *templates, size_t count, struct expr_env *world) {
    const char **words = arena_array(world->arena, const char *, count);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        const char *word = text_of(templates[i], world, NULL);
        if (!word)
            return (struct texts){0};
        if (*word)
            words[kept++] = word;
    }
    return (struct texts){words, kept};
}

static void render_finding(struct finding *finding, struct expr_env *world) {
    const struct rule *rule = finding->rule;
    world->rows[SUMMARY_TABLE_COUNT + ROW_SELF] = finding->row;
    struct expr_env with_full_names = *world;
    with_full_names.add_short_name = NULL;
    finding->culprit = first_text(rule->culprit, &with_full_names, "");
    finding->title = first_text(rule->title, world, *rule->about ? rule->about : rule->id);
    finding->advice = first_text(rule->advice, world, "");
    finding->stack = value_or_column(rule->stack, finding, "stack", TYPE_STACK, world).texts;
    finding->trend = rule->trend ? expr_evaluate(rule->trend, world).numbers : (struct numbers){0};
    finding->reproduce = rule_eval_words(rule->reproduce, rule->reproduce_count, world);
    render_evidence(finding, world);
}

/* 0 where there is no expression or no value. */
static double number_of(const struct expr *expr, struct expr_env *world) {
    struct value value = expr ? expr_evaluate(expr, world) : (struct value){0};
    return value.missing || isnan(value.number) ? 0 : value.number;
}

static struct finding *new_finding(const struct rule *rule, const struct bundle_target *target, const void *row,
                                   struct expr_env *world) {
    struct finding *finding = arena_one(world->arena, struct finding);
    *finding = (struct finding){.rule = rule, .target = target, .severity = rule->severity, .row = row};
    finding->score = !rule->score && rule->resource ? rule->resource->rank : number_of(rule->score, world);
    finding->size = number_of(rule->size, world);
    if (rule_eval_condition(rule->critical, world))
        finding->severity = SEVERITY_CRITICAL;
    else if (rule_eval_condition(rule->warning, world))
        finding->severity = MAX(finding->severity, SEVERITY_WARNING);
    return finding;
}

struct rule_result rule_eval(const struct rule *rule, struct facts *facts, struct expr_env *world,
                             finding_list *findings) {
    struct value applies =
        rule->enabled && rule->applies ? expr_evaluate(rule->applies, world) : (struct value){.number = rule->enabled};
    if (applies.missing || applies.number == 0)
        return (struct rule_result){applies.missing != NULL, applies.missing};
    const struct rows *rows = facts_rows(facts, rule->table);
    const char *missing = rows->missing;
    AUTO_FREE finding_list fired = {0};
    for (size_t i = 0; i < rows->count; i++) {
        const void *row = world->rows[SUMMARY_TABLE_COUNT + ROW_SELF] = schema_row(rows, rule->table, i);
        struct value outcome = expr_evaluate(rule->when, world);
        missing = missing ? missing : outcome.missing;
        if (!outcome.missing && outcome.number != 0)
            vec_push(&fired, new_finding(rule, facts->target, row, world));
    }
    vec_sort(&fired, finding_compare);
    fired.count = MIN(fired.count, rule->limit);
    vec_each(finding, &fired) {
        render_finding(*finding, world);
        vec_push(findings, *finding);
    }
    return (struct rule_result){true, fired.count ? NULL : missing};
}
