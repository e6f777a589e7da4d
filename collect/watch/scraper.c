#include "watch/scraper.h"

#include <math.h>

#include "connect/http_result.h"
#include "formats/metrics/metrics.h"
#include "sources/http/go_stats.h"

/* A reply costs both sides in proportion to its size. The polling slows down to stay within these rates. */
enum { MAX_TEXT_BYTES_PER_SECOND = 256 << 10, MAX_JSON_BYTES_PER_SECOND = 32 << 10 };
#define MAX_PAUSE MINUTE

enum { MAX_BODY_BYTES = 8 << 20, MAX_LINE_BYTES = 16 << 10 };

static bool is_wanted(const struct scraper *scraper, struct bytes line) {
    bytes_consume(&line, "# TYPE ");
    for (size_t i = 0; i < scraper->prefixes.count; i++)
        if (bytes_starts_with(line, scraper->prefixes.items[i]))
            return true;
    return false;
}

static void add_line(struct scraper *scraper, struct bytes line) {
    if (!is_wanted(scraper, line))
        return;
    buffer_add(&scraper->body, line);
    buffer_add_byte(&scraper->body, '\n');
}

static void filter_lines(struct scraper *scraper, struct bytes chunk) {
    struct buffer *partial = &scraper->line;
    while (chunk.length) {
        size_t available = chunk.length;
        struct bytes piece = bytes_cut(&chunk, '\n');
        bool ends_line = piece.length < available;
        if (ends_line && !partial->length) {
            add_line(scraper, piece);
            continue;
        }
        buffer_add(partial, bytes_prefix(piece, MAX_LINE_BYTES - partial->length));
        if (ends_line) {
            add_line(scraper, buffer_bytes(partial));
            buffer_set_length(partial, 0);
        }
    }
}

static bool on_chunk(void *context, struct bytes chunk) {
    struct scraper *scraper = context;
    scraper->received += chunk.length;
    if (scraper->kind == SCRAPER_PROMETHEUS)
        filter_lines(scraper, chunk);
    else
        buffer_add(&scraper->body, chunk);
    return scraper->body.length <= MAX_BODY_BYTES;
}

static void parse_index(struct bytes page, struct sink *sink) {
    struct point point = {.value = go_stats_index_goroutines(page)};
    if (!isnan(point.value))
        metrics_add_point(sink, (struct metric){.name = bytes_of("go_goroutines")}, point);
}

static const struct format *choose_format(enum scraper_kind kind, struct bytes body) {
    if (kind == SCRAPER_PROMETHEUS)
        return &prometheus_format;
    if (go_metrics_format.bid(body))
        return &go_metrics_format;
    return &expvar_format;
}

static void parse_body(struct scraper *scraper, enum http_framing framing, struct sink *sink) {
    /* Without a Content-Length, a last line with no newline may end in the middle of a number. */
    if (scraper->line.length && framing == FRAMING_LENGTH)
        add_line(scraper, buffer_bytes(&scraper->line));
    struct bytes body = buffer_bytes(&scraper->body);
    if (scraper->kind == SCRAPER_INDEX) {
        parse_index(body, sink);
        return;
    }
    AUTO(stream) in = stream_from_bytes(body);
    error_free(choose_format(scraper->kind, body)->read(in, sink)); /* the metrics before an error still count */
}

static int64_t next_poll_time(const struct scraper *scraper, const struct http_reply *reply) {
    int64_t max_rate = scraper->kind == SCRAPER_JSON ? MAX_JSON_BYTES_PER_SECOND : MAX_TEXT_BYTES_PER_SECOND;
    int64_t pause_for_size = (int64_t)scraper->received / max_rate * SECOND;
    int64_t by_size = scraper->requested_at + MIN(pause_for_size, MAX_PAUSE);
    int64_t by_server = loop_now() + MIN(reply->retry_after, MAX_PAUSE);
    return MAX(by_size, by_server);
}

static void on_reply(void *context, const struct http_reply *reply) {
    struct scraper *scraper = context;
    scraper->has_result = true;
    scraper->answered = reply->status != 0;
    scraper->refused = scraper->endpoint && http_result_classify(reply, scraper->endpoint) == HTTP_RESULT_REFUSED;
    scraper->paused_until = next_poll_time(scraper, reply);

    AUTO(pool) pool = pool_new();
    struct evidence evidence = {0};
    if (reply->result == CURLE_OK && reply->status / 100 == 2 && scraper->kind != SCRAPER_LIVENESS) {
        struct sink sink = {.pool = pool, .file = "", .evidence = &evidence, .skipped_shapes = SHAPE_RECORDS};
        parse_body(scraper, reply->framing, &sink);
    }
    buffer_free(&scraper->body);
    buffer_free(&scraper->line);
    scraper->done(scraper, pool, &evidence.series);
    evidence_free(&evidence);
}

void scraper_poll(struct scraper *scraper) {
    if (scraper->call || loop_now() < scraper->paused_until)
        return;
    const struct run_context *ctx = scraper->target->context;
    scraper->requested_at = loop_now();
    scraper->received = 0;
    struct http_request request = {
        .access = &scraper->target->access,
        .path = scraper->path,
        .timeout = run_context_timeout(ctx, RUN_GRACE),
        .receive = scraper->kind == SCRAPER_LIVENESS ? NULL : on_chunk,
        .done = on_reply,
        .context = scraper,
    };
    http_client_get(ctx->client, request, &scraper->call);
}

int64_t scraper_waited(const struct scraper *scraper) {
    if (!scraper->call || !http_client_sent_time(scraper->call))
        return 0;
    return loop_now() - http_client_sent_time(scraper->call);
}

void scraper_close(struct scraper *scraper) {
    http_client_cancel(&scraper->call);
    buffer_free(&scraper->body);
    buffer_free(&scraper->line);
}
