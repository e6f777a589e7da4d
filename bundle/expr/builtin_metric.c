/* The built-in metric(name, labels), and the functions that reduce a metric to one number. */
#include <math.h>

#include "base/vec.h"
#include "expr/ast.h"
#include "expr/trend.h"

/* Parses matchers as in PromQL: code=~"5..", method!="GET". The quotes are optional around a simple value. */
static struct error *parse_label_matchers(struct arena *arena, const char *text, struct metric_query *query) {
    AUTO(regex) syntax =
        regex_must_compile("\\G\\s*([\\w.-]+)\\s*(=~|!~|!=|=)\\s*(?|\"([^\"]*)\"|'([^']*)'|([^,\"']*?))\\s*(?:,|$)");
    AUTO_VEC(struct label_matcher) matchers = {0};
    struct bytes trimmed = bytes_trim(bytes_of(text));
    for (size_t offset = 0; offset < trimmed.length; offset += regex_group(syntax, 0).length) {
        if (!regex_search(syntax, trimmed, offset))
            return error_new("labels are tested as in 'code=~\"5..\", method=\"GET\"', not as in '%s'", text);
        struct bytes op = regex_group(syntax, 2);
        struct label_matcher matcher = {.key = arena_copy(arena, regex_group(syntax, 1)),
                                        .text = arena_copy(arena, regex_group(syntax, 3)),
                                        .negated = bytes_starts_with(op, "!")};
        if (bytes_ends_with(op, "~")) {
            struct error *err = regex_compile_in(arena, arena_printf(arena, "^(?:%s)$", matcher.text), &matcher.regex);
            if (err)
                return err;
        }
        vec_push(&matchers, matcher);
    }
    query->matchers = arena_copy_vec(arena, &matchers);
    query->matcher_count = matchers.count;
    return NULL;
}

bool expr_label_matches(const struct label_matcher *matcher, const char *text) {
    struct bytes value = bytes_of(text ? text : "");
    bool matches = false;
    if (matcher->regex)
        matches = regex_matches(matcher->regex, value);
    else
        matches = bytes_is(value, matcher->text);
    return matches != matcher->negated;
}

static struct error *prepare_metric(struct arena *arena, struct expr *call) {
    call->query.name = call->operands[0]->constant.text;
    if (call->count == 1)
        return NULL;
    return parse_label_matchers(arena, call->operands[1]->constant.text, &call->query);
}

static const struct metric_query *query_of(const struct expr *call) {
    return &ast_resolve_names(call->operands[0])->query;
}

static struct value call_metric(const struct expr *call, struct expr_env *env) {
    return (struct value){.missing = env->metric(env->context, &call->query).missing};
}

static struct value call_values(const struct expr *call, struct expr_env *env) {
    struct metric_reading reading = env->metric(env->context, query_of(call));
    return (struct value){.missing = reading.missing, .numbers = reading.values};
}

static struct value call_quantile(const struct expr *call, struct expr_env *env) {
    struct value quantile = evaluate_number(call->operands[1], env);
    if (quantile.missing)
        return quantile;
    return env->quantile(env->context, query_of(call), quantile.number);
}

static struct value too_few_readings(const struct expr *call, struct expr_env *env, struct metric_reading reading) {
    return (struct value){.missing = arena_printf(env->arena, "needs more readings of %s than the bundle's %zu",
                                                  query_of(call)->name, reading.values.count)};
}

static struct value call_summary(const struct expr *call, struct expr_env *env) {
    struct metric_reading reading = env->metric(env->context, query_of(call));
    if (reading.missing)
        return (struct value){.missing = reading.missing};
    struct trend trend = trend_of(reading.times, reading.values);
    const struct {
        const char *name;
        double value;
    } summaries[] = {
        {"first", trend.first},         {"last", trend.last},
        {"least", trend.min},           {"most", trend.max},
        {"median", trend.median},       {"slope", trend.rate},
        {"growth", trend.growth},       {"rising", trend.rising},
        {"recent", trend.recent},       {"rate", reading.increase / reading.seconds},
        {"increase", reading.increase}, {"span", reading.times[reading.values.count - 1] - reading.times[0]},
    };
    for (size_t i = 0; i < COUNT_OF(summaries); i++)
        if (strcmp(summaries[i].name, call->builtin->doc.name) == 0 && isfinite(summaries[i].value))
            return (struct value){.number = summaries[i].value};
    return too_few_readings(call, env, reading);
}

static struct value call_growing(const struct expr *call, struct expr_env *env) {
    struct metric_reading reading = env->metric(env->context, query_of(call));
    if (reading.missing)
        return (struct value){.missing = reading.missing};
    if (!env->trend_thresholds)
        return (struct value){.missing = "growing() is for rules; use slope()"};
    struct trend trend = trend_of(reading.times, reading.values);
    if (isnan(trend.rate))
        return too_few_readings(call, env, reading);
    return value_boolean(trend_is_growing(&trend, env->trend_thresholds));
}

/* clang-format off */
const struct expr_builtin builtin_metric[] = {
    {{"metric", "\"name\"[, 'labels']", "the series with that name and such labels, added together"},
     "s|s", prepare_metric, call_metric, TYPE_METRIC},
    {{"values", "metric", "its readings, for evidence and trends"},
     "m", NULL, call_values, TYPE_NUMBERS},
    {{"quantile", "metric, share", "of what a histogram counted during the capture, or of a summary"},
     "mn", NULL, call_quantile, TYPE_MEASURE},
    {{"first", "metric", "its first reading"},
     "m", NULL, call_summary, TYPE_MEASURE},
    {{"last", "metric", "its last reading"},
     "m", NULL, call_summary, TYPE_MEASURE},
    {{"least", "metric", "its lowest reading"},
     "m", NULL, call_summary, TYPE_MEASURE},
    {{"most", "metric", "its highest reading"},
     "m", NULL, call_summary, TYPE_MEASURE},
    {{"median", "metric", "its median reading"},
     "m", NULL, call_summary, TYPE_MEASURE},
    {{"span", "metric", "the time from its first reading to its last"},
     "m", NULL, call_summary, TYPE_DURATION},
    {{"increase", "metric", "how much it counted during the capture"},
     "m", NULL, call_summary, TYPE_MEASURE},
    {{"rate", "metric", "that increase per second"},
     "m", NULL, call_summary, TYPE_MEASURE},
    {{"slope", "metric", "its trend per second, which one odd reading can't sway; takes three readings"},
     "m", NULL, call_summary, TYPE_MEASURE},
    {{"growth", "metric", "that slope over the whole capture"},
     "m", NULL, call_summary, TYPE_MEASURE},
    {{"rising", "metric", "the share of its steps that go up"},
     "m", NULL, call_summary, TYPE_SHARE},
    {{"recent", "metric", "its slope in the last third as a share of the whole: near 0 once it levels off"},
     "m", NULL, call_summary, TYPE_SHARE},
    {{"growing", "metric", "whether it keeps growing: most steps go up, and it has not levelled off"},
     "m", NULL, call_growing, TYPE_BOOLEAN},
    {.parameters = NULL},
};
/* clang-format on */
