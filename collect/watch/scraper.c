#include "watch/scraper.h"

#include <math.h>

#include "formats/metrics/metrics.h"
#include "sources/http/fetch.h"

/* Making and reading an answer costs both sides by its size. Past these, it is not asked for at every check. */
enum { TEXT_BYTES_A_SECOND = 256 << 10, JSON_BYTES_A_SECOND = 32 << 10 };
enum { MAX_KEPT_BYTES = 8 << 20, LONGEST_LINE = 16 << 10 };

static bool matters(const struct scraper *feed, struct bytes line) {
    bytes_consume(&line, "# TYPE ");
    for (size_t i = 0; i < feed->prefixes.count; i++)
        if (bytes_starts_with(line, feed->prefixes.items[i]))
            return true;
    return false;
}

static void keep_line(struct scraper *feed, struct bytes line) {
    if (!matters(feed, line))
        return;
    buffer_add(&feed->kept, line);
    buffer_add_byte(&feed->kept, '\n');
}

static void sift(struct scraper *feed, struct bytes chunk) {
    while (chunk.length) {
        size_t before = chunk.length;
        struct bytes piece = bytes_cut(&chunk, '\n');
        bool is_whole = piece.length < before;
        if (feed->line.length || !is_whole)
            buffer_add(&feed->line, bytes_prefix(piece, LONGEST_LINE - feed->line.length));
        if (is_whole)
            keep_line(feed, feed->line.length ? buffer_bytes(&feed->line) : piece);
        if (is_whole && feed->line.length)
            buffer_set_length(&feed->line, 0);
    }
}

static bool on_chunk(void *context, struct bytes chunk) {
    struct scraper *feed = context;
    feed->received += chunk.length;
    if (feed->kind == SCRAPER_PROMETHEUS)
        sift(feed, chunk);
    else
        buffer_add(&feed->kept, chunk);
    return feed->kept.length <= MAX_KEPT_BYTES;
}

static void read_index(struct bytes page, struct sink *sink) {
    struct point point = {.value = go_stats_index_goroutines(page)};
    if (!isnan(point.value))
        metrics_add_point(sink, (struct metric){.name = bytes_of("go_goroutines")}, point);
}

/* What stands before a damaged part still counts. */
static void read_answer(struct scraper *feed, struct sink *sink) {
    if (feed->line.length)
        keep_line(feed, buffer_bytes(&feed->line));
    struct bytes text = buffer_bytes(&feed->kept);
    if (feed->kind == SCRAPER_INDEX) {
        read_index(text, sink);
        return;
    }
    const struct format *format = feed->kind == SCRAPER_PROMETHEUS ? &prometheus_format
                                  : go_metrics_format.bid(text)    ? &go_metrics_format
                                                                   : &expvar_format;
    AUTO(stream) in = stream_from_bytes(text);
    error_free(format->read(in, sink));
}

static void on_reply(void *context, const struct http_reply *reply) {
    struct scraper *feed = context;
    feed->tried = true;
    feed->answered = reply->status != 0;
    feed->refused = feed->endpoint && http_result_classify(reply, feed->endpoint) == HTTP_RESULT_REFUSED;
    int64_t cost = (int64_t)feed->received / (feed->kind == SCRAPER_JSON ? JSON_BYTES_A_SECOND : TEXT_BYTES_A_SECOND);
    feed->rests_until = MAX(feed->asked + MIN(cost * SECOND, MINUTE), loop_now() + MIN(reply->retry_after, MINUTE));

    AUTO(pool) pool = pool_new();
    struct evidence evidence = {0};
    /* Half a number would be taken for a reading. */
    if (reply->framing != FRAMING_LENGTH)
        buffer_free(&feed->line);
    if (reply->result == CURLE_OK && reply->status / 100 == 2 && feed->kind != SCRAPER_LIVENESS)
        read_answer(feed,
                    &(struct sink){.pool = pool, .file = "", .evidence = &evidence, .skipped_shapes = SHAPE_RECORDS});
    buffer_free(&feed->kept);
    buffer_free(&feed->line);
    feed->done(feed, pool, &evidence.series);
    evidence_free(&evidence);
}

void scraper_poll(struct scraper *feed) {
    if (feed->call || loop_now() < feed->rests_until)
        return;
    feed->asked = loop_now();
    feed->received = 0;
    struct http_request request = {.access = &feed->target->access,
                                   .path = feed->path,
                                   .timeout = run_context_timeout(feed->target->context, RUN_GRACE),
                                   .receive = feed->kind == SCRAPER_LIVENESS ? NULL : on_chunk,
                                   .done = on_reply,
                                   .context = feed};
    http_client_get(feed->target->context->client, request, &feed->call);
}

int64_t scraper_waited(const struct scraper *feed) {
    return feed->call && http_client_sent_time(feed->call) ? loop_now() - http_client_sent_time(feed->call) : 0;
}

void scraper_close(struct scraper *feed) {
    http_client_cancel(&feed->call);
    buffer_free(&feed->kept);
    buffer_free(&feed->line);
}
