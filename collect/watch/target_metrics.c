#include "watch/target_metrics.h"

#include <math.h>

#include "connect/detect.h"
#include "sources/http/body.h"
#include "watch/proc_metrics.h"
#include "watch/scraper.h"
#include "watch/series_watch.h"

/* While a metric has not been found, every endpoint is searched for it once in this many polls. */
enum { POLLS_BETWEEN_SEARCHES = 10 };

/* Ties a metric name to the scraper that provides it. It is either one of the names of a built-in metric, or a metric
 * that a condition queries. */
struct metric_binding {
    struct series_watch watch;
    enum builtin_metric builtin;      /* BUILTIN_COUNT for a query */
    const struct metric_query *query; /* NULL for a built-in metric */
    struct scraper *scraper;          /* NULL until one has had the metric */
};

struct target_metrics {
    struct arena *arena;
    struct target *target;
    builtin_metric_set used;      /* by the conditions */
    builtin_metric_set from_proc; /* those that /proc has provided */
    double keep_s;
    struct time_series builtin[BUILTIN_COUNT];
    struct proc_metrics proc;
    bool process_exists;
    VEC(struct scraper) scrapers; /* in order of preference; the last is the liveness check */
    VEC(struct metric_binding) bindings;
    size_t poll_count;
    void (*on_update)(void *context);
    void *context;
};

static double seconds_now(void) {
    return timestamp_seconds(loop_now());
}

static bool is_read_from_proc(const struct target_metrics *metrics, const struct metric_binding *binding) {
    return !binding->query && (metrics->from_proc & BUILTIN_BIT(binding->builtin));
}

static double builtin_value(const struct metric_binding *binding) {
    const struct time_series *history = &binding->watch.history;
    switch (builtin_metric_sources[binding->builtin].relation) {
    case BUILTIN_IS_RATE: {
        struct metric_reading reading = time_series_reading(history);
        return reading.missing ? NAN : reading.increase / reading.seconds;
    }
    case BUILTIN_IS_AGE:
        return timestamp_seconds(timestamp_now()) - time_series_latest(history);
    default:
        return time_series_latest(history);
    }
}

/* Of a built-in metric's bindings, the one with the most preferred scraper; or NULL. */
static const struct metric_binding *best_binding(const struct target_metrics *metrics, enum builtin_metric metric) {
    const struct metric_binding *best = NULL;
    vec_each(binding, &metrics->bindings) {
        if (binding->builtin != metric || !binding->scraper)
            continue;
        if (!best || binding->scraper < best->scraper)
            best = binding;
    }
    return best;
}

static void on_scraped(struct scraper *scraper, const struct pool *pool, const struct series_set *series) {
    struct target_metrics *metrics = scraper->owner;
    vec_each(binding, &metrics->bindings) {
        bool is_preferred = !binding->scraper || scraper < binding->scraper;
        if (is_preferred && series_watch_is_present(&binding->watch, pool, series))
            binding->scraper = scraper;
        if (binding->scraper != scraper || is_read_from_proc(metrics, binding))
            continue;
        if (binding->query) {
            series_watch_update(&binding->watch, pool, series, seconds_now(), metrics->keep_s);
            continue;
        }
        series_watch_update(&binding->watch, pool, series, seconds_now(), 0);
        if (best_binding(metrics, binding->builtin) == binding)
            time_series_add(&metrics->builtin[binding->builtin], seconds_now(), builtin_value(binding), false,
                            metrics->keep_s);
    }
    metrics->on_update(metrics->context);
}

static void add_bindings(struct target_metrics *metrics, const struct conditions *conditions) {
    for (enum builtin_metric metric = 0; metric < BUILTIN_COUNT; metric++)
        for (const char *const *name = builtin_metric_sources[metric].names; *name; name++)
            vec_push(&metrics->bindings, (struct metric_binding){.watch.query.name = *name, .builtin = metric});
    for (size_t i = 0; i < conditions->query_count; i++) {
        const struct metric_query *query = conditions->queries[i];
        struct metric_binding binding = {.watch.query = *query, .builtin = BUILTIN_COUNT, .query = query};
        vec_push(&metrics->bindings, binding);
    }
}

/* The literal start of each name that Prometheus text can have. It has none with a dot. */
static struct string_list prometheus_prefixes(const struct target_metrics *metrics) {
    struct string_list prefixes = {0};
    vec_each(binding, &metrics->bindings) {
        const char *name = binding->watch.query.name;
        if (strchr(name, '.'))
            continue;
        struct bytes prefix = {name, strcspn(name, "*?[")};
        string_list_add(metrics->arena, &prefixes, arena_copy(metrics->arena, prefix));
    }
    return prefixes;
}

static struct scraper *add_scraper(struct target_metrics *metrics, enum scraper_kind kind,
                                   const struct endpoint *endpoint, const char *path) {
    struct scraper scraper = {
        .target = metrics->target,
        .kind = kind,
        .endpoint = endpoint,
        .path = path,
        .done = on_scraped,
        .owner = metrics,
    };
    vec_push(&metrics->scrapers, scraper);
    return vec_last(&metrics->scrapers);
}

static bool is_metrics_document(const struct endpoint *document, enum body_type body) {
    return document->capture == CAPTURE_METRICS && body_of_file(document->file) == body;
}

static void add_scrapers(struct target_metrics *metrics, const struct service *service) {
    struct string_list prefixes = prometheus_prefixes(metrics);
    for (size_t i = 0; i < service->document_count; i++) {
        const struct endpoint *document = &service->documents[i];
        if (is_metrics_document(document, BODY_PROMETHEUS))
            add_scraper(metrics, SCRAPER_PROMETHEUS, document, document->path)->prefixes = prefixes;
    }
    for (size_t i = 0; i < service->document_count; i++) {
        const struct endpoint *document = &service->documents[i];
        if (is_metrics_document(document, BODY_JSON))
            add_scraper(metrics, SCRAPER_JSON, document, document->path);
    }
    if (service->profiles.path)
        add_scraper(metrics, SCRAPER_INDEX, &service->profiles, service->profiles.path);
    add_scraper(metrics, SCRAPER_LIVENESS, NULL, service->probes[0].path);
}

struct target_metrics *target_metrics_new(struct target *target, const struct conditions *conditions,
                                          void (*on_update)(void *context), void *context) {
    struct arena *arena = arena_new();
    struct target_metrics *metrics = arena_one(arena, struct target_metrics);
    *metrics = (struct target_metrics){
        .arena = arena,
        .target = target,
        .used = conditions->used_metrics,
        .on_update = on_update,
        .context = context,
    };
    target_metrics_set_collecting(metrics, false);
    add_bindings(metrics, conditions);
    if (target->service)
        add_scrapers(metrics, target->service);
    return metrics;
}

void target_metrics_free(struct target_metrics *metrics) {
    vec_each(scraper, &metrics->scrapers)
        scraper_close(scraper);
    vec_each(binding, &metrics->bindings)
        series_watch_free(&binding->watch);
    for (enum builtin_metric metric = 0; metric < BUILTIN_COUNT; metric++)
        time_series_free(&metrics->builtin[metric]);
    vec_free(&metrics->scrapers);
    vec_free(&metrics->bindings);
    proc_metrics_free(&metrics->proc);
    arena_free(metrics->arena);
}

/* Whether a condition needs a metric from that scraper. For NULL: one that no scraper has had yet. */
static bool needs_scraper(const struct target_metrics *metrics, const struct scraper *scraper) {
    vec_each(binding, &metrics->bindings) {
        const struct scraper *provider = binding->scraper;
        if (!binding->query) {
            if (is_read_from_proc(metrics, binding) || !(metrics->used & BUILTIN_BIT(binding->builtin)))
                continue;
            const struct metric_binding *best = best_binding(metrics, binding->builtin);
            provider = best ? best->scraper : NULL;
        }
        if (provider == scraper)
            return true;
    }
    return false;
}

static bool has_unfound_metric(const struct target_metrics *metrics) {
    return needs_scraper(metrics, NULL);
}

static void read_proc(struct target_metrics *metrics) {
    target_follow_restart(metrics->target);
    struct builtin_values row = proc_metrics_read(&metrics->proc, metrics->target, metrics->used);
    metrics->process_exists = row.up;
    if (row.up)
        metrics->from_proc |= BUILTIN_BIT(BUILTIN_CPU); /* it is a rate, and so is NaN in the first reading */
    for (enum builtin_metric metric = 0; metric < BUILTIN_COUNT; metric++) {
        if (!isnan(row.values[metric]))
            metrics->from_proc |= BUILTIN_BIT(metric);
        if (metrics->from_proc & BUILTIN_BIT(metric))
            time_series_add(&metrics->builtin[metric], seconds_now(), row.values[metric], false, metrics->keep_s);
    }
}

static bool should_poll(const struct target_metrics *metrics, const struct scraper *scraper, bool is_searching) {
    if (scraper->kind == SCRAPER_LIVENESS)
        return metrics->used & BUILTIN_BIT(BUILTIN_UP);
    return is_searching || needs_scraper(metrics, scraper);
}

void target_metrics_poll(struct target_metrics *metrics) {
    if (metrics->target->local)
        read_proc(metrics);
    bool is_searching = metrics->poll_count % POLLS_BETWEEN_SEARCHES == 0 && has_unfound_metric(metrics);
    metrics->poll_count++;
    vec_each(scraper, &metrics->scrapers)
        if (should_poll(metrics, scraper, is_searching))
            scraper_poll(scraper);
}

void target_metrics_set_collecting(struct target_metrics *metrics, bool is_collecting) {
    const struct options *options = metrics->target->context->options;
    int64_t keep = options->watch.keep;
    if (is_collecting)
        keep += options->duration + RUN_GRACE;
    metrics->keep_s = timestamp_seconds(keep);
}

const struct time_series *target_metrics_series(const struct target_metrics *metrics, enum builtin_metric metric) {
    return &metrics->builtin[metric];
}

bool target_metrics_is_up(const struct target_metrics *metrics) {
    if (!metrics->scrapers.count)
        return metrics->process_exists;
    const struct scraper *liveness = vec_last(&metrics->scrapers);
    if (liveness->has_result && !liveness->answered)
        return false;
    return scraper_waited(liveness) < run_context_timeout(metrics->target->context, DETECT_TIMEOUT);
}

/* Returns NULL for a query that names a built-in metric. */
static const struct series_watch *find_watch(const struct target_metrics *metrics, const struct metric_query *query) {
    vec_each(binding, &metrics->bindings)
        if (binding->query == query)
            return &binding->watch;
    return NULL;
}

static struct metric_reading read_metric(void *metrics, const struct metric_query *query) {
    const struct series_watch *watch = find_watch(metrics, query);
    if (watch)
        return time_series_reading(&watch->history);
    return time_series_reading(target_metrics_series(metrics, condition_builtin_metric(query)));
}

static struct value read_quantile(void *metrics, const struct metric_query *query, double quantile) {
    const struct series_watch *watch = find_watch(metrics, query);
    return value_number(watch ? series_watch_quantile(watch, quantile) : NAN, "there is no histogram");
}

static struct value read_records(void *metrics, const char *name, const char *path) {
    (void)metrics;
    (void)name;
    (void)path;
    return (struct value){.missing = "a watch reads no records"};
}

struct expr_env target_metrics_env(struct target_metrics *metrics, struct arena *arena) {
    return (struct expr_env){
        .arena = arena,
        .context = metrics,
        .metric = read_metric,
        .quantile = read_quantile,
        .records = read_records,
    };
}

bool target_metrics_find_missing(const struct target_metrics *metrics, struct missing_metrics *missing) {
    if (metrics->poll_count == 0 || (!metrics->scrapers.count && !metrics->process_exists))
        return false;
    *missing = (struct missing_metrics){.builtin = metrics->used & ~metrics->from_proc & ~BUILTIN_BIT(BUILTIN_UP)};
    vec_each(binding, &metrics->bindings) {
        if (binding->scraper)
            missing->builtin &= ~BUILTIN_BIT(binding->builtin);
        else if (binding->query && !missing->name)
            missing->name = binding->query->name;
    }
    vec_each(scraper, &metrics->scrapers) {
        if (scraper->kind != SCRAPER_LIVENESS && !scraper->answered && has_unfound_metric(metrics))
            return false;
        if (scraper->refused && !missing->refused)
            missing->refused = scraper->endpoint;
    }
    return true;
}

static void write_series(struct buffer *out, const struct schedule *schedule, const char *name,
                         const struct time_series *series) {
    for (size_t i = 0; i < series->times.count; i++) {
        int64_t date = schedule_date(schedule, llround(series->times.items[i] * SECOND));
        buffer_printf(out, "%s %.10g %lld\n", name, series->values.items[i], (long long)(date / MILLISECOND));
    }
}

void target_metrics_write(const struct target_metrics *metrics, struct buffer *out) {
    const struct schedule *schedule = &metrics->target->context->schedule;
    for (enum builtin_metric metric = 0; metric < BUILTIN_COUNT; metric++) {
        if (!metrics->builtin[metric].times.count)
            continue;
        const struct schema_column *column = builtin_metric_column(metric);
        AUTO_FREE char *name = xasprintf("watch_%s", column->name);
        buffer_printf(out, "# HELP %s %s\n", name, column->description);
        write_series(out, schedule, name, &metrics->builtin[metric]);
    }
    size_t number = 0;
    vec_each(binding, &metrics->bindings) {
        if (!binding->query)
            continue;
        number++;
        AUTO_FREE char *name = xasprintf("watch_metric{number=\"%zu\"}", number);
        write_series(out, schedule, name, &binding->watch.history);
    }
}
