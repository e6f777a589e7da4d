/* A pod's state and warning events from the API server, at the end of the run. The state shows a restart during the
 * run. The replies are parsed in memory and never spooled, because a pod's description contains its environment. */
#include "fleet/kube_pod.h"
#include "sources/http/fetch.h"
#include "sources/source.h"

#define STATE_FILE "pod-final.json"
#define EVENTS_FILE "pod-events.json"

enum { MAX_REPLY_BYTES = 4 << 20, MAX_EVENTS = 200 };

struct pod_request {
    struct target *target;
    const char *file;
    const char *needs; /* the permission */
    void (*store)(struct pod_request *request);
    struct http_call *call;
    struct buffer body;
};

struct pod_state {
    struct pod_request state, events;
};

static void store_state(struct pod_request *request) {
    AUTO(arena) arena = arena_new();
    AUTO_FREE kube_pod_list pods = {0};
    const char *next = NULL;
    const struct kube_pod_options choice = {.container = request->target->origin.pod->container};
    AUTO(error) err = kube_pod_read_page(arena, buffer_bytes(&request->body), &choice, &pods, &next);
    AUTO(cJSON) summary = NULL;
    if (pods.count)
        summary = cJSON_Parse(pods.items[0].summary);
    if (summary)
        target_store_json(request->target, CAPTURE_AGENT, request->file, "record", summary);
    else if (err)
        target_absent(request->target, CAPTURE_AGENT, request->file, "%s", error_message(err));
    else
        target_absent(request->target, CAPTURE_AGENT, request->file, "the pod has finished, or has been deleted");
}

static void store_events(struct pod_request *request) {
    AUTO(cJSON) list = cJSON_ParseWithLength(request->body.data, request->body.length);
    const cJSON *items = json_at(list, "items");
    if (!cJSON_IsArray(items)) {
        target_absent(request->target, CAPTURE_AGENT, request->file, "the answer is no list of events");
        return;
    }
    for (cJSON *item = items->child; item; item = item->next)
        cJSON_DeleteItemFromObjectCaseSensitive(json_at(item, "metadata"), "managedFields");
    target_store_json(request->target, CAPTURE_AGENT, request->file, "record", list);
}

static bool on_chunk(void *context, struct bytes chunk) {
    struct pod_request *request = context;
    buffer_add(&request->body, chunk);
    return request->body.length <= MAX_REPLY_BYTES;
}

/* The bundle is useful without either file, so an error makes it absent, and not failed. */
static void on_reply(void *context, const struct http_reply *reply) {
    struct pod_request *request = context;
    struct target *target = request->target;
    if (reply->result == CURLE_OK && reply->status == 200) {
        request->store(request);
    } else if (reply->status == 403) {
        target_absent(target, CAPTURE_AGENT, request->file, "refused (HTTP 403); it takes %s", request->needs);
    } else {
        AUTO_FREE char *reason = http_result_explain(reply, target->context->redactor);
        target_absent(target, CAPTURE_AGENT, request->file, "%s", reason);
    }
    buffer_free(&request->body);
}

/* It lists the pods with a field selector, which needs only the permission that found the pod. */
static char *state_path(const struct kube_pod *pod) {
    int folder = (int)bytes_find_last(bytes_of(pod->path), '/');
    return xasprintf("%.*s?fieldSelector=metadata.name%%3D%s", folder, pod->path, pod->name);
}

static char *events_path(const struct kube_pod *pod) {
    int namespace = (int)(strlen(pod->path) - strlen("/pods/") - strlen(pod->name));
    return xasprintf("%.*s/events?fieldSelector=involvedObject.name%%3D%s,type%%3DWarning&limit=%d", namespace,
                     pod->path, pod->name, MAX_EVENTS);
}

static bool applies(const struct target *target) {
    return target->origin.pod && target_wants(target, CAPTURE_AGENT);
}

static void pod_state_describe(const struct target *target, struct dry_run_plan *plan) {
    if (!applies(target))
        return;
    AUTO_FREE char *state = state_path(target->origin.pod);
    AUTO_FREE char *events = events_path(target->origin.pod);
    AUTO_FREE char *get_state = xasprintf("GET %s", state);
    AUTO_FREE char *get_events = xasprintf("GET %s", events);
    plan->add(plan, get_state, STATE_FILE, "at the end");
    plan->add(plan, get_events, EVENTS_FILE, "at the end");
}

static void *pod_state_open(struct target *target) {
    if (!applies(target))
        return NULL;
    struct pod_state *state = xmalloc(sizeof *state);
    *state = (struct pod_state){
        .state = {.target = target, .file = STATE_FILE, .needs = "list on pods", .store = store_state},
        .events = {.target = target, .file = EVENTS_FILE, .needs = "list on events", .store = store_events},
    };
    return state;
}

static void send_request(struct pod_request *request, const char *path) {
    const struct target *target = request->target;
    struct http_request http_request = {
        .access = &target->origin.cluster->access,
        .path = path,
        .timeout = FETCH_TIMEOUT,
        .receive = on_chunk,
        .done = on_reply,
        .context = request,
    };
    http_client_get(target->context->client, http_request, &request->call);
}

static void pod_state_stop(void *context) {
    struct pod_state *state = context;
    AUTO_FREE char *pod = state_path(state->state.target->origin.pod);
    AUTO_FREE char *events = events_path(state->state.target->origin.pod);
    send_request(&state->state, pod);
    send_request(&state->events, events);
}

static bool pod_state_busy(const void *context) {
    const struct pod_state *state = context;
    return state->state.call || state->events.call;
}

static void close_request(struct pod_request *request) {
    if (request->call)
        target_absent(request->target, CAPTURE_AGENT, request->file,
                      "the API server had not answered when the run ended");
    http_client_cancel(&request->call);
    buffer_free(&request->body);
}

static void pod_state_close(void *context) {
    struct pod_state *state = context;
    close_request(&state->state);
    close_request(&state->events);
    free(state);
}

const struct source pod_state_source = {
    .describe = pod_state_describe,
    .open = pod_state_open,
    .stop = pod_state_stop,
    .busy = pod_state_busy,
    .close = pod_state_close,
};
