/* What a product says of itself: the `documents` of its service file, each as often as that says. */
#include <math.h>

#include "sources/http/fetch.h"
#include "sources/source.h"

/* go-metrics shows a finished window for the ten seconds that the next one lasts. */
#define WINDOW_POLL (4 * SECOND)
enum { RETRIES = 2, LARGEST_PARSED = 512 << 10, LONGEST_NAME = 100 };

struct service_document {
    struct fetch fetch;
    struct timer poll;
    char *window; /* the Timestamp of the last one that was stored */
};

struct service_documents {
    size_t count;
    struct service_document items[];
};

static bool applies(const struct target *target, const struct endpoint *endpoint) {
    return target_wants(target, endpoint->capture) && (endpoint->relayed || !target->origin.relayed) &&
           (endpoint->cadence != CADENCE_SINCE || target->context->options->since);
}

/* A watch that waits keeps only what lies in snapshots, since it must be able to drop the oldest. */
static enum cadence cadence_of(const struct fetch *fetch) {
    bool waits = fetch->target->context->phase == RUN_WAITING;
    return waits && fetch->endpoint->cadence == CADENCE_WINDOW ? CADENCE_SNAPSHOT : fetch->endpoint->cadence;
}

static char *path_for(const struct target *target, const struct endpoint *endpoint) {
    AUTO_FREE char *since = xasprintf("%llds", (long long)MAX(target->context->options->since / SECOND, 1));
    return service_fill_path(endpoint->path, "{since}", since);
}

static void documents_describe(const struct target *target, struct dry_run_plan *plan) {
    static const char *const when[] = {[CADENCE_ONCE] = "once",
                                       [CADENCE_SNAPSHOT] = "at each snapshot",
                                       [CADENCE_WINDOW] = "every 4s",
                                       [CADENCE_SINCE] = "once"};
    for (size_t i = 0; target->service && i < target->service->document_count; i++) {
        const struct endpoint *endpoint = &target->service->documents[i];
        AUTO_FREE char *path = path_for(target, endpoint);
        AUTO_FREE char *action = xasprintf("GET %s", path);
        AUTO_FREE char *file =
            xasprintf("%s%s", endpoint->cadence == CADENCE_SNAPSHOT ? "<snapshot>/" : "", endpoint->file);
        if (applies(target, endpoint))
            plan->add(plan, action, file, when[endpoint->cadence]);
    }
}

static bool learn(struct target *target, const char **known, const cJSON *document, const char *path) {
    const char *text = path && !**known ? json_text(document, path) : NULL;
    if (text)
        *known = arena_copy(target->context->arena, bytes_prefix(bytes_of(text), LONGEST_NAME));
    return text != NULL;
}

static void learn_identity(struct fetch *fetch) {
    struct target *target = fetch->target;
    const struct endpoint *endpoint = fetch->endpoint;
    if (fetch->has_succeeded || !(endpoint->version_at || endpoint->node_at))
        return;
    AUTO(stream) content = fetch_read(fetch);
    struct bytes text = {0};
    AUTO(error) err = content ? stream_read_all(content, LARGEST_PARSED, &text) : NULL;
    AUTO(cJSON) document = !err && text.length ? cJSON_ParseWithLength(text.data, text.length) : NULL;
    bool has_version = learn(target, &target->version, document, endpoint->version_at);
    if (learn(target, &target->node, document, endpoint->node_at) || has_version)
        target_update_manifest(target);
}

/* The key may stand anywhere, in a document of any size. NULL where there is none. */
static char *find_window(struct fetch *fetch) {
    enum { STEP = 32 << 10, OVERLAP = 128 };
    AUTO(stream) content = fetch_read(fetch);
    AUTO(regex) key = regex_must_compile("\"Timestamp\"\\s{0,8}:\\s{0,8}\"([^\"]{1,64})\"");
    for (struct bytes ahead; content && (ahead = stream_peek(content, STEP)).length;) {
        if (regex_matches(key, ahead))
            return bytes_dup(regex_group(key, 1));
        stream_skip(content, ahead.length < STEP ? ahead.length : ahead.length - OVERLAP);
    }
    return NULL;
}

/* A service that has just started shows a window that is still filling, so the later sight of one is the better. */
static void store_window(struct service_document *document) {
    struct fetch *fetch = &document->fetch;
    AUTO_FREE char *window = find_window(fetch);
    bool repeated = window && document->window && strcmp(window, document->window) == 0;
    fetch->has_succeeded = true;
    free(TAKE(document->window));
    if (target_check(fetch->target, fetch->capture, fetch->file_name, spool_append(TAKE(fetch->file), repeated)))
        document->window = TAKE(window);
}

static void read_go_stats(struct fetch *fetch) {
    AUTO(stream) content = fetch->capture == CAPTURE_METRICS ? fetch_read(fetch) : NULL;
    if (!content)
        return;
    struct go_stats stats = go_stats_read(content);
    /* go-metrics is up to 20s old, so the pprof index has the better count. */
    if (go_budget_of(fetch->target)->has_index)
        stats.values[GO_GOROUTINES] = NAN;
    go_budget_update(fetch->target, &stats);
}

static void on_fetched(struct fetch *fetch) {
    read_go_stats(fetch);
    if (fetch->result == HTTP_RESULT_OK && cadence_of(fetch) == CADENCE_WINDOW) {
        store_window(fetch->owner);
        return;
    }
    learn_identity(fetch);
    fetch_finish(fetch);
}

static void fetch_unless_busy(struct fetch *fetch) {
    if (!fetch->disabled && !fetch_busy(fetch))
        fetch_start(fetch, fetch->path, fetch->name, 0);
}

static void on_poll_due(void *state) {
    struct service_document *document = state;
    const struct run_context *ctx = document->fetch.target->context;
    if (ctx->phase != RUN_COLLECTING)
        return;
    fetch_unless_busy(&document->fetch);
    loop_arm(ctx->loop, &document->poll, loop_now() + WINDOW_POLL);
}

static void open_document(struct service_document *document, struct target *target, const struct endpoint *endpoint) {
    AUTO_FREE char *path = path_for(target, endpoint);
    document->poll = (struct timer){.fire = on_poll_due, .context = document};
    document->fetch = (struct fetch){
        .target = target,
        .endpoint = endpoint,
        .capture = endpoint->capture,
        .body = body_of_file(endpoint->file),
        .kind = endpoint->capture == CAPTURE_METRICS ? "metrics"
                : endpoint->capture == CAPTURE_LOGS  ? "log"
                                                     : "record",
        .path = arena_copy(target->context->arena, bytes_of(path)),
        .name = endpoint->file,
        .optional = endpoint->optional,
        .retries = RETRIES,
        .done = on_fetched,
        .owner = document,
    };
    if (cadence_of(&document->fetch) == CADENCE_WINDOW)
        on_poll_due(document);
}

static void *documents_open(struct target *target) {
    const struct service *service = target->service;
    if (!service)
        return NULL;
    if (target->origin.relayed && target_wants(target, CAPTURE_METRICS))
        target_absent(target, CAPTURE_METRICS, NULL,
                      "another agent passes on only its profiles and its log; --port reaches it directly");
    struct service_documents *documents =
        xcalloc(1, sizeof *documents + service->document_count * sizeof *documents->items);
    for (size_t i = 0; i < service->document_count; i++)
        if (applies(target, &service->documents[i]))
            open_document(&documents->items[documents->count++], target, &service->documents[i]);
    return documents;
}

static void documents_snapshot(void *state, size_t snapshot) {
    struct service_documents *documents = state;
    for (size_t i = 0; i < documents->count; i++) {
        struct fetch *fetch = &documents->items[i].fetch;
        enum cadence cadence = cadence_of(fetch);
        bool is_last = snapshot + 1 == fetch->target->context->schedule.count;
        if (cadence == CADENCE_SNAPSHOT)
            fetch_snapshot(fetch, snapshot);
        else if (cadence == CADENCE_WINDOW ? is_last : !fetch->has_succeeded)
            fetch_unless_busy(fetch);
    }
}

static bool documents_busy(const void *state) {
    const struct service_documents *documents = state;
    for (size_t i = 0; i < documents->count; i++)
        if (fetch_busy(&documents->items[i].fetch))
            return true;
    return false;
}

static void documents_close(void *state) {
    struct service_documents *documents = state;
    for (size_t i = 0; i < documents->count; i++) {
        struct service_document *document = &documents->items[i];
        loop_disarm(document->fetch.target->context->loop, &document->poll);
        fetch_close(&document->fetch);
        free(document->window);
    }
    free(documents);
}

const struct source service_documents_source = {.describe = documents_describe,
                                                .open = documents_open,
                                                .snapshot = documents_snapshot,
                                                .busy = documents_busy,
                                                .close = documents_close,
                                                .runs_while_waiting = true};
