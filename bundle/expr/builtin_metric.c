/* metric(name, labels), and the functions that make one number of it. */
#include <math.h>

#include "base/vec.h"
#include "expr/ast.h"
#include "expr/trend.h"

/* Labels are tested as in PromQL: code=~"5..", method!="GET". The quotes may be left out of a simple value. */
static struct error *parse_label_tests(struct arena *arena, const char *text, struct metric_query *query) {
    AUTO(regex) shape =
        regex_must_compile("\\G\\s*([\\w.-]+)\\s*(=~|!~|!=|=)\\s*(?|\"([^\"]*)\"|'([^']*)'|([^,\"']*?))\\s*(?:,|$)");
    AUTO_VEC(struct label_matcher) tests = {0};
    struct bytes all = bytes_trim(bytes_of(text));
    for (size_t at = 0; at < all.length; at += regex_group(shape, 0).length) {
        if (!regex_search(shape, all, at))
            return error_new("labels are tested as in 'code=~\"5..\", method=\"GET\"', not as in '%s'", text);
        struct bytes sign = regex_group(shape, 2);
        struct label_matcher test = {.key = arena_copy(arena, regex_group(shape, 1)),
                                     .text = arena_copy(arena, regex_group(shape, 3)),
                                     .negated = bytes_starts_with(sign, "!")};
        struct error *err = bytes_ends_with(sign, "~")
                                ? regex_compile_in(arena, arena_printf(arena, "^(?:%s)$", test.text), &test.regex)
                                : NULL;
        if (err)
            return err;
        vec_push(&tests, test);
    }
    query->matchers = arena_copy_vec(arena, &tests);
    query->matcher_count = tests.count;
    return NULL;
}

bool expr_label_matches(const struct label_matcher *test, const char *text) {
    struct bytes value = bytes_of(text ? text : "");
    return (test->regex ? regex_matches(test->regex, value) : bytes_is(value, test->text)) != test->negated;
}

static struct error *prepare_metric(struct arena *arena, struct expr *call) {
    call->query.name = call->operands[0]->constant.text;
    return call->count > 1 ? parse_label_tests(arena, call->operands[1]->constant.text, &call->query) : NULL;
}

static const struct metric_query *query_of(const struct expr *call) {
    const struct expr *metric = call->operands[0];
    while (metric->op == OP_NAME)
        metric = metric->operands[0];
    return &metric->query;
}

static struct value call_metric(const struct expr *call, struct expr_env *world) {
    return (struct value){.missing = world->metric(world->context, &call->query).missing};
}

static struct value call_values(const struct expr *call, struct expr_env *world) {
    struct metric_reading reading = world->metric(world->context, query_of(call));
    return (struct value){.missing = reading.missing, .numbers = reading.values};
}

static struct value call_quantile(const struct expr *call, struct expr_env *world) {
    struct value quantile = evaluate_number(call->operands[1], world);
    return quantile.missing ? quantile : world->quantile(world->context, query_of(call), quantile.number);
}

static struct value too_few_readings(const struct expr *call, struct expr_env *world, struct metric_reading reading) {
    return (struct value){.missing = arena_printf(world->arena, "needs more readings of %s than the bundle's %zu",
                                                  query_of(call)->name, reading.values.count)};
}

static struct value call_summary(const struct expr *call, struct expr_env *world) {
    struct metric_reading reading = world->metric(world->context, query_of(call));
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
    return too_few_readings(call, world, reading);
}

static struct value call_growing(const struct expr *call, struct expr_env *world) {
    struct metric_reading reading = world->metric(world->context, query_of(call));
    if (reading.missing || !world->trend_thresholds)
        return (struct value){.missing = reading.missing ? reading.missing : "growing() is for rules; use slope()"};
    struct trend trend = trend_of(reading.times, reading.values);
    if (isnan(trend.rate))
        return too_few_readings(call, world, reading);
    return (struct value){.number = trend_is_growing(&trend, world->trend_thresholds)};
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
