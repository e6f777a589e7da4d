#include "formats/record/kubernetes.h"

/* The items of a list have no `kind` where the API server or a Go client wrote it. */
static struct bytes kind_of(const cJSON *json) {
    const char *kind = json_text(json, "kind");
    if (kind)
        return bytes_of(kind);
    if (json_at(json, "involvedObject") || json_at(json, "regarding"))
        return bytes_of("Event");
    if (json_at(json, "spec.containers") && json_at(json, "status"))
        return bytes_of("Pod");
    return bytes_of("");
}

static void add_object(kubernetes_objects *objects, const cJSON *json) {
    if (!json_at(json, "metadata")) {
        if (json_text(json, "namespace") && json_text(json, "container") && json_text(json, "phase"))
            vec_push(objects, (struct kubernetes_object){KUBERNETES_POD_SUMMARY, json});
    } else if (bytes_is(kind_of(json), "Pod")) {
        vec_push(objects, (struct kubernetes_object){KUBERNETES_POD, json});
    } else if (bytes_is(kind_of(json), "Event")) {
        vec_push(objects, (struct kubernetes_object){KUBERNETES_EVENT, json});
    }
}

static void add_object_or_list(kubernetes_objects *objects, const cJSON *json) {
    const cJSON *items = json_at(json, "items");
    if (!cJSON_IsArray(items)) {
        add_object(objects, json);
        return;
    }
    for (const cJSON *item = items->child; item; item = item->next)
        add_object(objects, item);
}

kubernetes_objects kubernetes_find_objects(const cJSON *document) {
    kubernetes_objects objects = {0};
    if (!cJSON_IsArray(document))
        add_object_or_list(&objects, document);
    else
        for (const cJSON *item = document->child; item; item = item->next)
            add_object_or_list(&objects, item);
    return objects;
}

const cJSON *kubernetes_event_subject(const cJSON *event) {
    const cJSON *subject = json_at(event, "involvedObject");
    return cJSON_IsObject(subject) ? subject : json_at(event, "regarding");
}
