/* The requests that the service spends its time on, from the best source that the bundle has. */
#include "facts/tables/requests.h"

#include <math.h>

#include "base/interner.h"
#include "base/timestamp.h"
#include "expr/trend.h"
#include "facts/metrics.h"
#include "facts/records.h"
#include "facts/tables/tables.h"
#include "model/log_pattern.h"

enum { MAX_CLIENTS = 3 };

struct request_client {
    const char *host;
    double count;
};

/* What is added up for one request, on the way to its row. */
struct request_sums {
    struct request_row row;
    double seconds;
    double status_rate, error_rate;     /* of those whose status is known, and of those that failed */
    VEC(struct request_client) clients; /* a host may repeat */
    VEC(struct histogram_bucket) buckets;
};

struct request_totals {
    struct facts *facts;
    struct interner *requests;
    VEC(struct request_sums) rows;
};

/* NULL for a request that the capture itself made. */
static struct request_sums *sums_for(struct request_totals *tally, const char *method, const char *url,
                                     const char *file) {
    struct regex *own = tally->facts->metric_aliases->capture_urls;
    if (!url || (own && regex_matches(own, bytes_of(url))))
        return NULL;
    AUTO_FREE char *request = xasprintf("%s%s%s", method ? method : "", method && *method ? " " : "", url);
    struct request_sums *sums = vec_at(&tally->rows, interner_add(tally->requests, bytes_of(request)));
    if (!sums->row.request)
        sums->row = (struct request_row){.request = arena_copy(tally->facts->arena, bytes_of(request)), .file = file};
    return sums;
}

static void clear(struct request_totals *tally) {
    vec_each(sums, &tally->rows) {
        vec_free(&sums->clients);
        vec_free(&sums->buckets);
    }
    tally->rows.count = 0;
}

static void add_latencies(struct request_sums *sums, const struct latency_histogram *histogram) {
    if (sums->buckets.count == 0)
        for (size_t i = 0; i < LATENCY_BUCKETS; i++)
            vec_push(&sums->buckets, (struct histogram_bucket){.bound = latency_histogram_bound(i)});
    double up_to_here = 0;
    for (size_t i = 0; i < LATENCY_BUCKETS; i++) {
        up_to_here += histogram->counts[i];
        sums->buckets.items[i].count += up_to_here;
    }
}

static void from_log(struct request_totals *tally) {
    const struct log *log = &tally->facts->evidence->log;
    double covered = fmax(1, timestamp_seconds(log->last) - timestamp_seconds(log->first));
    vec_each(request, &log->requests) {
        struct request_sums *sums = sums_for(tally, request->method, request->pattern, request->file);
        if (!sums)
            continue;
        sums->row.count += (double)request->count;
        sums->seconds += timestamp_seconds(request->latency);
        sums->row.rate = sums->row.count / covered;
        sums->row.in_flight = sums->seconds / covered;
        if (*request->client)
            vec_push(&sums->clients, (struct request_client){request->client, (double)request->count});
        if (request->latencies)
            add_latencies(sums, request->latencies);
    }
}

static void add_in_flight(struct request_totals *tally, const struct request_record *shape,
                          const struct record *record) {
    const cJSON *list = json_at(record->document, shape->list);
    for (const cJSON *item = list ? list->child : NULL; item; item = item->next) {
        const char *url = json_text(item, shape->url);
        const char *client = shape->client ? json_text(item, shape->client) : NULL;
        AUTO_BUFFER pattern = {0};
        log_pattern_add_url(&pattern, bytes_of(url ? url : ""));
        const char *method = shape->method ? json_text(item, shape->method) : NULL;
        struct request_sums *sums = url ? sums_for(tally, method, buffer_text(&pattern), record->file) : NULL;
        if (!sums)
            continue;
        sums->row.in_flight++;
        if (client)
            vec_push(&sums->clients,
                     (struct request_client){arena_copy(tally->facts->arena, log_pattern_host(bytes_of(client))), 1});
    }
}

static void from_records(struct request_totals *tally) {
    double polls = 0;
    vec_each(record, &tally->facts->evidence->records) {
        const struct request_record *shape = tally->facts->metric_aliases->request_records;
        while (shape && !(records_match(tally->facts, record, shape->record) && json_at(record->document, shape->list)))
            shape = shape->next;
        if (shape)
            add_in_flight(tally, shape, record);
        polls += shape != NULL;
    }
    vec_each(sums, &tally->rows)
        sums->row.in_flight /= polls;
}

static void add_request_name(struct buffer *name, const struct request_totals *tally,
                             const struct request_metric *shape, const struct series *series) {
    for (size_t i = 0; i < yaml_count(shape->labels); i++) {
        const char *part = pool_label_text(tally->facts->pool, series->labels, yaml_item(shape->labels, i)->text);
        if (part && *part)
            buffer_printf(name, "%s%s", name->length ? " " : "", part);
    }
}

static void add_status(const struct request_totals *tally, struct request_sums *sums, const struct series *series,
                       double rate) {
    const struct metric_aliases *glossary = tally->facts->metric_aliases;
    for (size_t i = 0; glossary->failed_status && i < yaml_count(glossary->status_labels); i++) {
        const char *key = yaml_item(glossary->status_labels, i)->text;
        const char *status = key ? pool_label_text(tally->facts->pool, series->labels, key) : NULL;
        if (!status)
            continue;
        sums->status_rate += rate;
        if (regex_matches(glossary->failed_status, bytes_of(status)))
            sums->error_rate += rate;
        return;
    }
}

static void add_series(struct request_totals *tally, const struct request_metric *shape, bool is_time) {
    AUTO_FREE series_list matched = metrics_match(tally->facts, is_time ? shape->seconds : shape->count, NULL);
    vec_each(series, &matched) {
        AUTO_BUFFER name = {0};
        add_request_name(&name, tally, shape, *series);
        double increase = 0;
        double covered = 0;
        bool moved = series_increase(*series, &increase, &covered) && increase > 0 && isfinite(increase);
        struct request_sums *sums = moved ? sums_for(tally, NULL, name.data, (*series)->file) : NULL;
        if (!sums)
            continue;
        if (is_time) {
            sums->row.in_flight += increase / covered;
        } else {
            sums->row.count += increase;
            sums->row.rate += increase / covered;
            add_status(tally, sums, *series, increase / covered);
        }
    }
}

/* The histogram NAME_bucket that goes with NAME_sum. Only the first that a request has counts, since two histograms
 * need not have the same bounds. */
static void add_buckets(struct request_totals *tally, const struct request_metric *shape) {
    struct bytes sum_name = bytes_of(shape->seconds);
    if (!tally->rows.count || !bytes_ends_with(sum_name, "_sum"))
        return;
    AUTO_FREE char *bucket_name = xasprintf("%.*s_bucket", (int)(sum_name.length - strlen("_sum")), shape->seconds);
    AUTO_FREE series_list matched = metrics_match(tally->facts, bucket_name, NULL);
    AUTO_FREE string_id *histogram_of = xcalloc(tally->rows.count, sizeof *histogram_of);
    vec_each(series, &matched) {
        AUTO_BUFFER name = {0};
        add_request_name(&name, tally, shape, *series);
        uint32_t id = interner_find(tally->requests, bytes_of(buffer_text(&name)));
        const char *bound = pool_label_text(tally->facts->pool, (*series)->labels, "le");
        struct histogram_bucket bucket = {0};
        double covered = 0;
        if (id == INTERNER_NOT_FOUND || !bound || !bytes_to_double(bytes_of(bound), &bucket.bound) ||
            isnan(bucket.bound) || !series_increase(*series, &bucket.count, &covered))
            continue;
        if (!histogram_of[id])
            histogram_of[id] = (*series)->name;
        if (histogram_of[id] == (*series)->name)
            vec_push(&tally->rows.items[id].buckets, bucket);
    }
}

static void from_metrics(struct request_totals *tally) {
    for (const struct request_metric *shape = tally->facts->metric_aliases->request_metrics;
         shape && !tally->rows.count; shape = shape->next) {
        add_series(tally, shape, true);
        add_series(tally, shape, false);
        add_buckets(tally, shape);
    }
}

static int max_requests_first(const void *left, const void *right) {
    const struct request_client *a = left;
    const struct request_client *b = right;
    return a->count != b->count ? COMPARE(b->count, a->count) : strcmp(a->host, b->host);
}

static struct texts top_clients(struct arena *arena, const struct request_sums *sums) {
    AUTO(interner) hosts = interner_new();
    AUTO_VEC(struct request_client) totals = {0};
    vec_each(client, &sums->clients) {
        struct request_client *total = vec_at(&totals, interner_add(hosts, bytes_of(client->host)));
        total->host = client->host;
        total->count += client->count;
    }
    vec_sort(&totals, max_requests_first);
    size_t count = MIN(totals.count, MAX_CLIENTS);
    const char **top = arena_array(arena, const char *, count);
    for (size_t i = 0; i < count; i++)
        top[i] = totals.items[i].host;
    return (struct texts){top, count};
}

/* trend_quantile adds buckets together in place, so it gets a copy. */
static double quantile_of(const struct request_sums *sums, double quantile) {
    AUTO_VEC(struct histogram_bucket) buckets = {0};
    vec_each(bucket, &sums->buckets)
        vec_push(&buckets, *bucket);
    return trend_quantile(buckets.items, buckets.count, quantile);
}

static const char *format_summary(struct arena *arena, const struct request_row *row) {
    const struct {
        const char *before, *after;
        struct value value;
        enum value_kind type;
    } parts[] = {
        {", ", "", value_number(row->rate, ""), TYPE_RATE},
        {", ", " each", value_number(row->latency, ""), TYPE_SECONDS},
        {", ", " in flight", value_number(isnan(row->rate) ? row->in_flight : NAN, ""), TYPE_NUMBER},
        {", from ", "", value_text(row->client, ""), TYPE_TEXT},
    };
    AUTO_BUFFER text = {0};
    buffer_add_text(&text, row->request);
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        if (parts[i].value.missing)
            continue;
        buffer_add_text(&text, parts[i].before);
        value_format(&text, &parts[i].value, parts[i].type);
        buffer_add_text(&text, parts[i].after);
    }
    return arena_copy(arena, buffer_bytes(&text));
}

static int largest_first(const void *left, const void *right) {
    const struct request_row *a = left;
    const struct request_row *b = right;
    return a->share != b->share ? COMPARE(b->share, a->share) : strcmp(a->request, b->request);
}

/* A log that names clients says most. Metrics count every request, where another log may have only some. */
static void from_best_source(struct request_totals *tally) {
    static void (*const sources[])(struct request_totals *) = {from_log, from_metrics, from_log, from_records};
    for (size_t i = 0; i < COUNT_OF(sources) && tally->rows.count == 0; i++) {
        AUTO(interner) requests = interner_new();
        tally->requests = requests;
        sources[i](tally);
        tally->requests = NULL;
        bool names_clients = false;
        vec_each(sums, &tally->rows)
            names_clients |= sums->clients.count > 0;
        if (i == 0 && !names_clients)
            clear(tally);
    }
}

static struct rows make_requests(struct facts *facts) {
    struct request_totals tally = {.facts = facts};
    from_best_source(&tally);
    double all_time = 0;
    double all_rates = 0;
    vec_each(sums, &tally.rows) {
        all_time += sums->row.in_flight;
        all_rates += sums->row.rate;
    }
    AUTO_VEC(struct request_row) rows = {0};
    vec_each(sums, &tally.rows) {
        struct request_row *row = &sums->row;
        row->clients = top_clients(facts->arena, sums);
        row->client = row->clients.count ? row->clients.items[0] : NULL;
        row->p50 = quantile_of(sums, 0.5);
        row->p99 = quantile_of(sums, 0.99);
        row->error_share = sums->status_rate > 0 ? sums->error_rate / sums->status_rate : NAN;
        row->share = all_time > 0 ? row->in_flight / all_time : row->rate / all_rates;
        row->rate = row->rate > 0 ? row->rate : NAN;
        row->in_flight = all_time > 0 ? row->in_flight : NAN;
        row->latency = row->in_flight / row->rate;
        row->summary = format_summary(facts->arena, row);
        vec_push(&rows, *row);
    }
    clear(&tally);
    vec_free(&tally.rows);
    vec_sort(&rows, largest_first);
    return rows.count ? FACTS_ROWS(facts, &rows) : facts_missing(facts, "nothing in the bundle names requests");
}

static const struct schema_column columns[] = {
    COLUMN(request_row, request, TYPE_TEXT, "the method and the URL's pattern"),
    COLUMN(request_row, client, TYPE_TEXT, "the host that sends most of them"),
    COLUMN(request_row, rate, TYPE_RATE, "how often they end"),
    COLUMN(request_row, latency, TYPE_SECONDS, "how long one takes on average"),
    COLUMN(request_row, p50, TYPE_SECONDS, "the median of that, from a histogram or a log"),
    COLUMN(request_row, p99, TYPE_SECONDS, "its 99th percentile"),
    COLUMN(request_row, error_share, TYPE_SHARE, "the share that fail, where their metric has a status label"),
    COLUMN(request_row, clients, TYPE_STACK, "the three hosts that send most of them"),
    COLUMN(request_row, in_flight, TYPE_NUMBER, "how many are being served at a time, on average"),
    COLUMN(request_row, share, TYPE_SHARE, "their share of all time spent on requests, or else of their number"),
    COLUMN(request_row, summary, TYPE_TEXT, "all of that in one phrase"),
    COLUMN(request_row, file, TYPE_TEXT, "the file that shows them"),
    {0},
};

const struct fact_table requests_table = {{"requests",
                                           "what clients ask for, from logs, metrics or lists of requests in flight",
                                           sizeof(struct request_row), columns},
                                          make_requests,
                                          false};
