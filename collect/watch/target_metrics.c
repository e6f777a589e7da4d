#include "watch/target_metrics.h"

#include <math.h>

#include "connect/detect.h"
#include "sources/http/body.h"
#include "watch/proc_metrics.h"
#include "watch/scraper.h"
#include "watch/series_watch.h"

/* While a number is lacking, every feed is tried at one of this many checks. */
enum { CHECKS_BETWEEN_SEARCHES = 10 };

/* A tap, and where it leads from and to. */
struct metric_binding {
    struct series_watch tap;
    enum builtin_metric figure;       /* or BUILTIN_COUNT, for a metric that a condition names */
    const struct metric_query *asked; /* that one */
    struct scraper *feed;             /* NULL until one has had it */
};

struct target_metrics {
    struct arena *arena;
    struct target *target;
    builtin_metric_set named, local; /* the second: what /proc has given */
    double keep;
    struct proc_metrics vitals;
    struct time_series tracks[BUILTIN_COUNT];
    bool is_there;
    VEC(struct scraper) feeds; /* the best first. The pulse is the last */
    VEC(struct metric_binding) lines;
    size_t checks;
    void (*changed)(void *context);
    void *context;
};

static double seconds_now(void) {
    return timestamp_seconds(loop_now());
}

static bool is_local(const struct target_metrics *meter, const struct metric_binding *line) {
    return !line->asked && meter->local & BUILTIN_BIT(line->figure);
}

static double figure_from(const struct metric_binding *line) {
    struct metric_reading reading = time_series_reading(&line->tap.track);
    double latest = time_series_latest(&line->tap.track);
    switch (builtin_metric_sources[line->figure].relation) {
    case BUILTIN_IS_RATE:
        return reading.missing ? NAN : reading.increase / reading.seconds;
    case BUILTIN_IS_AGE:
        return timestamp_seconds(timestamp_now()) - latest;
    default:
        return latest;
    }
}

/* Of a figure's lines, that with the best feed. */
static const struct metric_binding *best_line(const struct target_metrics *meter, enum builtin_metric figure) {
    const struct metric_binding *best = NULL;
    vec_each(line, &meter->lines)
        if (!line->asked && line->figure == figure && line->feed && (!best || line->feed < best->feed))
            best = line;
    return best;
}

static void on_answer(struct scraper *feed, const struct pool *pool, const struct series_set *series) {
    struct target_metrics *meter = feed->owner;
    vec_each(line, &meter->lines) {
        if ((!line->feed || feed < line->feed) && series_watch_finds(&line->tap, pool, series))
            line->feed = feed;
        if (line->feed != feed || is_local(meter, line))
            continue;
        series_watch_take(&line->tap, pool, series, seconds_now(), line->asked ? meter->keep : 0);
        if (!line->asked && best_line(meter, line->figure) == line)
            time_series_add(&meter->tracks[line->figure], seconds_now(), figure_from(line), false, meter->keep);
    }
    meter->changed(meter->context);
}

static void add_lines(struct target_metrics *meter, const struct conditions *conditions) {
    for (enum builtin_metric figure = 0; figure < BUILTIN_COUNT; figure++)
        for (const char *const *name = builtin_metric_sources[figure].names; *name; name++)
            vec_push(&meter->lines, (struct metric_binding){.tap.query.name = *name, .figure = figure});
    for (size_t i = 0; i < conditions->query_count; i++)
        vec_push(&meter->lines, (struct metric_binding){.tap.query = *conditions->queries[i],
                                                        .figure = BUILTIN_COUNT,
                                                        .asked = conditions->queries[i]});
}

/* No name in Prometheus text has a dot. */
static struct string_list prefixes_of(const struct target_metrics *meter) {
    struct string_list prefixes = {arena_array(meter->arena, const char *, meter->lines.count), 0};
    vec_each(line, &meter->lines) {
        const char *name = line->tap.query.name;
        if (!strchr(name, '.'))
            prefixes.items[prefixes.count++] = arena_copy(meter->arena, (struct bytes){name, strcspn(name, "*?[")});
    }
    return prefixes;
}

static void add_feeds(struct target_metrics *meter, const struct service *service) {
    struct scraper feed = {.target = meter->target, .prefixes = prefixes_of(meter), .done = on_answer, .owner = meter};
    for (feed.kind = SCRAPER_PROMETHEUS; feed.kind <= SCRAPER_JSON; feed.kind++) {
        for (size_t i = 0; i < service->document_count; i++) {
            feed.endpoint = &service->documents[i];
            feed.path = feed.endpoint->path;
            if (feed.endpoint->capture == CAPTURE_METRICS &&
                body_of_file(feed.endpoint->file) == (feed.kind == SCRAPER_JSON ? BODY_JSON : BODY_PROMETHEUS))
                vec_push(&meter->feeds, feed);
        }
    }
    feed.kind = SCRAPER_INDEX;
    feed.endpoint = &service->profiles;
    if ((feed.path = service->profiles.path))
        vec_push(&meter->feeds, feed);
    feed.kind = SCRAPER_LIVENESS;
    feed.endpoint = NULL;
    feed.path = service->probes[0].path;
    vec_push(&meter->feeds, feed);
}

struct target_metrics *target_metrics_new(struct target *target, const struct conditions *conditions,
                                          void (*changed)(void *context), void *context) {
    struct arena *arena = arena_new();
    struct target_metrics *meter = arena_one(arena, struct target_metrics);
    *meter = (struct target_metrics){
        .arena = arena, .target = target, .named = conditions->used_metrics, .changed = changed, .context = context};
    target_metrics_hold(meter, false);
    add_lines(meter, conditions);
    if (target->service)
        add_feeds(meter, target->service);
    return meter;
}

void target_metrics_free(struct target_metrics *meter) {
    vec_each(feed, &meter->feeds)
        scraper_close(feed);
    vec_each(line, &meter->lines)
        series_watch_free(&line->tap);
    for (enum builtin_metric figure = 0; figure < BUILTIN_COUNT; figure++)
        time_series_free(&meter->tracks[figure]);
    vec_free(&meter->feeds);
    vec_free(&meter->lines);
    proc_metrics_free(&meter->vitals);
    arena_free(meter->arena);
}

/* Whether a condition depends on the feed, or with NULL, on a number that no feed has had. */
static bool depends_on(const struct target_metrics *meter, const struct scraper *feed) {
    vec_each(line, &meter->lines) {
        if (!line->asked && (is_local(meter, line) || !(meter->named & BUILTIN_BIT(line->figure))))
            continue;
        const struct metric_binding *chosen = line->asked ? line : best_line(meter, line->figure);
        if ((chosen ? chosen->feed : NULL) == feed)
            return true;
    }
    return false;
}

static void read_vitals(struct target_metrics *meter) {
    target_follow_restart(meter->target);
    struct builtin_values figures = proc_metrics_read(&meter->vitals, meter->target, meter->named);
    meter->is_there = figures.up;
    meter->local |= figures.up ? BUILTIN_BIT(BUILTIN_CPU) : 0; /* which takes two readings */
    for (enum builtin_metric figure = 0; figure < BUILTIN_COUNT; figure++) {
        meter->local |= isnan(figures.values[figure]) ? 0 : BUILTIN_BIT(figure);
        if (meter->local & BUILTIN_BIT(figure))
            time_series_add(&meter->tracks[figure], seconds_now(), figures.values[figure], false, meter->keep);
    }
}

void target_metrics_poll(struct target_metrics *meter) {
    if (meter->target->local)
        read_vitals(meter);
    bool searching = meter->checks++ % CHECKS_BETWEEN_SEARCHES == 0 && depends_on(meter, NULL);
    vec_each(feed, &meter->feeds)
        if (feed->kind == SCRAPER_LIVENESS ? meter->named & BUILTIN_BIT(BUILTIN_UP)
                                           : searching || depends_on(meter, feed))
            scraper_poll(feed);
}

void target_metrics_hold(struct target_metrics *meter, bool held) {
    const struct options *options = meter->target->context->options;
    meter->keep = timestamp_seconds(options->watch.keep + (held ? options->duration + RUN_GRACE : 0));
}

const struct time_series *target_metrics_series(const struct target_metrics *meter, enum builtin_metric figure) {
    return &meter->tracks[figure];
}

bool target_metrics_is_up(const struct target_metrics *meter) {
    if (!meter->feeds.count)
        return meter->is_there;
    const struct scraper *pulse = vec_last(&meter->feeds);
    return (pulse->answered || !pulse->tried) &&
           scraper_waited(pulse) < run_context_timeout(meter->target->context, DETECT_TIMEOUT);
}

static const struct series_watch *tap_for(const struct target_metrics *meter, const struct metric_query *query) {
    vec_each(line, &meter->lines)
        if (line->asked == query)
            return &line->tap;
    return NULL;
}

static struct metric_reading read_metric(void *meter, const struct metric_query *query) {
    const struct series_watch *tap = tap_for(meter, query);
    return time_series_reading(tap ? &tap->track : target_metrics_series(meter, condition_builtin_metric(query)));
}

static struct value read_quantile(void *meter, const struct metric_query *query, double quantile) {
    const struct series_watch *tap = tap_for(meter, query);
    return value_number(tap ? series_watch_quantile(tap, quantile) : NAN, "there is no histogram");
}

static struct value read_records(void *meter, const char *name, const char *path) {
    (void)meter, (void)name, (void)path;
    return (struct value){.missing = "a watch reads no records"};
}

struct expr_env target_metrics_world(struct target_metrics *meter, struct arena *arena) {
    return (struct expr_env){
        .arena = arena, .context = meter, .metric = read_metric, .quantile = read_quantile, .records = read_records};
}

bool target_metrics_find_missing(const struct target_metrics *meter, struct missing_metrics *gaps) {
    if (!meter->checks || (!meter->feeds.count && !meter->is_there))
        return false;
    *gaps = (struct missing_metrics){.figures = meter->named & ~meter->local & ~BUILTIN_BIT(BUILTIN_UP)};
    vec_each(line, &meter->lines) {
        gaps->figures &= line->feed ? ~BUILTIN_BIT(line->figure) : ~0U;
        if (line->asked && !line->feed && !gaps->metric)
            gaps->metric = line->asked->name;
    }
    vec_each(feed, &meter->feeds) {
        if (feed->kind != SCRAPER_LIVENESS && !feed->answered && depends_on(meter, NULL))
            return false;
        if (feed->refused && !gaps->denied)
            gaps->denied = feed->endpoint;
    }
    return true;
}

static void write_track(const struct run_context *ctx, const char *name, const struct time_series *track,
                        struct buffer *out) {
    for (size_t i = 0; i < track->times.count; i++)
        buffer_printf(
            out, "%s %.10g %lld\n", name, track->values.items[i],
            (long long)(schedule_date(&ctx->schedule, llround(track->times.items[i] * SECOND)) / MILLISECOND));
}

void target_metrics_write(const struct target_metrics *meter, struct buffer *out) {
    AUTO(arena) arena = arena_new();
    for (enum builtin_metric figure = 0; figure < BUILTIN_COUNT; figure++) {
        const char *name = arena_printf(arena, "watch_%s", builtin_metric_column(figure)->name);
        if (meter->tracks[figure].times.count)
            buffer_printf(out, "# HELP %s %s\n", name, builtin_metric_column(figure)->description);
        write_track(meter->target->context, name, &meter->tracks[figure], out);
    }
    size_t number = 0;
    vec_each(line, &meter->lines)
        if (line->asked)
            write_track(meter->target->context, arena_printf(arena, "watch_metric{number=\"%zu\"}", ++number),
                        &line->tap.track, out);
}
