/* The requests that the service spends its time on, from the best source in the bundle: logs, metrics or records. */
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

/* The running sums for one request's row. */
struct request_sums {
    struct request_row row;
    double seconds;
    double status_rate, error_rate;     /* of requests with a known status, and of failed ones */
    VEC(struct request_client) clients; /* a host may repeat */
    VEC(struct histogram_bucket) buckets;
};

struct request_totals {
    struct facts *facts;
    struct interner *requests;
    VEC(struct request_sums) rows;
};

/* Finds or adds the sums for a request. Returns NULL for one that the capture itself made. */
static struct request_sums *sums_for(struct request_totals *totals, const char *method, const char *url,
                                     const char *file) {
    struct regex *capture_urls = totals->facts->config->request_sources.capture_urls;
    if (!url || (capture_urls && regex_matches(capture_urls, bytes_of(url))))
        return NULL;
    AUTO_FREE char *request = method && *method ? xasprintf("%s %s", method, url) : xstrdup(url);
    struct request_sums *sums = vec_at(&totals->rows, interner_add(totals->requests, bytes_of(request)));
    if (!sums->row.request)
        sums->row = (struct request_row){.request = arena_copy(totals->facts->arena, bytes_of(request)), .file = file};
    return sums;
}

static void clear(struct request_totals *totals) {
    vec_each(sums, &totals->rows) {
        vec_free(&sums->clients);
        vec_free(&sums->buckets);
    }
    totals->rows.count = 0;
}

static void add_latencies(struct request_sums *sums, const struct latency_histogram *histogram) {
    if (sums->buckets.count == 0)
        for (size_t i = 0; i < LATENCY_BUCKETS; i++)
            vec_push(&sums->buckets, (struct histogram_bucket){.bound = latency_histogram_bound(i)});
    double cumulative = 0;
    for (size_t i = 0; i < LATENCY_BUCKETS; i++) {
        cumulative += histogram->counts[i];
        sums->buckets.items[i].count += cumulative;
    }
}

static void from_log(struct request_totals *totals) {
    const struct log *log = &totals->facts->evidence->log;
    double covered = fmax(1, timestamp_seconds(log->last) - timestamp_seconds(log->first));
    vec_each(request, &log->requests) {
        struct request_sums *sums = sums_for(totals, request->method, request->pattern, request->file);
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

static const char *optional_text(const cJSON *item, const char *path) {
    return path ? json_text(item, path) : NULL;
}

static void add_in_flight(struct request_totals *totals, const struct request_record *source,
                          const struct record *record) {
    const cJSON *item = NULL;
    const cJSON *list = json_at(record->document, source->list);
    cJSON_ArrayForEach(item, list) {
        const char *url = json_text(item, source->url);
        if (!url)
            continue;
        AUTO_BUFFER pattern = {0};
        log_pattern_add_url(&pattern, bytes_of(url));
        struct request_sums *sums =
            sums_for(totals, optional_text(item, source->method), buffer_text(&pattern), record->file);
        if (!sums)
            continue;
        sums->row.in_flight++;
        const char *client = optional_text(item, source->client);
        if (client) {
            const char *host = arena_copy(totals->facts->arena, log_pattern_host(bytes_of(client)));
            vec_push(&sums->clients, (struct request_client){host, 1});
        }
    }
}

static const struct request_record *source_of(const struct facts *facts, const struct record *record) {
    for (const struct request_record *source = facts->config->request_sources.records; source; source = source->next)
        if (records_match(facts, record, source->record) && json_at(record->document, source->list))
            return source;
    return NULL;
}

static void from_records(struct request_totals *totals) {
    double polls = 0;
    vec_each(record, &totals->facts->evidence->records) {
        const struct request_record *source = source_of(totals->facts, record);
        if (!source)
            continue;
        add_in_flight(totals, source, record);
        polls++;
    }
    vec_each(sums, &totals->rows)
        sums->row.in_flight /= polls;
}

static void add_request_name(struct buffer *name, const struct request_totals *totals,
                             const struct request_metric *source, const struct series *series) {
    for (size_t i = 0; i < yaml_count(source->labels); i++) {
        const char *part = pool_label_text(totals->facts->pool, series->labels, yaml_item(source->labels, i)->text);
        if (!part || !*part)
            continue;
        if (name->length)
            buffer_add_byte(name, ' ');
        buffer_add_text(name, part);
    }
}

static void add_status(const struct request_totals *totals, struct request_sums *sums, const struct series *series,
                       double rate) {
    const struct request_sources *sources = &totals->facts->config->request_sources;
    for (size_t i = 0; sources->failed_status && i < yaml_count(sources->status_labels); i++) {
        const char *key = yaml_item(sources->status_labels, i)->text;
        const char *status = pool_label_text(totals->facts->pool, series->labels, key);
        if (!status)
            continue;
        sums->status_rate += rate;
        if (regex_matches(sources->failed_status, bytes_of(status)))
            sums->error_rate += rate;
        return;
    }
}

static void add_series(struct request_totals *totals, const struct request_metric *source, bool is_time) {
    AUTO_FREE series_list matched = metrics_match(totals->facts, is_time ? source->seconds : source->count, NULL);
    vec_each(series, &matched) {
        AUTO_BUFFER name = {0};
        add_request_name(&name, totals, source, *series);
        double increase = 0;
        double covered = 0;
        if (!series_increase(*series, &increase, &covered) || !(increase > 0) || !isfinite(increase))
            continue;
        struct request_sums *sums = sums_for(totals, NULL, name.data, (*series)->file);
        if (!sums)
            continue;
        if (is_time) {
            sums->row.in_flight += increase / covered;
        } else {
            sums->row.count += increase;
            sums->row.rate += increase / covered;
            add_status(totals, sums, *series, increase / covered);
        }
    }
}

/* Adds the histogram NAME_bucket that belongs to NAME_sum. Only a request's first histogram is used, because two need
 * not have the same bounds. */
static void add_buckets(struct request_totals *totals, const struct request_metric *source) {
    struct bytes sum_name = bytes_of(source->seconds);
    if (!totals->rows.count || !bytes_ends_with(sum_name, "_sum"))
        return;
    AUTO_FREE char *bucket_name = xasprintf("%.*s_bucket", (int)(sum_name.length - strlen("_sum")), source->seconds);
    AUTO_FREE series_list matched = metrics_match(totals->facts, bucket_name, NULL);
    AUTO_FREE string_id *histogram_of = xcalloc(totals->rows.count, sizeof *histogram_of);
    vec_each(series, &matched) {
        AUTO_BUFFER name = {0};
        add_request_name(&name, totals, source, *series);
        uint32_t id = interner_find(totals->requests, bytes_of(buffer_text(&name)));
        const char *bound = pool_label_text(totals->facts->pool, (*series)->labels, "le");
        struct histogram_bucket bucket = {0};
        double covered = 0;
        if (id == INTERNER_NOT_FOUND || !bound)
            continue;
        if (!bytes_to_double(bytes_of(bound), &bucket.bound) || isnan(bucket.bound))
            continue;
        if (!series_increase(*series, &bucket.count, &covered))
            continue;
        if (!histogram_of[id])
            histogram_of[id] = (*series)->name;
        if (histogram_of[id] == (*series)->name)
            vec_push(&totals->rows.items[id].buckets, bucket);
    }
}

static void from_metrics(struct request_totals *totals) {
    for (const struct request_metric *source = totals->facts->config->request_sources.metrics;
         source && !totals->rows.count; source = source->next) {
        add_series(totals, source, true);
        add_series(totals, source, false);
        add_buckets(totals, source);
    }
}

static int busiest_first(const void *left, const void *right) {
    const struct request_client *a = left;
    const struct request_client *b = right;
    if (a->count != b->count)
        return COMPARE(b->count, a->count);
    return strcmp(a->host, b->host);
}

static struct texts top_clients(struct arena *arena, const struct request_sums *sums) {
    AUTO(interner) hosts = interner_new();
    AUTO_VEC(struct request_client) by_host = {0};
    vec_each(client, &sums->clients) {
        struct request_client *total = vec_at(&by_host, interner_add(hosts, bytes_of(client->host)));
        total->host = client->host;
        total->count += client->count;
    }
    vec_sort(&by_host, busiest_first);
    size_t count = MIN(by_host.count, MAX_CLIENTS);
    const char **top = arena_array(arena, const char *, count);
    for (size_t i = 0; i < count; i++)
        top[i] = by_host.items[i].host;
    return (struct texts){top, count};
}

/* trend_quantile merges buckets in place, so it gets a copy. */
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
    if (a->share != b->share)
        return COMPARE(b->share, a->share);
    return strcmp(a->request, b->request);
}

/* A log that names clients says most. Metrics count every request, where another log may have only some. */
static bool has_clients(const struct request_totals *totals) {
    vec_each(sums, &totals->rows)
        if (sums->clients.count)
            return true;
    return false;
}

/* Replaces the rows with those from one source. */
static void read_source(struct request_totals *totals, void (*read)(struct request_totals *totals)) {
    clear(totals);
    AUTO(interner) requests = interner_new();
    totals->requests = requests;
    read(totals);
    totals->requests = NULL;
}

/* A log that names clients says most. Otherwise metrics are better, as they count every request. */
static void from_best_source(struct request_totals *totals) {
    read_source(totals, from_log);
    if (!has_clients(totals))
        read_source(totals, from_metrics);
    if (totals->rows.count == 0)
        read_source(totals, from_log);
    if (totals->rows.count == 0)
        read_source(totals, from_records);
}

static struct request_row finish_row(struct arena *arena, const struct request_sums *sums, double total_in_flight,
                                     double total_rate) {
    struct request_row row = sums->row;
    row.clients = top_clients(arena, sums);
    if (row.clients.count)
        row.client = row.clients.items[0];
    row.p50 = quantile_of(sums, 0.5);
    row.p99 = quantile_of(sums, 0.99);
    row.error_share = sums->status_rate > 0 ? sums->error_rate / sums->status_rate : NAN;
    if (total_in_flight > 0) {
        row.share = row.in_flight / total_in_flight;
    } else {
        row.share = row.rate / total_rate;
        row.in_flight = NAN;
    }
    if (!(row.rate > 0))
        row.rate = NAN;
    row.latency = row.in_flight / row.rate; /* Little's law */
    row.summary = format_summary(arena, &row);
    return row;
}

static struct rows make_requests(struct facts *facts) {
    struct request_totals totals = {.facts = facts};
    from_best_source(&totals);
    double total_in_flight = 0;
    double total_rate = 0;
    vec_each(sums, &totals.rows) {
        total_in_flight += sums->row.in_flight;
        total_rate += sums->row.rate;
    }
    AUTO_VEC(struct request_row) rows = {0};
    vec_each(sums, &totals.rows)
        vec_push(&rows, finish_row(facts->arena, sums, total_in_flight, total_rate));
    clear(&totals);
    vec_free(&totals.rows);
    if (rows.count == 0)
        return facts_missing(facts, "nothing in the bundle names requests");
    vec_sort(&rows, largest_first);
    return FACTS_ROWS(facts, &rows);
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

const struct fact_table requests_table = {
    .schema = {"requests", "what clients ask for, from logs, metrics or lists of requests in flight",
               sizeof(struct request_row), columns},
    .make = make_requests,
};
