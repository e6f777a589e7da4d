/* The `documents` in a product's YAML file, such as its metrics and its configuration, each as often as that says. */
#include "sources/http/fetch.h"

/* go-metrics serves a finished window for the ten seconds that the next one lasts. */
#define WINDOW_POLL_PERIOD (4 * SECOND)

enum { MAX_PARSED_BYTES = 512 << 10, MAX_IDENTITY_BYTES = 100 };

struct service_document {
    struct fetch fetch;
    struct timer poll_timer;
    char *last_window; /* the Timestamp of the go-metrics window that was stored last, or NULL */
};

struct service_documents {
    size_t count;
    struct service_document items[];
};

static bool applies(const struct target *target, const struct endpoint *endpoint) {
    if (target->origin.relayed && !endpoint->relayed)
        return false;
    if (endpoint->cadence == CADENCE_SINCE && !target->context->options->since)
        return false;
    return target_wants(target, endpoint->capture);
}

/* A waiting watch stores everything in snapshot folders, so that it can remove the oldest. */
static enum cadence current_cadence(const struct fetch *fetch) {
    if (fetch->endpoint->cadence == CADENCE_WINDOW && fetch->target->context->phase == RUN_WAITING)
        return CADENCE_SNAPSHOT;
    return fetch->endpoint->cadence;
}

static char *request_path(const struct target *target, const struct endpoint *endpoint) {
    AUTO_FREE char *since = xasprintf("%llds", (long long)MAX(target->context->options->since / SECOND, 1));
    return service_fill_path(endpoint->path, "{since}", since);
}

static void documents_describe(const struct target *target, struct dry_run_plan *plan) {
    static const char *const when[] = {
        [CADENCE_ONCE] = "once",
        [CADENCE_SNAPSHOT] = "at each snapshot",
        [CADENCE_WINDOW] = "every 4s",
        [CADENCE_SINCE] = "once",
    };
    if (!target->service)
        return;
    for (size_t i = 0; i < target->service->document_count; i++) {
        const struct endpoint *endpoint = &target->service->documents[i];
        if (!applies(target, endpoint))
            continue;
        AUTO_FREE char *path = request_path(target, endpoint);
        AUTO_FREE char *action = xasprintf("GET %s", path);
        const char *folder = endpoint->cadence == CADENCE_SNAPSHOT ? "<snapshot>/" : "";
        AUTO_FREE char *file = xasprintf("%s%s", folder, endpoint->file);
        plan->add(plan, action, file, when[endpoint->cadence]);
    }
}

/* Returns NULL if the reply is too large, or is not JSON. */
static cJSON *parse_reply(struct fetch *fetch) {
    AUTO(stream) content = fetch_read(fetch);
    if (!content)
        return NULL;
    struct bytes text = {0};
    AUTO(error) err = stream_read_all(content, MAX_PARSED_BYTES, &text);
    if (err || !text.length)
        return NULL;
    return cJSON_ParseWithLength(text.data, text.length);
}

/* If `*field` is still empty, sets it to the string at `path`, which may be NULL. Returns whether it did. */
static bool fill_field(struct arena *arena, const char **field, const cJSON *json, const char *path) {
    if (!path || **field)
        return false;
    const char *text = json_text(json, path);
    if (!text)
        return false;
    *field = arena_copy(arena, bytes_prefix(bytes_of(text), MAX_IDENTITY_BYTES));
    return true;
}

/* Takes the target's version and node name from the first reply of a document that has them. */
static void read_identity(struct fetch *fetch) {
    struct target *target = fetch->target;
    const struct endpoint *endpoint = fetch->endpoint;
    if (fetch->has_succeeded || (!endpoint->version_at && !endpoint->node_at))
        return;
    AUTO(cJSON) json = parse_reply(fetch);
    bool found_version = fill_field(target->context->arena, &target->version, json, endpoint->version_at);
    bool found_node = fill_field(target->context->arena, &target->node, json, endpoint->node_at);
    if (found_version || found_node)
        target_update_manifest(target);
}

/* Searches the whole reply, which can have any size. Returns NULL if it has no Timestamp. */
static char *find_window_timestamp(struct fetch *fetch) {
    enum { BLOCK_BYTES = 32 << 10, OVERLAP_BYTES = 128 };
    AUTO(stream) content = fetch_read(fetch);
    if (!content)
        return NULL;
    AUTO(regex) pattern = regex_must_compile("\"Timestamp\"\\s{0,8}:\\s{0,8}\"([^\"]{1,64})\"");
    while (true) {
        struct bytes block = stream_peek(content, BLOCK_BYTES);
        if (block.length && regex_matches(pattern, block))
            return bytes_dup(regex_group(pattern, 1));
        if (block.length < BLOCK_BYTES)
            return NULL;
        stream_skip(content, block.length - OVERLAP_BYTES);
    }
}

/* A service that has just started serves a window that is still filling, so a later copy replaces an earlier one. */
static void append_window(struct service_document *document) {
    struct fetch *fetch = &document->fetch;
    AUTO_FREE char *window = find_window_timestamp(fetch);
    bool is_repeated = window && document->last_window && strcmp(window, document->last_window) == 0;
    fetch->has_succeeded = true;
    free(TAKE(document->last_window));
    struct error *err = spool_append(TAKE(fetch->file), is_repeated);
    if (target_check(fetch->target, fetch->capture, fetch->file_name, err))
        document->last_window = TAKE(window);
}

static void update_budget(struct fetch *fetch) {
    AUTO(stream) content = fetch_read(fetch);
    if (content)
        go_budget_update_from_metrics(fetch->target, go_stats_read(content));
}

static void on_fetched(struct fetch *fetch) {
    if (fetch->capture == CAPTURE_METRICS)
        update_budget(fetch);
    if (fetch->result == HTTP_RESULT_OK && current_cadence(fetch) == CADENCE_WINDOW) {
        append_window(fetch->owner);
        return;
    }
    read_identity(fetch);
    fetch_finish(fetch);
}

static void start_unless_busy(struct fetch *fetch) {
    if (!fetch->disabled && !fetch_busy(fetch))
        fetch_start(fetch, fetch->path, fetch->name, 0);
}

static void poll_window(void *state) {
    struct service_document *document = state;
    const struct run_context *ctx = document->fetch.target->context;
    if (ctx->phase != RUN_COLLECTING)
        return;
    start_unless_busy(&document->fetch);
    loop_arm(ctx->loop, &document->poll_timer, loop_now() + WINDOW_POLL_PERIOD);
}

static const char *manifest_kind(enum capture capture) {
    switch (capture) {
    case CAPTURE_METRICS:
        return "metrics";
    case CAPTURE_LOGS:
        return "log";
    default:
        return "record";
    }
}

static void open_document(struct service_document *document, struct target *target, const struct endpoint *endpoint) {
    AUTO_FREE char *path = request_path(target, endpoint);
    document->poll_timer = (struct timer){.fire = poll_window, .context = document};
    document->fetch = (struct fetch){
        .target = target,
        .endpoint = endpoint,
        .capture = endpoint->capture,
        .body = body_of_file(endpoint->file),
        .kind = manifest_kind(endpoint->capture),
        .path = arena_copy(target->context->arena, bytes_of(path)),
        .name = endpoint->file,
        .optional = endpoint->optional,
        .retries = FETCH_DEFAULT_RETRIES,
        .done = on_fetched,
        .owner = document,
    };
    if (current_cadence(&document->fetch) == CADENCE_WINDOW)
        poll_window(document);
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
    for (size_t i = 0; i < service->document_count; i++) {
        if (!applies(target, &service->documents[i]))
            continue;
        open_document(&documents->items[documents->count], target, &service->documents[i]);
        documents->count++;
    }
    return documents;
}

static void snapshot_document(struct fetch *fetch, size_t snapshot) {
    switch (current_cadence(fetch)) {
    case CADENCE_SNAPSHOT:
        fetch_snapshot(fetch, snapshot);
        break;
    case CADENCE_WINDOW:
        if (schedule_is_last(&fetch->target->context->schedule, snapshot))
            start_unless_busy(fetch);
        break;
    default: /* it is fetched once, and tried at each snapshot until that works */
        if (!fetch->has_succeeded)
            start_unless_busy(fetch);
    }
}

static void documents_snapshot(void *state, size_t snapshot) {
    struct service_documents *documents = state;
    for (size_t i = 0; i < documents->count; i++)
        snapshot_document(&documents->items[i].fetch, snapshot);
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
        loop_disarm(document->fetch.target->context->loop, &document->poll_timer);
        fetch_close(&document->fetch);
        free(document->last_window);
    }
    free(documents);
}

const struct source service_documents_source = {
    .describe = documents_describe,
    .open = documents_open,
    .snapshot = documents_snapshot,
    .busy = documents_busy,
    .close = documents_close,
    .runs_while_waiting = true,
};
