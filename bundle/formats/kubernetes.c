#include "formats/kubernetes.h"

/* The items of a PodList have no `kind` of their own, so they get the list's. */
static void add_object(kubernetes_objects *objects, const cJSON *json, const char *list_kind) {
    const char *own_kind = json_text(json, "kind");
    struct bytes kind = bytes_of(own_kind ? own_kind : list_kind);
    if (!json_at(json, "metadata")) {
        if (json_text(json, "namespace") && json_text(json, "container") && json_text(json, "phase"))
            vec_push(objects, (struct kubernetes_object){KUBERNETES_POD_SUMMARY, json});
    } else if (bytes_is(kind, own_kind ? "Pod" : "PodList")) {
        vec_push(objects, (struct kubernetes_object){KUBERNETES_POD, json});
    } else if (bytes_is(kind, own_kind ? "Event" : "EventList")) {
        vec_push(objects, (struct kubernetes_object){KUBERNETES_EVENT, json});
    }
}

static void add_object_or_list(kubernetes_objects *objects, const cJSON *json) {
    const char *kind = json_text(json, "kind");
    const cJSON *items = json_at(json, "items");
    if (!kind || !cJSON_IsArray(items)) {
        add_object(objects, json, "");
        return;
    }
    for (const cJSON *item = items->child; item; item = item->next)
        add_object(objects, item, kind);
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
