#include "watch/meter.h"

#include <math.h>

#include "run/detect.h"
#include "sources/http/body.h"
#include "watch/feed.h"
#include "watch/tap.h"
#include "watch/vitals.h"

/* While a number is lacking, every feed is tried at one of this many checks. */
enum { CHECKS_BETWEEN_SEARCHES = 10 };

/* A tap, and where it leads from and to. */
struct line {
    struct tap tap;
    enum figure figure;               /* or FIGURE_COUNT, for a metric that a condition names */
    const struct metric_query *asked; /* that one */
    struct feed *feed;                /* NULL until one has had it */
};

struct meter {
    struct arena *arena;
    struct target *target;
    figure_set named, local; /* the second: what /proc has given */
    double keep;
    struct vitals vitals;
    struct track tracks[FIGURE_COUNT];
    bool is_there;
    VEC(struct feed) feeds; /* the best first. The pulse is the last */
    VEC(struct line) lines;
    size_t checks;
    void (*changed)(void *context);
    void *context;
};

static double seconds_now(void) {
    return timestamp_seconds(loop_now());
}

static bool is_local(const struct meter *meter, const struct line *line) {
    return !line->asked && meter->local & FIGURE_BIT(line->figure);
}

static double figure_from(const struct line *line) {
    struct metric_reading reading = track_reading(&line->tap.track);
    double latest = track_latest(&line->tap.track);
    switch (figure_sources[line->figure].relation) {
    case FIGURE_IS_RATE:
        return reading.missing ? NAN : reading.increase / reading.seconds;
    case FIGURE_IS_AGE:
        return timestamp_seconds(timestamp_now()) - latest;
    default:
        return latest;
    }
}

/* Of a figure's lines, that with the best feed. */
static const struct line *best_line(const struct meter *meter, enum figure figure) {
    const struct line *best = NULL;
    vec_each(line, &meter->lines)
        if (!line->asked && line->figure == figure && line->feed && (!best || line->feed < best->feed))
            best = line;
    return best;
}

static void on_answer(struct feed *feed, const struct pool *pool, const struct series_set *series) {
    struct meter *meter = feed->owner;
    vec_each(line, &meter->lines) {
        if ((!line->feed || feed < line->feed) && tap_finds(&line->tap, pool, series))
            line->feed = feed;
        if (line->feed != feed || is_local(meter, line))
            continue;
        tap_take(&line->tap, pool, series, seconds_now(), line->asked ? meter->keep : 0);
        if (!line->asked && best_line(meter, line->figure) == line)
            track_add(&meter->tracks[line->figure], seconds_now(), figure_from(line), false, meter->keep);
    }
    meter->changed(meter->context);
}

static void add_lines(struct meter *meter, const struct conditions *conditions) {
    for (enum figure figure = 0; figure < FIGURE_COUNT; figure++)
        for (const char *const *name = figure_sources[figure].names; *name; name++)
            vec_push(&meter->lines, (struct line){.tap.query.name = *name, .figure = figure});
    for (size_t i = 0; i < conditions->query_count; i++)
        vec_push(&meter->lines, (struct line){.tap.query = *conditions->queries[i],
                                              .figure = FIGURE_COUNT,
                                              .asked = conditions->queries[i]});
}

/* No name in Prometheus text has a dot. */
static struct words prefixes_of(const struct meter *meter) {
    struct words prefixes = {arena_array(meter->arena, const char *, meter->lines.count), 0};
    vec_each(line, &meter->lines) {
        const char *name = line->tap.query.name;
        if (!strchr(name, '.'))
            prefixes.items[prefixes.count++] = arena_copy(meter->arena, (struct bytes){name, strcspn(name, "*?[")});
    }
    return prefixes;
}

static void add_feeds(struct meter *meter, const struct service *service) {
    struct feed feed = {.target = meter->target, .prefixes = prefixes_of(meter), .done = on_answer, .owner = meter};
    for (feed.kind = FEED_PROMETHEUS; feed.kind <= FEED_JSON; feed.kind++) {
        for (size_t i = 0; i < service->document_count; i++) {
            feed.endpoint = &service->documents[i];
            feed.path = feed.endpoint->path;
            if (feed.endpoint->capture == CAPTURE_METRICS &&
                body_of_file(feed.endpoint->file) == (feed.kind == FEED_JSON ? BODY_JSON : BODY_PROMETHEUS))
                vec_push(&meter->feeds, feed);
        }
    }
    feed.kind = FEED_INDEX;
    feed.endpoint = &service->profiles;
    if ((feed.path = service->profiles.path))
        vec_push(&meter->feeds, feed);
    feed.kind = FEED_PULSE;
    feed.endpoint = NULL;
    feed.path = service->probes[0].path;
    vec_push(&meter->feeds, feed);
}

struct meter *meter_new(struct target *target, const struct conditions *conditions, void (*changed)(void *context),
                        void *context) {
    struct arena *arena = arena_new();
    struct meter *meter = arena_one(arena, struct meter);
    *meter = (struct meter){
        .arena = arena, .target = target, .named = conditions->named, .changed = changed, .context = context};
    meter_hold(meter, false);
    add_lines(meter, conditions);
    if (target->service)
        add_feeds(meter, target->service);
    return meter;
}

void meter_free(struct meter *meter) {
    vec_each(feed, &meter->feeds)
        feed_close(feed);
    vec_each(line, &meter->lines)
        tap_free(&line->tap);
    for (enum figure figure = 0; figure < FIGURE_COUNT; figure++)
        track_free(&meter->tracks[figure]);
    vec_free(&meter->feeds);
    vec_free(&meter->lines);
    vitals_free(&meter->vitals);
    arena_free(meter->arena);
}

/* Whether a condition depends on the feed, or with NULL, on a number that no feed has had. */
static bool depends_on(const struct meter *meter, const struct feed *feed) {
    vec_each(line, &meter->lines) {
        if (!line->asked && (is_local(meter, line) || !(meter->named & FIGURE_BIT(line->figure))))
            continue;
        const struct line *chosen = line->asked ? line : best_line(meter, line->figure);
        if ((chosen ? chosen->feed : NULL) == feed)
            return true;
    }
    return false;
}

static void read_vitals(struct meter *meter) {
    target_follow_restart(meter->target);
    struct figures figures = vitals_read(&meter->vitals, meter->target, meter->named);
    meter->is_there = figures.up;
    meter->local |= figures.up ? FIGURE_BIT(FIGURE_CPU) : 0; /* which takes two readings */
    for (enum figure figure = 0; figure < FIGURE_COUNT; figure++) {
        meter->local |= isnan(figures.amounts[figure]) ? 0 : FIGURE_BIT(figure);
        if (meter->local & FIGURE_BIT(figure))
            track_add(&meter->tracks[figure], seconds_now(), figures.amounts[figure], false, meter->keep);
    }
}

void meter_check(struct meter *meter) {
    if (meter->target->local)
        read_vitals(meter);
    bool searching = meter->checks++ % CHECKS_BETWEEN_SEARCHES == 0 && depends_on(meter, NULL);
    vec_each(feed, &meter->feeds)
        if (feed->kind == FEED_PULSE ? meter->named & FIGURE_BIT(FIGURE_UP) : searching || depends_on(meter, feed))
            feed_ask(feed);
}

void meter_hold(struct meter *meter, bool held) {
    const struct options *options = meter->target->run->options;
    meter->keep = timestamp_seconds(options->watch.keep + (held ? options->duration + RUN_GRACE : 0));
}

const struct track *meter_track(const struct meter *meter, enum figure figure) {
    return &meter->tracks[figure];
}

bool meter_is_up(const struct meter *meter) {
    if (!meter->feeds.count)
        return meter->is_there;
    const struct feed *pulse = vec_last(&meter->feeds);
    return (pulse->answered || !pulse->tried) && feed_waited(pulse) < run_patience(meter->target->run, DETECT_PATIENCE);
}

static const struct tap *tap_for(const struct meter *meter, const struct metric_query *query) {
    vec_each(line, &meter->lines)
        if (line->asked == query)
            return &line->tap;
    return NULL;
}

static struct metric_reading read_metric(void *meter, const struct metric_query *query) {
    const struct tap *tap = tap_for(meter, query);
    return track_reading(tap ? &tap->track : meter_track(meter, condition_figure_of(query)));
}

static struct value read_quantile(void *meter, const struct metric_query *query, double quantile) {
    const struct tap *tap = tap_for(meter, query);
    return value_number(tap ? tap_quantile(tap, quantile) : NAN, "there is no histogram");
}

static struct value read_records(void *meter, const char *name, const char *path) {
    (void)meter, (void)name, (void)path;
    return (struct value){.missing = "a watch reads no records"};
}

struct expr_world meter_world(struct meter *meter, struct arena *arena) {
    return (struct expr_world){
        .arena = arena, .context = meter, .metric = read_metric, .quantile = read_quantile, .records = read_records};
}

bool meter_find_gaps(const struct meter *meter, struct meter_gaps *gaps) {
    if (!meter->checks || (!meter->feeds.count && !meter->is_there))
        return false;
    *gaps = (struct meter_gaps){.figures = meter->named & ~meter->local & ~FIGURE_BIT(FIGURE_UP)};
    vec_each(line, &meter->lines) {
        gaps->figures &= line->feed ? ~FIGURE_BIT(line->figure) : ~0U;
        if (line->asked && !line->feed && !gaps->metric)
            gaps->metric = line->asked->name;
    }
    vec_each(feed, &meter->feeds) {
        if (feed->kind != FEED_PULSE && !feed->answered && depends_on(meter, NULL))
            return false;
        if (feed->refused && !gaps->denied)
            gaps->denied = feed->endpoint;
    }
    return true;
}

static void write_track(const struct run *run, const char *name, const struct track *track, struct buffer *out) {
    for (size_t i = 0; i < track->times.count; i++)
        buffer_printf(
            out, "%s %.10g %lld\n", name, track->values.items[i],
            (long long)(schedule_date(&run->schedule, llround(track->times.items[i] * SECOND)) / MILLISECOND));
}

void meter_write(const struct meter *meter, struct buffer *out) {
    AUTO(arena) arena = arena_new();
    for (enum figure figure = 0; figure < FIGURE_COUNT; figure++) {
        const char *name = arena_printf(arena, "watch_%s", figure_column(figure)->name);
        if (meter->tracks[figure].times.count)
            buffer_printf(out, "# HELP %s %s\n", name, figure_column(figure)->meaning);
        write_track(meter->target->run, name, &meter->tracks[figure], out);
    }
    size_t number = 0;
    vec_each(line, &meter->lines)
        if (line->asked)
            write_track(meter->target->run, arena_printf(arena, "watch_metric{number=\"%zu\"}", ++number),
                        &line->tap.track, out);
}
