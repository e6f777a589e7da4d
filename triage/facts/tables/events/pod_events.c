/* Events from Kubernetes objects: the states of a pod's containers, and events of the type Warning. */
#include <math.h>

#include "base/interner.h"
#include "facts/tables/events/events.h"
#include "formats/record/kubernetes.h"

/* The fields that a full Pod and the collector's summary of one have in common. */
struct container_status {
    const char *pod, *name, *memory_limit;
    const cJSON *state, *last_state, *ready;
    double restarts;
};

struct pod_reader {
    struct arena *arena;
    event_rows *rows;
    const char *file;
    struct interner *seen; /* the pods and events that a newer record has already supplied */
};

static const char *text_or(const cJSON *json, const char *path, const char *fallback) {
    const char *text = json_text(json, path);
    return text && *text ? text : fallback;
}

/* Returns false if the object was seen before. */
static bool mark_seen(struct pod_reader *reader, const char *kind, const char *namespace, const char *name) {
    AUTO_FREE char *key = xasprintf("%s/%s/%s", kind, namespace, name);
    uint32_t known = interner_count(reader->seen);
    return interner_add(reader->seen, bytes_of(key)) == known;
}

static const char *state_of(const struct container_status *container) {
    if (json_at(container->state, "running"))
        return cJSON_IsFalse(container->ready) ? "running and not ready" : "running";
    if (json_at(container->state, "terminated"))
        return "terminated";
    return json_text(container->state, "waiting.reason");
}

static struct event_row *add_container_row(struct pod_reader *reader, const struct container_status *container,
                                           const char *kind, const char *reason, int64_t time) {
    struct event_row *row = event_row_add(reader->rows, kind, time);
    row->subject = arena_printf(reader->arena, "%s/%s", container->pod, container->name);
    row->reason = reason;
    row->signature = arena_printf(reader->arena, "%s %s %s", kind, container->name, reason ? reason : "");
    row->count = container->restarts;
    row->state = state_of(container);
    row->memory_limit = container->memory_limit;
    row->ongoing = !json_at(container->state, "running") || cJSON_IsFalse(container->ready);
    row->file = reader->file;
    return row;
}

static void add_container(struct pod_reader *reader, const struct container_status *container) {
    const cJSON *exit = json_at(container->state, "terminated");
    if (exit && json_number(exit, "exitCode") == 0 && strcmp(text_or(exit, "reason", ""), "OOMKilled") != 0)
        return; /* it completed normally */
    if (!exit)
        exit = json_at(container->last_state, "terminated");
    if (exit || container->restarts > 0) {
        int64_t time = json_time(exit, "finishedAt");
        if (!time)
            time = json_time(container->state, "running.startedAt");
        struct event_row *row =
            add_container_row(reader, container, "container-exit", text_or(exit, "reason", NULL), time);
        row->status = json_number(exit, "exitCode");
        row->message = text_or(exit, "message", NULL);
    }
    const cJSON *waiting = json_at(container->state, "waiting");
    if (waiting) {
        struct event_row *row =
            add_container_row(reader, container, "container-waiting", text_or(waiting, "reason", NULL), 0);
        row->message = text_or(waiting, "message", NULL);
    } else if (json_at(container->state, "running") && cJSON_IsFalse(container->ready)) {
        add_container_row(reader, container, "container-unready", NULL,
                          json_time(container->state, "running.startedAt"));
    }
}

static void add_summary(struct pod_reader *reader, const cJSON *summary) {
    struct container_status container = {.pod = text_or(summary, "name", ""),
                                         .name = text_or(summary, "container", ""),
                                         .memory_limit = json_text(summary, "resources.limits.memory"),
                                         .state = json_at(summary, "state"),
                                         .last_state = json_at(summary, "last_state"),
                                         .ready = json_at(summary, "ready"),
                                         .restarts = json_number(summary, "restarts")};
    if (mark_seen(reader, "pod", text_or(summary, "namespace", ""), container.pod))
        add_container(reader, &container);
}

/* The item of `list` that has this text at `path`, or NULL. */
static const cJSON *find_item(const cJSON *list, const char *path, const char *text) {
    const cJSON *item = NULL;
    cJSON_ArrayForEach(item, list)
        if (strcmp(text_or(item, path, ""), text) == 0)
            return item;
    return NULL;
}

static void add_containers(struct pod_reader *reader, const cJSON *pod, const char *statuses_path,
                           const char *specs_path, bool may_be_unready) {
    const cJSON *statuses = json_at(pod, statuses_path);
    AUTO(interner) names = interner_new();
    AUTO_VEC(const char *) memory_limits = {0}; /* by the id of the name */
    const cJSON *specs = json_at(pod, specs_path);
    const cJSON *spec = NULL;
    cJSON_ArrayForEach(spec, specs) {
        uint32_t id = interner_add(names, bytes_of(text_or(spec, "name", "")));
        *vec_at(&memory_limits, id) = json_text(spec, "resources.limits.memory");
    }
    const cJSON *status = NULL;
    cJSON_ArrayForEach(status, statuses) {
        const char *name = text_or(status, "name", "");
        const char *memory_limit = *vec_at(&memory_limits, interner_add(names, bytes_of(name)));
        add_container(reader, &(struct container_status){.pod = text_or(pod, "metadata.name", ""),
                                                         .name = name,
                                                         .memory_limit = memory_limit,
                                                         .state = json_at(status, "state"),
                                                         .last_state = json_at(status, "lastState"),
                                                         .ready = may_be_unready ? NULL : json_at(status, "ready"),
                                                         .restarts = json_number(status, "restartCount")});
    }
}

/* `cause` is the pod's status or one of its conditions. Both have a reason and a message. */
static void add_pod_failure(struct pod_reader *reader, const char *name, const cJSON *cause) {
    struct event_row *row = event_row_add(reader->rows, "pod-failed", json_time(cause, "lastTransitionTime"));
    row->subject = name;
    row->reason = text_or(cause, "reason", NULL);
    row->message = text_or(cause, "message", NULL);
    row->ongoing = true;
    row->file = reader->file;
}

static void add_pod(struct pod_reader *reader, const cJSON *pod) {
    const char *name = text_or(pod, "metadata.name", "");
    if (!mark_seen(reader, "pod", text_or(pod, "metadata.namespace", ""), name))
        return;
    const cJSON *scheduled = find_item(json_at(pod, "status.conditions"), "type", "PodScheduled");
    if (json_text(pod, "status.reason"))
        add_pod_failure(reader, name, json_at(pod, "status"));
    else if (strcmp(text_or(scheduled, "status", ""), "False") == 0)
        add_pod_failure(reader, name, scheduled);
    /* An init container is not ready while it runs. */
    add_containers(reader, pod, "status.initContainerStatuses", "spec.initContainers", true);
    add_containers(reader, pod, "status.containerStatuses", "spec.containers", false);
}

/* Returns the value at the first of the space-separated `paths` that exists. The two event APIs, and their old and new
 * ways to count repeats, use different names for the same fields. */
static const cJSON *first_present(const cJSON *event, const char *paths) {
    for (struct bytes rest = bytes_of(paths); rest.length;) {
        AUTO_FREE char *path = bytes_dup(bytes_word(&rest));
        const cJSON *value = json_at(event, path);
        if (value && !cJSON_IsNull(value))
            return value;
    }
    return NULL;
}

static void add_event(struct pod_reader *reader, const cJSON *event) {
    const char *name = text_or(event, "metadata.name", NULL);
    if (strcmp(text_or(event, "type", ""), "Warning") != 0)
        return;
    if (name && !mark_seen(reader, "event", text_or(event, "metadata.namespace", ""), name))
        return;
    const cJSON *first =
        first_present(event, "firstTimestamp deprecatedFirstTimestamp eventTime metadata.creationTimestamp");
    const cJSON *last = first_present(event, "series.lastObservedTime lastTimestamp deprecatedLastTimestamp");
    struct event_row *row = event_row_add(reader->rows, "pod-event", json_time(first ? first : last, ""));
    row->end = json_time(last, "");
    row->count = fmax(1, json_number(first_present(event, "series.count count deprecatedCount"), ""));
    row->subject = text_or(kubernetes_event_subject(event), "name", NULL);
    row->reason = text_or(event, "reason", NULL);
    row->message = text_or(first_present(event, "message note"), "", NULL);
    row->file = reader->file;
}

void pod_events_add(struct facts *facts, event_rows *rows) {
    AUTO(interner) seen = interner_new();
    struct pod_reader reader = {.arena = facts->arena, .rows = rows, .seen = seen};
    for (size_t i = facts->evidence->records.count; i-- > 0;) {
        const struct record *record = &facts->evidence->records.items[i];
        reader.file = record->file;
        AUTO_FREE kubernetes_objects objects = kubernetes_find_objects(record->document);
        vec_each(object, &objects) {
            if (object->kind == KUBERNETES_POD)
                add_pod(&reader, object->json);
            else if (object->kind == KUBERNETES_POD_SUMMARY)
                add_summary(&reader, object->json);
            else
                add_event(&reader, object->json);
        }
    }
}
