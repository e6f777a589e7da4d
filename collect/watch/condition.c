#include "watch/condition.h"

#include "base/timestamp.h"
#include "base/units.h"
#include "base/vec.h"
#include "expr/progress.h"

struct condition_parser {
    struct condition *condition;
    VEC(const struct metric_query *) queries;
};

enum builtin_metric condition_builtin_metric(const struct metric_query *query) {
    const struct schema_column *column = schema_find_column(&builtin_metric_past_schema, bytes_of(query->name));
    return column && !query->matcher_count ? (enum builtin_metric)(column - builtin_metric_past_schema.columns)
                                           : BUILTIN_COUNT;
}

static void note_column(void *context, const struct schema_column *column, size_t row) {
    struct condition *condition = ((struct condition_parser *)context)->condition;
    builtin_metric_set figure =
        BUILTIN_BIT(column - (row == CONDITION_NOW ? builtin_metric_schema : builtin_metric_past_schema).columns);
    condition->used_metrics |= figure;
    condition->history_metrics |= row == CONDITION_NOW ? 0 : figure;
}

static void note_metric(void *context, const struct metric_query *query) {
    struct condition_parser *survey = context;
    if (condition_builtin_metric(query) == BUILTIN_COUNT)
        vec_push(&survey->queries, query);
    else
        survey->condition->used_metrics |= BUILTIN_BIT(condition_builtin_metric(query));
}

/* Takes "for 1m" off the end. */
static struct error *cut_sustain(struct bytes *text, int64_t *sustain) {
    AUTO(regex) ending = regex_must_compile("\\sfor(?:\\s+([^\"'()]*))?$");
    if (!regex_matches(ending, *text))
        return NULL;
    text->length -= regex_group(ending, 0).length;
    if (units_parse_duration(regex_group(ending, 1), sustain) && *sustain >= 0)
        return NULL;
    return error_new("\"for\" stands last, with a length of time such as 30s or 1m");
}

/* The language's own advice on a name leads to the rules' tables, which are not here. */
static struct error *advise_on_names(struct error *err) {
    struct bytes message = bytes_of(error_message(err));
    ptrdiff_t advice = bytes_find(message, "; `rules explain`");
    if (advice < 0 || !bytes_starts_with(message, "unknown column"))
        return err;
    AUTO(error) replaced = TAKE(err);
    AUTO_BUFFER names = {0};
    for (const struct schema_column *column = builtin_metric_schema.columns; column->name; column++)
        buffer_printf(&names, "%s, ", column->name);
    return error_new("%.*s; there are %sand last(metric(\"NAME\")) for a service's own", (int)advice,
                     error_message(replaced), names.data);
}

/* To the language, 80% is the number 0.8, which any count is above. */
static struct error *check_shares(struct bytes text) {
    AUTO(regex) bare =
        regex_must_compile("(?:^|\\(|\\b(?:and|or|not)\\s)\\s*(memory|rss|heap|descriptors|threads|goroutines)"
                           "\\s*([<>]=?)\\s*([\\d.]+%)(?!\\s*\\*)");
    if (!regex_matches(bare, text))
        return NULL;
    struct bytes figure = regex_group(bare, 1);
    bool is_count = bytes_is(figure, "threads") || bytes_is(figure, "goroutines");
    const char *limit = bytes_is(figure, "descriptors") ? "descriptor_limit" : "memory_limit";
    AUTO_FREE char *whole = is_count ? xasprintf("usual.%.*s", BYTES_ARG(figure)) : xstrdup(limit);
    return error_new("say what that is a share of, as in '%.*s %.*s %.*s * %s'", BYTES_ARG(figure),
                     BYTES_ARG(regex_group(bare, 2)), BYTES_ARG(regex_group(bare, 3)), whole);
}

static struct error *parse(struct arena *arena, struct condition_parser *survey, int64_t keep) {
    struct condition *condition = survey->condition;
    struct expr_scope scope = {.arena = arena,
                               .rows = {[CONDITION_NOW] = {"now", &builtin_metric_schema, false},
                                        [CONDITION_USUAL] = {"usual", &builtin_metric_past_schema, true},
                                        [CONDITION_EARLIER] = {"earlier", &builtin_metric_past_schema, true}},
                               .row_count = 3};
    struct bytes text = bytes_of(condition->text);
    size_t error_at = 0;
    struct error *err = cut_sustain(&text, &condition->hold_time);
    if (err || (err = check_shares(text)) || (err = expr_compile(&scope, text, &condition->expr, &error_at)))
        return advise_on_names(err);
    if (expr_type(condition->expr) != TYPE_BOOLEAN)
        return error_new("that is no condition; compare it with something, in quotes for the shell: 'cpu > 80%%'");
    progress_visit(condition->expr, &(struct progress_visitor){note_column, note_metric, survey});
    if (condition->history_metrics && condition->hold_time >= keep)
        return error_new("the past that it is compared with would be forgotten by then; make --keep longer");
    return NULL;
}

static const char *on_one_line(struct arena *arena, const char *text) {
    char *line = arena_copy(arena, bytes_trim(bytes_of(text)));
    for (char *at = line; (at = strpbrk(at, "\t\r\n"));)
        *at = ' ';
    return line;
}

struct error *condition_parse_all(struct arena *arena, const struct watch_options *options,
                                  struct conditions *conditions) {
    struct string_list texts = options->conditions;
    *conditions = (struct conditions){.items = arena_array(arena, struct condition, texts.count), .count = texts.count};
    struct condition_parser survey = {0};
    struct error *err = NULL;
    for (size_t i = 0; i < texts.count && !err; i++) {
        struct condition *condition = survey.condition = &conditions->items[i];
        condition->text = on_one_line(arena, texts.items[i]);
        err = error_wrap(parse(arena, &survey, options->keep), "--when '%s'", condition->text);
        conditions->used_metrics |= condition->used_metrics;
    }
    conditions->queries = arena_copy_vec(arena, &survey.queries);
    conditions->query_count = survey.queries.count;
    vec_free(&survey.queries);
    return err;
}
