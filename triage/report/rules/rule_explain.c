#include "report/rules/rule_explain.h"

#include "engine/rule_eval.h"
#include "report/report.h"

enum { DEFAULT_WIDTH = 100, INDENT = 2 };

/* One target's facts. They are computed again, because a diagnosis keeps only its conclusions. */
struct target_context {
    const struct rule_explain *explain;
    struct facts *facts;
    struct expr_env world;
};

/* Lines are never truncated, because a condition is useless without its end. */
static void PRINTF_LIKE(4, 5)
    print_line(const struct rule_explain *explain, int depth, enum terminal_style style, const char *format, ...) {
    AUTO_FREE char *text = FORMAT_VARARGS(format);
    struct terminal unwrapped = *explain->terminal;
    unwrapped.width = 0;
    terminal_line(&unwrapped, style, "%*s%s", explain->indent + depth * INDENT, "", text);
}

static struct target_context begin_target(const struct rule_explain *explain, struct arena *arena,
                                          const struct bundle_target *target) {
    const struct diagnosis *diagnosis = explain->diagnosis;
    struct facts *facts = diagnosis_facts(diagnosis, arena, target);
    struct target_context context = {explain, facts, table_registry_world(facts)};
    context.world.add_short_name = report_add_short_name;
    if (diagnosis->bundle->targets.count > 1)
        print_line(explain, 0, STYLE_CYAN, "On %s", target->name);
    return context;
}

static void print_condition(struct target_context *context, int depth, const char *key, const struct expr *condition) {
    AUTO_BUFFER lines = {0};
    if (condition)
        expr_explain(condition, &context->world, &lines);
    for (struct bytes rest = buffer_bytes(&lines); rest.length; key = "") {
        struct bytes line = bytes_cut(&rest, '\n');
        print_line(context->explain, depth, STYLE_PLAIN, "%-10s%.*s", key, BYTES_ARG(line));
    }
}

/* A row's title has its first column, if that is text. */
static const char *row_title(struct target_context *context, const struct schema *schema, const struct rows *rows,
                             size_t index) {
    struct value name = schema_cell(&schema->columns[0], schema_row(rows, schema, index));
    if (name.text)
        return arena_printf(context->world.arena, "Row %zu of %s: %s", index + 1, schema->name, name.text);
    return arena_printf(context->world.arena, "Row %zu of %s", index + 1, schema->name);
}

static void print_evaluation(struct target_context *context, int depth, const char *title, const struct rule *rule) {
    struct value outcome = expr_evaluate(rule->when, &context->world);
    bool fires = !outcome.missing && outcome.number != 0;
    if (outcome.missing)
        print_line(context->explain, depth, STYLE_BOLD, "%s can't be judged: %s", title, outcome.missing);
    else if (fires)
        print_line(context->explain, depth, STYLE_YELLOW, "%s fires", title);
    else
        print_line(context->explain, depth, STYLE_BOLD, "%s does not fire", title);
    print_condition(context, depth + 1, "when", rule->when);
    if (fires) {
        print_condition(context, depth + 1, "warning", rule->warning);
        print_condition(context, depth + 1, "critical", rule->critical);
    }
}

static bool applies(struct target_context *context, const struct rule *rule) {
    return rule->enabled && (!rule->applies || rule_eval_condition(rule->applies, &context->world));
}

static void print_omitted(const struct rule_explain *explain, size_t count) {
    if (count > explain->max_rows)
        print_line(explain, 0, STYLE_DIM,
                   "and %zu more of the table's %zu rows; `rules explain -n` sets how many are shown",
                   count - explain->max_rows, count);
}

static void print_rule_rows(struct target_context *context, const struct rule *rule) {
    const struct rows *rows = facts_rows(context->facts, rule->table);
    size_t shown = 0;
    for (int pass = 0; pass < 2; pass++) {
        bool wants_firing = pass == 0;
        for (size_t i = 0; i < rows->count && shown < context->explain->max_rows; i++) {
            context->world.rows[SUMMARY_TABLE_COUNT + ROW_SELF] = schema_row(rows, rule->table, i);
            if (rule_eval_condition(rule->when, &context->world) != wants_firing)
                continue;
            print_evaluation(context, 0, row_title(context, rule->table, rows, i), rule);
            shown++;
        }
    }
    if (rows->count == 0 && !rows->missing)
        print_line(context->explain, 0, STYLE_PLAIN, "%s has no rows", rule->table->name);
    print_omitted(context->explain, rows->count);
}

static void print_finding(const struct rule_explain *explain, int depth, const struct finding *finding) {
    print_line(explain, depth, STYLE_PLAIN, "%s (%s, score %.4g): %s", finding->rule->id,
               rule_severity_name(finding->severity), finding->score, finding->title);
}

static void print_finding_details(const struct rule_explain *explain, const struct finding *finding) {
    print_finding(explain, 0, finding);
    if (*finding->culprit)
        print_line(explain, 1, STYLE_PLAIN, "Culprit: %s", finding->culprit);
    for (size_t i = 0; i < finding->evidence_count; i++)
        print_line(explain, 1, STYLE_PLAIN, "%s", finding->evidence[i].text);
    for (const struct finding *cause = finding->cause; cause; cause = cause->cause)
        print_line(explain, 1, STYLE_PLAIN, "Folded under %s: %s", cause->rule->id, cause->title);
    for (const struct finding *effect = finding->effects; effect; effect = effect->next)
        print_line(explain, 1, STYLE_PLAIN, "Explains %s: %s", effect->rule->id, effect->title);
}

static void print_outcome(struct target_context *context, const struct rule *rule) {
    const struct rule_explain *explain = context->explain;
    bool quiet = true;
    for (const struct finding *finding = diagnosis_first(explain->diagnosis, rule); finding;
         finding = diagnosis_next(finding)) {
        if (finding->rule == rule && finding->target == context->facts->target) {
            print_finding_details(explain, finding);
            quiet = false;
        }
    }
    vec_each(skipped, &explain->diagnosis->skipped) {
        if (skipped->rule == rule && skipped->target == context->facts->target) {
            print_line(explain, 0, STYLE_PLAIN, "%s is skipped: %s", rule->id, skipped->reason);
            quiet = false;
        }
    }
    if (!quiet)
        return;
    if (applies(context, rule))
        print_line(explain, 0, STYLE_PLAIN, "%s is quiet", rule->id);
    else if (rule->enabled)
        print_line(explain, 0, STYLE_PLAIN, "%s does not apply", rule->id);
    else
        print_line(explain, 0, STYLE_PLAIN, "%s is disabled", rule->id);
}

void rule_explain_print_rule(const struct rule_explain *explain, const struct rule *rule) {
    vec_each(target, &explain->diagnosis->bundle->targets) {
        AUTO(arena) arena = arena_new();
        struct target_context context = begin_target(explain, arena, *target);
        print_outcome(&context, rule);
        if (rule->enabled)
            print_condition(&context, 1, "applies", rule->applies);
        if (applies(&context, rule))
            print_rule_rows(&context, rule);
    }
}

static void print_cells(const struct rule_explain *explain, const struct schema *schema, const void *row) {
    size_t width = explain->terminal->width ? explain->terminal->width : DEFAULT_WIDTH;
    AUTO_BUFFER line = {0};
    for (const struct schema_column *column = schema->columns; column->name; column++) {
        struct value value = schema_cell(column, row);
        AUTO_BUFFER cell = {0};
        buffer_printf(&cell, "%s%s", column->name, value.missing ? " unknown" : " = ");
        if (!value.missing)
            value_format(&cell, &value, column->type);
        if (line.length && line.length + cell.length + (size_t)(3 * INDENT) > width) {
            print_line(explain, 1, STYLE_PLAIN, "%s", buffer_text(&line));
            buffer_set_length(&line, 0);
        }
        buffer_printf(&line, "%s%s", line.length ? "   " : "", buffer_text(&cell));
    }
    print_line(explain, 1, STYLE_PLAIN, "%s", buffer_text(&line));
}

void rule_explain_print_table(const struct rule_explain *explain, const struct schema *schema) {
    const struct rulebook *book = explain->diagnosis->book;
    vec_each(target, &explain->diagnosis->bundle->targets) {
        AUTO(arena) arena = arena_new();
        struct target_context context = begin_target(explain, arena, *target);
        const struct rows *rows = facts_rows(context.facts, schema);
        if (rows->count == 0 && rows->missing)
            print_line(explain, 0, STYLE_PLAIN, "%s has no rows: %s", schema->name, rows->missing);
        else if (rows->count == 0)
            print_line(explain, 0, STYLE_PLAIN, "%s has no rows", schema->name);
        for (size_t i = 0; i < MIN(rows->count, explain->max_rows); i++) {
            print_line(explain, 0, STYLE_CYAN, "%s", row_title(&context, schema, rows, i));
            print_cells(explain, schema, schema_row(rows, schema, i));
            context.world.rows[SUMMARY_TABLE_COUNT + ROW_SELF] = schema_row(rows, schema, i);
            for (const struct rule *rule = book->rules; rule < book->rules + book->rule_count; rule++)
                if (rule->table == schema && applies(&context, rule))
                    print_evaluation(&context, 1, rule->id, rule);
        }
        print_omitted(explain, rows->count);
    }
}

void rule_explain_print_value(const struct rule_explain *explain, const struct expr *expr) {
    vec_each(target, &explain->diagnosis->bundle->targets) {
        AUTO(arena) arena = arena_new();
        struct target_context context = begin_target(explain, arena, *target);
        struct value value = expr_evaluate(expr, &context.world);
        AUTO_BUFFER text = {0};
        if (value.missing)
            buffer_printf(&text, "unknown: %s", value.missing);
        else
            value_format(&text, &value, expr_type(expr));
        print_line(explain, 0, STYLE_PLAIN, "%s", buffer_text(&text));
        if (expr_type(expr) == TYPE_BOOLEAN)
            print_condition(&context, 0, "because", expr);
    }
}

void rule_explain_print_findings(const struct rule_explain *explain) {
    print_line(explain, 0, STYLE_PLAIN, "%s", explain->diagnosis->findings ? "All findings:" : "There are no findings");
    for (const struct finding *finding = explain->diagnosis->findings; finding; finding = diagnosis_next(finding)) {
        int depth = 1;
        for (const struct finding *cause = finding->cause; cause; cause = cause->cause)
            depth++;
        print_finding(explain, depth, finding);
    }
}
