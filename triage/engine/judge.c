#include "engine/judge.h"

#include <math.h>

bool judge_holds(const struct expr *condition, struct expr_world *world) {
    struct value value = condition ? expr_evaluate(condition, world) : (struct value){0};
    return !value.missing && value.number != 0;
}

int judge_by_weight(const void *left, const void *right) {
    const struct finding *a = *(struct finding *const *)left;
    const struct finding *b = *(struct finding *const *)right;
    if (a->severity != b->severity)
        return COMPARE(b->severity, a->severity);
    if (a->score != b->score)
        return COMPARE(b->score, a->score);
    if (a->target != b->target)
        return strcmp(a->target->name, b->target->name);
    return a->rule != b->rule ? COMPARE(a->rule, b->rule) : COMPARE((uintptr_t)a->row, (uintptr_t)b->row);
}

static const char *text_of(const struct expr *template, struct expr_world *world, const char *otherwise) {
    struct value value = template ? expr_evaluate(template, world) : (struct value){.missing = ""};
    return value.missing ? otherwise : value.text;
}

/* The value of an expression, or where the rule has none, of its table's column with that name and type. */
static struct value value_or_column(const struct expr *expr, const struct finding *finding, const char *name,
                                    enum value_kind type, struct expr_world *world) {
    const struct schema_column *column = schema_find_column(finding->rule->table, bytes_of(name));
    struct value value = expr                             ? expr_evaluate(expr, world)
                         : column && column->type == type ? schema_cell(column, finding->row)
                                                          : (struct value){0};
    return value.missing ? (struct value){0} : value;
}

static void cite_evidence(struct finding *finding, struct expr_world *world) {
    const struct rule *rule = finding->rule;
    const char *usual_file = value_or_column(NULL, finding, "file", TYPE_TEXT, world).text;
    finding->evidence = arena_array(world->arena, struct cited, rule->evidence_count);
    for (const struct evidence_line *line = rule->evidence; line < rule->evidence + rule->evidence_count; line++) {
        const char *text = !line->when || judge_holds(line->when, world) ? text_of(line->text, world, NULL) : NULL;
        if (text)
            finding->evidence[finding->evidence_count++] =
                (struct cited){text, line->file ? text_of(line->file, world, NULL) : usual_file};
    }
}

struct texts judge_words(const struct expr *const *templates, size_t count, struct expr_world *world) {
    const char **words = arena_array(world->arena, const char *, count);
    for (size_t i = 0; i < count; i++)
        if (!(words[i] = text_of(templates[i], world, NULL)))
            return (struct texts){0};
    return (struct texts){words, count};
}

static void word_finding(struct finding *finding, struct expr_world *world) {
    const struct rule *rule = finding->rule;
    world->rows[FACTS_SUMMARIES + ROW_OWN] = finding->row;
    struct expr_world with_full_names = *world;
    with_full_names.add_short_name = NULL;
    finding->culprit = text_of(rule->culprit, &with_full_names, "");
    finding->title = text_of(rule->title, world, *rule->about ? rule->about : rule->id);
    finding->advice = text_of(rule->advice, world, "");
    finding->stack = value_or_column(rule->stack, finding, "stack", TYPE_STACK, world).texts;
    finding->trend = rule->trend ? expr_evaluate(rule->trend, world).numbers : (struct numbers){0};
    finding->reproduce = judge_words(rule->reproduce, rule->reproduce_count, world);
    cite_evidence(finding, world);
}

static struct finding *weigh(const struct rule *rule, const struct target *target, const void *row,
                             struct expr_world *world) {
    struct value score = rule->score ? expr_evaluate(rule->score, world) : (struct value){0};
    struct finding *finding = arena_one(world->arena, struct finding);
    *finding = (struct finding){.rule = rule, .target = target, .severity = rule->severity, .row = row};
    finding->score = score.missing || isnan(score.number) ? 0 : score.number;
    if (judge_holds(rule->critical, world))
        finding->severity = SEVERITY_CRITICAL;
    else if (judge_holds(rule->warning, world))
        finding->severity = MAX(finding->severity, SEVERITY_WARNING);
    return finding;
}

struct judgement judge_rule(const struct rule *rule, struct facts *facts, struct expr_world *world,
                            finding_list *findings) {
    struct value applies =
        rule->enabled && rule->applies ? expr_evaluate(rule->applies, world) : (struct value){.number = rule->enabled};
    if (applies.missing || applies.number == 0)
        return (struct judgement){applies.missing != NULL, applies.missing};
    const struct rows *rows = facts_rows(facts, rule->table);
    const char *missing = rows->missing;
    AUTO_FREE finding_list fired = {0};
    for (size_t i = 0; i < rows->count; i++) {
        const void *row = world->rows[FACTS_SUMMARIES + ROW_OWN] = schema_row(rows, rule->table, i);
        struct value outcome = expr_evaluate(rule->when, world);
        missing = missing ? missing : outcome.missing;
        if (!outcome.missing && outcome.number != 0)
            vec_push(&fired, weigh(rule, facts->target, row, world));
    }
    vec_sort(&fired, judge_by_weight);
    fired.count = MIN(fired.count, rule->limit);
    vec_each(finding, &fired) {
        word_finding(*finding, world);
        vec_push(findings, *finding);
    }
    return (struct judgement){true, fired.count ? NULL : missing};
}
