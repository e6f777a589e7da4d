#include "watch/condition.h"

#include "base/timestamp.h"
#include "base/units.h"
#include "base/vec.h"
#include "expr/progress.h"

struct condition_parser {
    struct condition *condition; /* the current one */
    VEC(const struct metric_query *) queries;
};

enum builtin_metric condition_builtin_metric(const struct metric_query *query) {
    const struct schema_column *column = schema_find_column(&builtin_metric_past_schema, bytes_of(query->name));
    if (!column || query->matcher_count)
        return BUILTIN_COUNT;
    return (enum builtin_metric)(column - builtin_metric_past_schema.columns);
}

static void visit_column(void *context, const struct schema_column *column, size_t row) {
    const struct condition_parser *parser = context;
    struct condition *condition = parser->condition;
    if (row == CONDITION_NOW) {
        condition->used_metrics |= BUILTIN_BIT(column - builtin_metric_schema.columns);
        return;
    }
    builtin_metric_set bit = BUILTIN_BIT(column - builtin_metric_past_schema.columns);
    condition->used_metrics |= bit;
    condition->history_metrics |= bit;
}

static void visit_metric(void *context, const struct metric_query *query) {
    struct condition_parser *parser = context;
    enum builtin_metric metric = condition_builtin_metric(query);
    if (metric == BUILTIN_COUNT)
        vec_push(&parser->queries, query);
    else
        parser->condition->used_metrics |= BUILTIN_BIT(metric);
}

/* Parses a suffix such as "for 1m", and removes it from `text`. */
static struct error *parse_hold_time(struct bytes *text, int64_t *hold_time) {
    AUTO(regex) suffix = regex_must_compile("\\sfor(?:\\s+([^\"'()]*))?$");
    if (!regex_matches(suffix, *text))
        return NULL;
    text->length -= regex_group(suffix, 0).length;
    if (units_parse_duration(regex_group(suffix, 1), hold_time) && *hold_time >= 0)
        return NULL;
    return error_new("\"for\" stands last, with a length of time such as 30s or 1m");
}

/* The compiler's advice for an unknown name is about the rules' tables. This replaces it with the built-in metrics. */
static struct error *replace_name_advice(struct error *err) {
    struct bytes message = bytes_of(error_message(err));
    ptrdiff_t advice = bytes_find(message, "; `rules explain`");
    if (advice < 0 || !bytes_starts_with(message, "unknown column"))
        return err;
    AUTO(error) original = err;
    AUTO_BUFFER names = {0};
    for (const struct schema_column *column = builtin_metric_schema.columns; column->name; column++)
        buffer_printf(&names, "%s, ", column->name);
    return error_new("%.*s; there are %sand last(metric(\"NAME\")) for a service's own", (int)advice,
                     error_message(original), names.data);
}

/* What a percentage of the metric is most likely meant to be of. */
static const char *percentage_base(struct bytes metric) {
    if (bytes_is(metric, "threads"))
        return "usual.threads";
    if (bytes_is(metric, "goroutines"))
        return "usual.goroutines";
    if (bytes_is(metric, "descriptors"))
        return "descriptor_limit";
    return "memory_limit";
}

/* Rejects "memory > 80%". In the language, 80% is the number 0.8, so that would always be true. */
static struct error *check_percentages(struct bytes text) {
    AUTO(regex) bare =
        regex_must_compile("(?:^|\\(|\\b(?:and|or|not)\\s)\\s*(memory|rss|heap|descriptors|threads|goroutines)"
                           "\\s*([<>]=?)\\s*([\\d.]+%)(?!\\s*\\*)");
    if (!regex_matches(bare, text))
        return NULL;
    struct bytes metric = regex_group(bare, 1);
    return error_new("say what that is a share of, as in '%.*s %.*s %.*s * %s'", BYTES_ARG(metric),
                     BYTES_ARG(regex_group(bare, 2)), BYTES_ARG(regex_group(bare, 3)), percentage_base(metric));
}

static struct error *compile(struct arena *arena, struct bytes text, const struct expr **expr) {
    struct expr_scope scope = {.arena = arena,
                               .rows = {[CONDITION_NOW] = {"now", &builtin_metric_schema, false},
                                        [CONDITION_USUAL] = {"usual", &builtin_metric_past_schema, true},
                                        [CONDITION_EARLIER] = {"earlier", &builtin_metric_past_schema, true}},
                               .row_count = CONDITION_EARLIER + 1};
    size_t error_offset = 0;
    struct error *err = expr_compile(&scope, text, expr, &error_offset);
    if (err)
        return replace_name_advice(err);
    if (expr_type(*expr) != TYPE_BOOLEAN)
        return error_new("that is no condition; compare it with something, in quotes for the shell: 'cpu > 80%%'");
    return NULL;
}

static struct error *parse_condition(struct arena *arena, struct condition_parser *parser, int64_t keep) {
    struct condition *condition = parser->condition;
    struct bytes text = bytes_of(condition->text);
    struct error *err = parse_hold_time(&text, &condition->hold_time);
    if (!err)
        err = check_percentages(text);
    if (!err)
        err = compile(arena, text, &condition->expr);
    if (err)
        return err;
    progress_visit(condition->expr, &(struct progress_visitor){visit_column, visit_metric, parser});
    if (condition->history_metrics && condition->hold_time >= keep)
        return error_new("the past that it is compared with would be forgotten by then; make --keep longer");
    return NULL;
}

static const char *to_one_line(struct arena *arena, const char *text) {
    char *line = arena_copy(arena, bytes_trim(bytes_of(text)));
    for (char *c = line; *c; c++)
        if (strchr("\t\r\n", *c))
            *c = ' ';
    return line;
}

struct error *condition_parse_all(struct arena *arena, const struct watch_options *options,
                                  struct conditions *conditions) {
    struct string_list texts = options->conditions;
    *conditions = (struct conditions){.items = arena_array(arena, struct condition, texts.count), .count = texts.count};
    struct condition_parser parser = {0};
    struct error *err = NULL;
    for (size_t i = 0; i < texts.count && !err; i++) {
        struct condition *condition = &conditions->items[i];
        condition->text = to_one_line(arena, texts.items[i]);
        parser.condition = condition;
        err = error_wrap(parse_condition(arena, &parser, options->keep), "--when '%s'", condition->text);
        conditions->used_metrics |= condition->used_metrics;
    }
    conditions->queries = arena_copy_vec(arena, &parser.queries);
    conditions->query_count = parser.queries.count;
    vec_free(&parser.queries);
    return err;
}
