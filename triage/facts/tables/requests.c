/* The requests that the service spends its time on, from the best source that the bundle has. */
#include <math.h>

#include "base/interner.h"
#include "base/timestamp.h"
#include "facts/metrics.h"
#include "facts/records.h"
#include "facts/tables/tables.h"
#include "model/log_pattern.h"

struct request_row {
    const char *request, *client, *summary, *file;
    double rate, latency, in_flight, share;
    double count, seconds, client_count;
};

struct tally {
    struct facts *facts;
    struct interner *requests;
    VEC(struct request_row) rows;
};

/* NULL for a request that the capture itself made. */
static struct request_row *row_for(struct tally *tally, const char *method, const char *url, const char *file) {
    struct regex *own = tally->facts->glossary->own_requests;
    if (!url || (own && regex_matches(own, bytes_of(url))))
        return NULL;
    AUTO_FREE char *request = xasprintf("%s%s%s", method ? method : "", method && *method ? " " : "", url);
    struct request_row *row = vec_at(&tally->rows, interner_add(tally->requests, bytes_of(request)));
    if (!row->request)
        *row = (struct request_row){.request = arena_copy(tally->facts->arena, bytes_of(request)), .file = file};
    return row;
}

static void from_log(struct tally *tally) {
    const struct log *log = &tally->facts->evidence->log;
    double covered = fmax(1, timestamp_seconds(log->last) - timestamp_seconds(log->first));
    vec_each(request, &log->requests) {
        struct request_row *row = row_for(tally, request->method, request->pattern, request->file);
        if (!row)
            continue;
        row->rate = (row->count += (double)request->count) / covered;
        row->in_flight = (row->seconds += timestamp_seconds(request->latency)) / covered;
        if (*request->client && (double)request->count > row->client_count) {
            row->client = request->client;
            row->client_count = (double)request->count;
        }
    }
}

static void add_in_flight(struct tally *tally, const struct request_record *shape, const struct record *record) {
    const cJSON *list = json_at(record->document, shape->list);
    for (const cJSON *item = list ? list->child : NULL; item; item = item->next) {
        const char *url = json_text(item, shape->url);
        const char *client = shape->client ? json_text(item, shape->client) : NULL;
        AUTO_BUFFER pattern = {0};
        log_pattern_add_url(&pattern, bytes_of(url ? url : ""));
        struct request_row *row = url ? row_for(tally, shape->method ? json_text(item, shape->method) : NULL,
                                                buffer_text(&pattern), record->file)
                                      : NULL;
        if (!row)
            continue;
        row->in_flight++;
        if (client && !row->client)
            row->client = arena_copy(tally->facts->arena, log_pattern_host(bytes_of(client)));
    }
}

static void from_records(struct tally *tally) {
    double polls = 0;
    vec_each(record, &tally->facts->evidence->records) {
        const struct request_record *shape = tally->facts->glossary->request_records;
        while (shape && !(records_is(tally->facts, record, shape->record) && json_at(record->document, shape->list)))
            shape = shape->next;
        if (shape)
            add_in_flight(tally, shape, record);
        polls += shape != NULL;
    }
    vec_each(row, &tally->rows)
        row->in_flight /= polls;
}

static void add_series(struct tally *tally, const struct request_metric *shape, bool is_time) {
    AUTO_FREE series_list matched = metrics_match(tally->facts, is_time ? shape->seconds : shape->count, NULL);
    vec_each(series, &matched) {
        AUTO_BUFFER name = {0};
        for (size_t i = 0; i < document_count(shape->labels); i++) {
            const char *part =
                pool_label_text(tally->facts->pool, (*series)->labels, document_item(shape->labels, i)->text);
            if (part && *part)
                buffer_printf(&name, "%s%s", name.length ? " " : "", part);
        }
        double increase = 0;
        double covered = 0;
        bool moved = series_increase(*series, &increase, &covered) && increase > 0 && isfinite(increase);
        struct request_row *row = moved ? row_for(tally, NULL, name.data, (*series)->file) : NULL;
        if (row)
            *(is_time ? &row->in_flight : &row->rate) += increase / covered;
    }
}

static void from_metrics(struct tally *tally) {
    for (const struct request_metric *shape = tally->facts->glossary->request_metrics; shape && !tally->rows.count;
         shape = shape->next) {
        add_series(tally, shape, true);
        add_series(tally, shape, false);
    }
}

static const char *summarise(struct arena *arena, const struct request_row *row) {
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
static void from_best_source(struct tally *tally) {
    static void (*const sources[])(struct tally *) = {from_log, from_metrics, from_log, from_records};
    for (size_t i = 0; i < COUNT_OF(sources) && tally->rows.count == 0; i++) {
        AUTO(interner) requests = interner_new();
        tally->requests = requests;
        sources[i](tally);
        tally->requests = NULL;
        bool names_clients = false;
        vec_each(row, &tally->rows)
            names_clients |= row->client != NULL;
        tally->rows.count = i == 0 && !names_clients ? 0 : tally->rows.count;
    }
}

static struct rows make_requests(struct facts *facts) {
    struct tally tally = {.facts = facts};
    from_best_source(&tally);
    double all_time = 0;
    double all_rates = 0;
    vec_each(row, &tally.rows) {
        all_time += row->in_flight;
        all_rates += row->rate;
    }
    vec_each(row, &tally.rows) {
        row->share = all_time > 0 ? row->in_flight / all_time : row->rate / all_rates;
        row->rate = row->rate > 0 ? row->rate : NAN;
        row->in_flight = all_time > 0 ? row->in_flight : NAN;
        row->latency = row->in_flight / row->rate;
        row->summary = summarise(facts->arena, row);
    }
    vec_sort(&tally.rows, largest_first);
    struct rows rows = tally.rows.count ? FACTS_ROWS(facts, &tally.rows)
                                        : facts_missing(facts, "nothing in the bundle names requests");
    vec_free(&tally.rows);
    return rows;
}

static const struct schema_column columns[] = {
    COLUMN(request_row, request, TYPE_TEXT, "the method and the URL's pattern"),
    COLUMN(request_row, client, TYPE_TEXT, "the host that sends most of them"),
    COLUMN(request_row, rate, TYPE_RATE, "how often they end"),
    COLUMN(request_row, latency, TYPE_SECONDS, "how long one takes on average"),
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
