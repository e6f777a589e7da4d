/* Finds the pods and events in a JSON record: the output of `kubectl get -o json` or of the API server, or the pod.json
 * of a cprof bundle. */
#pragma once

#include "base/vec.h"
#include "parse/json.h"

enum kubernetes_kind {
    KUBERNETES_POD,
    KUBERNETES_POD_SUMMARY, /* cprof-debug's summary of one container */
    KUBERNETES_EVENT,       /* of the core API or of events.k8s.io */
};

struct kubernetes_object {
    enum kubernetes_kind kind;
    const cJSON *json;
};

typedef VEC(struct kubernetes_object) kubernetes_objects;

/* The document may be one object, a list of the API's, or an array of either. The caller frees the list. */
kubernetes_objects kubernetes_find_objects(const cJSON *document);

/* The reference to the object that an event is about, or NULL. */
const cJSON *kubernetes_event_subject(const cJSON *event);
