#include "sources/http/memstats.h"

#include <math.h>

#include "sources/http/go_cost.h"
#include "store/manifest_json.h"

enum {
    TAIL_BYTES = 16 << 10,
    SMALL_TEXT_BYTES = 2 << 20, /* a larger reply is requested only if the profile may be stale */
    MAX_TEXT_BYTES = 32 << 20,
};

/* A profile counts as fresh if it is no older than a tenth of the run. */
static int64_t max_age(const struct run_context *ctx) {
    return ctx->options->duration / 10;
}

static void add_number(cJSON *record, const char *key, double number) {
    if (isfinite(number))
        cJSON_AddNumberToObject(record, key, number);
}

static void add_age(cJSON *record, const char *key, const struct memstats *memstats, int64_t time) {
    if (time && time <= memstats->profile_time)
        cJSON_AddItemToObject(record, key, manifest_json_seconds(memstats->profile_time - time));
}

/* Writes memstats.json, which docs/bundle-format.md describes. */
static void store(const struct memstats *memstats, const struct go_stats *stats, struct gc_times times) {
    struct target *target = memstats->target;
    AUTO(cJSON) record = cJSON_CreateObject();
    add_age(record, "profile_age_s", memstats, memstats->as_of);
    if (memstats->as_of)
        cJSON_AddBoolToObject(record, "profile_stale",
                              memstats->profile_time - memstats->as_of > max_age(target->context));
    add_age(record, "last_gc_age_s", memstats, times.last);
    add_age(record, "first_gc_age_s", memstats, times.first);
    add_number(record, "heap_alloc_bytes", stats->values[GO_HEAP_ALLOC]);
    add_number(record, "total_alloc_bytes", stats->values[GO_TOTAL_ALLOC]);
    add_number(record, "held_bytes", stats->values[GO_SYS] - stats->values[GO_HEAP_RELEASED]);
    add_number(record, "gc_count", stats->values[GO_GC_COUNT]);
    add_number(record, "own_gc_count", go_budget_forced_gcs(target));
    add_number(record, "own_alloc_bytes", round(go_budget_allocated(target)));
    AUTO_FREE char *file = target_snapshot_file(target, memstats->snapshot, "memstats.json");
    target_store_json(target, CAPTURE_HEAP, file, "record", record);
}

static void store_without_stats(struct memstats *memstats) {
    struct go_stats none = go_stats_none();
    store(memstats, &none, (struct gc_times){0});
}

static int64_t find_as_of(const struct memstats *memstats, const struct go_stats *stats, struct gc_times times) {
    double new_gcs = stats->values[GO_GC_COUNT] - memstats->previous_gcs;
    double new_forced_gcs = stats->values[GO_FORCED_GC_COUNT] - memstats->previous_forced_gcs;
    bool all_were_forced = new_gcs > 0 && new_gcs == new_forced_gcs;
    if (all_were_forced)
        return times.last;
    if (times.previous)
        return times.previous;
    /* Until it has published a profile, Go answers with everything that it has counted so far. */
    return memstats->profile_time;
}

static void update_allocation_rate(struct memstats *memstats, const struct go_stats *stats) {
    double allocated = stats->values[GO_TOTAL_ALLOC] - go_budget_allocated(memstats->target);
    if (!memstats->first_read_at) {
        memstats->first_read_at = loop_now();
        memstats->first_allocated = allocated;
        return;
    }
    double seconds = timestamp_seconds(loop_now() - memstats->first_read_at);
    memstats->allocation_rate = (allocated - memstats->first_allocated) / seconds;
}

/* For a reply that had no MemStats: whether later ones are unlikely to have them. */
static bool should_disable(struct memstats *memstats, const struct http_reply *reply) {
    enum http_result result = http_result_classify(reply, &memstats->target->service->profiles);
    bool ignores_debug = result == HTTP_RESULT_OK && reply->framing != FRAMING_CLOSE;
    if (ignores_debug || memstats->received > MAX_TEXT_BYTES)
        return true;
    return http_result_count_denial(&memstats->denials, result);
}

static void on_reply(void *state, const struct http_reply *reply) {
    struct memstats *memstats = state;
    struct target *target = memstats->target;
    AUTO_BUFFER tail = memstats->tail;
    memstats->tail = (struct buffer){0};
    AUTO(stream) content = stream_from_bytes(buffer_bytes(&tail));
    struct go_stats stats = go_stats_read(content);
    if (isnan(stats.values[GO_FORCED_GC_COUNT])) {
        memstats->disabled = should_disable(memstats, reply);
        store_without_stats(memstats);
        return;
    }
    go_budget_update(target, &stats);
    update_allocation_rate(memstats, &stats);
    struct gc_times times = go_stats_gc_times(buffer_bytes(&tail), memstats->profile_time);
    if (!memstats->as_of)
        memstats->as_of = find_as_of(memstats, &stats, times);
    if (!memstats->is_forced) {
        int64_t cycle = MAX(times.last - times.previous, memstats->profile_time - times.last);
        memstats->collects_often = times.previous && cycle <= max_age(target->context) / 2;
    }
    memstats->previous_gcs = stats.values[GO_GC_COUNT];
    memstats->previous_forced_gcs = stats.values[GO_FORCED_GC_COUNT];
    store(memstats, &stats, times);
}

static bool on_chunk(void *state, struct bytes chunk) {
    struct memstats *memstats = state;
    struct buffer *tail = &memstats->tail;
    buffer_add(tail, chunk);
    if (tail->length > 2 * TAIL_BYTES) {
        memmove(tail->data, tail->data + tail->length - TAIL_BYTES, TAIL_BYTES);
        buffer_set_length(tail, TAIL_BYTES);
    }
    memstats->received += chunk.length;
    return memstats->received <= MAX_TEXT_BYTES;
}

/* The MemStats come after the whole profile as text, which is large for a service that allocates in many places. */
static bool admit(const struct memstats *memstats, const struct fetch *heap) {
    struct target *target = memstats->target;
    double text = go_cost_heap_text((double)heap->summary.frames, heap->summary.mean_string_length);
    bool may_be_stale = !memstats->collects_often && !memstats->is_forced && target->context->phase != RUN_WAITING;
    double max_text = may_be_stale ? MAX_TEXT_BYTES : SMALL_TEXT_BYTES;
    if (memstats->disabled || target->context->interrupted || text > max_text)
        return false;
    struct request_cost cost = {.fixed = 3 * text};
    if (!go_budget_allows(target, cost, PRIORITY_TREND, NULL))
        return false;
    go_budget_spend(target, cost);
    return true;
}

void memstats_read(struct memstats *memstats, const struct fetch *heap, bool is_forced) {
    struct target *target = memstats->target;
    memstats_stop(memstats);
    memstats->snapshot = heap->snapshot;
    memstats->profile_time = heap->summary.time;
    memstats->is_forced = is_forced;
    if (is_forced)
        memstats->as_of = memstats->profile_time;
    else if (heap->summary.grand_total != memstats->previous_total)
        memstats->as_of = 0; /* a new profile has been published, and must be dated */
    memstats->previous_total = heap->summary.grand_total;
    if (!admit(memstats, heap)) {
        store_without_stats(memstats);
        return;
    }
    memstats->received = 0;
    AUTO_FREE char *path = xasprintf("%sheap?debug=1", target->service->profiles.path);
    struct http_request request = {
        .access = &target->access,
        .path = path,
        .timeout = FETCH_TIMEOUT,
        .receive = on_chunk,
        .done = on_reply,
        .context = memstats,
    };
    http_client_get(target->context->client, request, &memstats->call);
}

void memstats_stop(struct memstats *memstats) {
    if (!memstats->call)
        return;
    http_client_cancel(&memstats->call);
    buffer_free(&memstats->tail);
    store_without_stats(memstats);
}
