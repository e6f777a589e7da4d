#include "report/rules/rule_explain.h"

#include "engine/rule_eval.h"
#include "report/report.h"

enum { DEFAULT_WIDTH = 100, STEP = 2 };

/* One target's facts, made anew: a diagnosis keeps only what it concluded. */
struct target_context {
    const struct rule_explain *explain;
    struct facts *facts;
    struct expr_env world;
};

/* A condition is of no use with its end cut off, so lines are as long as they need to be. */
static void PRINTF_LIKE(4, 5)
    say(const struct rule_explain *reasons, int depth, enum terminal_style style, const char *format, ...) {
    AUTO_FREE char *text = FORMAT_VARARGS(format);
    struct terminal endless = *reasons->terminal;
    endless.width = 0;
    terminal_line(&endless, style, "%*s%s", reasons->indent + depth * STEP, "", text);
}

static struct target_context open_hearing(const struct rule_explain *reasons, struct arena *arena,
                                          const struct bundle_target *target) {
    const struct diagnosis *diagnosis = reasons->diagnosis;
    struct facts *facts = diagnosis_facts(diagnosis, arena, target);
    struct target_context hearing = {reasons, facts, table_registry_world(facts)};
    hearing.world.add_short_name = report_add_short_name;
    if (diagnosis->bundle->targets.count > 1)
        say(reasons, 0, STYLE_CYAN, "On %s", target->name);
    return hearing;
}

static void print_condition(struct target_context *hearing, int depth, const char *key, const struct expr *condition) {
    AUTO_BUFFER lines = {0};
    if (condition)
        expr_explain(condition, &hearing->world, &lines);
    for (struct bytes rest = buffer_bytes(&lines); rest.length; key = "") {
        struct bytes line = bytes_cut(&rest, '\n');
        say(hearing->explain, depth, STYLE_PLAIN, "%-10s%.*s", key, BYTES_ARG(line));
    }
}

/* What tells a row from the others: its first column, unless it is the only row there can be. */
static const char *row_title(struct target_context *hearing, const struct schema *schema, const struct rows *rows,
                             size_t index) {
    struct value name = schema_cell(&schema->columns[0], schema_row(rows, schema, index));
    return arena_printf(hearing->world.arena, "Row %zu of %s%s%s", index + 1, schema->name, name.text ? ": " : "",
                        name.text ? name.text : "");
}

static void print_judgement(struct target_context *hearing, int depth, const char *title, const struct rule *rule) {
    struct value outcome = expr_evaluate(rule->when, &hearing->world);
    bool fires = !outcome.missing && outcome.number != 0;
    say(hearing->explain, depth, fires ? STYLE_YELLOW : STYLE_BOLD, "%s %s%s", title,
        outcome.missing ? "can't be judged: "
        : fires         ? "fires"
                        : "does not fire",
        outcome.missing ? outcome.missing : "");
    print_condition(hearing, depth + 1, "when", rule->when);
    print_condition(hearing, depth + 1, "warning", fires ? rule->warning : NULL);
    print_condition(hearing, depth + 1, "critical", fires ? rule->critical : NULL);
}

static bool applies(struct target_context *hearing, const struct rule *rule) {
    return rule->enabled && (!rule->applies || rule_eval_condition(rule->applies, &hearing->world));
}

static void print_rest(const struct rule_explain *reasons, size_t count) {
    if (count > reasons->max_rows)
        say(reasons, 0, STYLE_DIM, "and %zu more of the table's %zu rows; `rules explain -n` sets how many are shown",
            count - reasons->max_rows, count);
}

static void print_rule_rows(struct target_context *hearing, const struct rule *rule) {
    const struct rows *rows = facts_rows(hearing->facts, rule->table);
    size_t shown = 0;
    for (int firing = 1; firing >= 0; firing--) {
        for (size_t i = 0; i < rows->count && shown < hearing->explain->max_rows; i++) {
            hearing->world.rows[SUMMARY_TABLE_COUNT + ROW_SELF] = schema_row(rows, rule->table, i);
            if (rule_eval_condition(rule->when, &hearing->world) != firing)
                continue;
            print_judgement(hearing, 0, row_title(hearing, rule->table, rows, i), rule);
            shown++;
        }
    }
    if (rows->count == 0 && !rows->missing)
        say(hearing->explain, 0, STYLE_PLAIN, "%s has no rows", rule->table->name);
    print_rest(hearing->explain, rows->count);
}

static void print_finding(const struct rule_explain *reasons, int depth, const struct finding *finding) {
    say(reasons, depth, STYLE_PLAIN, "%s (%s, score %.4g): %s", finding->rule->id,
        rule_severity_name(finding->severity), finding->score, finding->title);
}

static void print_standing(const struct rule_explain *reasons, const struct finding *finding) {
    print_finding(reasons, 0, finding);
    if (*finding->culprit)
        say(reasons, 1, STYLE_PLAIN, "Culprit: %s", finding->culprit);
    for (size_t i = 0; i < finding->evidence_count; i++)
        say(reasons, 1, STYLE_PLAIN, "%s", finding->evidence[i].text);
    for (const struct finding *cause = finding->cause; cause; cause = cause->cause)
        say(reasons, 1, STYLE_PLAIN, "Folded under %s: %s", cause->rule->id, cause->title);
    for (const struct finding *effect = finding->effects; effect; effect = effect->next)
        say(reasons, 1, STYLE_PLAIN, "Explains %s: %s", effect->rule->id, effect->title);
}

static void print_outcome(struct target_context *hearing, const struct rule *rule) {
    const struct rule_explain *reasons = hearing->explain;
    bool quiet = true;
    for (const struct finding *finding = diagnosis_first(reasons->diagnosis, rule); finding;
         finding = diagnosis_next(finding)) {
        if (finding->rule == rule && finding->target == hearing->facts->target) {
            print_standing(reasons, finding);
            quiet = false;
        }
    }
    vec_each(skipped, &reasons->diagnosis->skipped) {
        if (skipped->rule == rule && skipped->target == hearing->facts->target) {
            say(reasons, 0, STYLE_PLAIN, "%s is skipped: %s", rule->id, skipped->reason);
            quiet = false;
        }
    }
    if (quiet)
        say(reasons, 0, STYLE_PLAIN, "%s %s", rule->id,
            applies(hearing, rule) ? "is quiet"
            : rule->enabled        ? "does not apply"
                                   : "is disabled");
}

void rule_explain_print_rule(const struct rule_explain *reasons, const struct rule *rule) {
    vec_each(target, &reasons->diagnosis->bundle->targets) {
        AUTO(arena) arena = arena_new();
        struct target_context hearing = open_hearing(reasons, arena, *target);
        print_outcome(&hearing, rule);
        print_condition(&hearing, 1, "applies", rule->enabled ? rule->applies : NULL);
        if (applies(&hearing, rule))
            print_rule_rows(&hearing, rule);
    }
}

static void print_cells(const struct rule_explain *reasons, const struct schema *schema, const void *row) {
    size_t width = reasons->terminal->width ? reasons->terminal->width : DEFAULT_WIDTH;
    AUTO_BUFFER line = {0};
    for (const struct schema_column *column = schema->columns; column->name; column++) {
        struct value value = schema_cell(column, row);
        AUTO_BUFFER cell = {0};
        buffer_printf(&cell, "%s%s", column->name, value.missing ? " unknown" : " = ");
        if (!value.missing)
            value_format(&cell, &value, column->type);
        if (line.length && line.length + cell.length + (size_t)(3 * STEP) > width) {
            say(reasons, 1, STYLE_PLAIN, "%s", buffer_text(&line));
            buffer_set_length(&line, 0);
        }
        buffer_printf(&line, "%s%s", line.length ? "   " : "", buffer_text(&cell));
    }
    say(reasons, 1, STYLE_PLAIN, "%s", buffer_text(&line));
}

void rule_explain_print_table(const struct rule_explain *reasons, const struct schema *schema) {
    const struct rulebook *book = reasons->diagnosis->book;
    vec_each(target, &reasons->diagnosis->bundle->targets) {
        AUTO(arena) arena = arena_new();
        struct target_context hearing = open_hearing(reasons, arena, *target);
        const struct rows *rows = facts_rows(hearing.facts, schema);
        if (rows->count == 0)
            say(reasons, 0, STYLE_PLAIN, "%s has no rows%s%s", schema->name, rows->missing ? ": " : "",
                rows->missing ? rows->missing : "");
        for (size_t i = 0; i < MIN(rows->count, reasons->max_rows); i++) {
            say(reasons, 0, STYLE_CYAN, "%s", row_title(&hearing, schema, rows, i));
            print_cells(reasons, schema, schema_row(rows, schema, i));
            hearing.world.rows[SUMMARY_TABLE_COUNT + ROW_SELF] = schema_row(rows, schema, i);
            for (const struct rule *rule = book->rules; rule < book->rules + book->rule_count; rule++)
                if (rule->table == schema && applies(&hearing, rule))
                    print_judgement(&hearing, 1, rule->id, rule);
        }
        print_rest(reasons, rows->count);
    }
}

void rule_explain_print_value(const struct rule_explain *reasons, const struct expr *expr) {
    vec_each(target, &reasons->diagnosis->bundle->targets) {
        AUTO(arena) arena = arena_new();
        struct target_context hearing = open_hearing(reasons, arena, *target);
        struct value value = expr_evaluate(expr, &hearing.world);
        AUTO_BUFFER text = {0};
        if (value.missing)
            buffer_printf(&text, "unknown: %s", value.missing);
        else
            value_format(&text, &value, expr_type(expr));
        say(reasons, 0, STYLE_PLAIN, "%s", buffer_text(&text));
        print_condition(&hearing, 0, "because", expr_type(expr) == TYPE_BOOLEAN ? expr : NULL);
    }
}

void rule_explain_print_findings(const struct rule_explain *reasons) {
    say(reasons, 0, STYLE_PLAIN, "%s", reasons->diagnosis->findings ? "All findings:" : "There are no findings");
    for (const struct finding *finding = reasons->diagnosis->findings; finding; finding = diagnosis_next(finding)) {
        int depth = 1;
        for (const struct finding *cause = finding->cause; cause; cause = cause->cause)
            depth++;
        print_finding(reasons, depth, finding);
    }
}
