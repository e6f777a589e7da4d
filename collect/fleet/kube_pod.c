#include "fleet/kube_pod.h"

#include "base/units.h"
#include "parse/json.h"

/* Where net/http/pprof's own example listens. A port need not be declared to be reached. */
enum { DEFAULT_PORT = 6060, MAX_NAME_LENGTH = 253 };

/* How likely a declared port is to serve profiles. */
enum port_rank {
    PORT_RANK_NONE,
    PORT_RANK_ANY,
    PORT_RANK_HTTP,
    PORT_RANK_METRICS,
    PORT_RANK_PRODUCT,
    PORT_RANK_DEBUG,
    PORT_RANK_PPROF,
    PORT_RANK_ASKED
};

static const struct {
    const char *word;
    enum port_rank fit;
} port_words[] = {
    {"prof", PORT_RANK_PPROF}, {"debug", PORT_RANK_DEBUG}, {"metrics", PORT_RANK_METRICS}, {"http", PORT_RANK_HTTP}};

struct port_request {
    const struct kube_pod_options *choice;
    const char *name; /* of the port, or NULL */
    int64_t number;   /* or 0 */
    bool tls;
};

static const char *text_at(const cJSON *item, const char *path) {
    const char *text = json_text(item, path);
    return text ? text : "";
}

static const cJSON *first_at(const cJSON *item, const char *path) {
    const cJSON *list = json_at(item, path);
    return cJSON_IsArray(list) ? list->child : NULL;
}

static const cJSON *named(const cJSON *first, const char *name) {
    while (first && strcmp(text_at(first, "name"), name) != 0)
        first = first->next;
    return first;
}

static uint16_t number_of(const cJSON *port) {
    double number = json_number(port, "containerPort");
    return (uint16_t)(number >= 1 && number <= UINT16_MAX ? number : 0);
}

static enum port_rank fit_of(const cJSON *port, const struct port_request *wish) {
    const char *name = text_at(port, "name"), *protocol = text_at(port, "protocol");
    if (!number_of(port) || (*protocol && strcmp(protocol, "TCP") != 0))
        return PORT_RANK_NONE;
    if (wish->name || wish->number)
        return (wish->name ? strcmp(name, wish->name) == 0 : number_of(port) == wish->number) ? PORT_RANK_ASKED
                                                                                              : PORT_RANK_NONE;
    enum port_rank fit = PORT_RANK_ANY;
    for (size_t i = 0; i < COUNT_OF(port_words); i++)
        fit = strstr(name, port_words[i].word) ? MAX(fit, port_words[i].fit) : fit;
    for (size_t i = 0; i < wish->choice->product_port_count; i++)
        fit = number_of(port) == wish->choice->product_ports[i] ? MAX(fit, PORT_RANK_PRODUCT) : fit;
    return fit;
}

/* As kubectl chooses it. */
static const cJSON *default_container(const cJSON *item) {
    const char *name = cJSON_GetStringValue(cJSON_GetObjectItemCaseSensitive(
        json_at(item, "metadata.annotations"), "kubectl.kubernetes.io/default-container"));
    const cJSON *first = first_at(item, "spec.containers");
    return name && named(first, name) ? named(first, name) : first;
}

typedef VEC(const cJSON *) container_list;

/* A native sidecar is an init container that keeps running. */
static void add_sidecars(const cJSON *item, container_list *containers) {
    for (const cJSON *container = first_at(item, "spec.initContainers"); container; container = container->next)
        if (strcmp(text_at(container, "restartPolicy"), "Always") == 0)
            vec_push(containers, container);
}

/* Sets the pod's port, and returns its container; or NULL. A native sidecar is taken only if it, or its port, is asked
 * for. */
static const cJSON *choose_port(const cJSON *item, const struct port_request *wish, struct kube_pod *pod) {
    const char *asked = wish->choice->container;
    AUTO_FREE container_list containers = {0};
    for (const cJSON *container = first_at(item, "spec.containers"); container; container = container->next)
        vec_push(&containers, container);
    if (asked || wish->name || wish->number)
        add_sidecars(item, &containers);

    const cJSON *owner = asked ? NULL : default_container(item);
    enum port_rank best = PORT_RANK_NONE;
    pod->port = wish->name ? 0 : wish->number ? (uint16_t)wish->number : DEFAULT_PORT;
    pod->tls = wish->tls;
    vec_each(container, &containers) {
        if (asked && strcmp(text_at(*container, "name"), asked) != 0)
            continue;
        if (!owner)
            owner = *container;
        for (const cJSON *port = first_at(*container, "ports"); port; port = port->next) {
            if (fit_of(port, wish) <= best)
                continue;
            best = fit_of(port, wish);
            owner = *container;
            pod->port = number_of(port);
            pod->tls = wish->tls || strstr(text_at(port, "name"), "https");
        }
    }
    return owner;
}

static void copy_field(cJSON *into, const char *key, const cJSON *from, const char *path) {
    if (json_at(from, path))
        cJSON_AddItemToObject(into, key, cJSON_Duplicate(json_at(from, path), true));
}

static const char *summarise(struct arena *arena, const cJSON *item, const cJSON *container, const cJSON *status) {
    AUTO(cJSON) summary = cJSON_CreateObject();
    copy_field(summary, "name", item, "metadata.name");
    copy_field(summary, "namespace", item, "metadata.namespace");
    copy_field(summary, "node", item, "spec.nodeName");
    copy_field(summary, "phase", item, "status.phase");
    copy_field(summary, "container", container, "name");
    copy_field(summary, "image", container, "image");
    copy_field(summary, "resources", container, "resources");
    copy_field(summary, "ready", status, "ready");
    copy_field(summary, "restarts", status, "restartCount");
    copy_field(summary, "state", status, "state");
    copy_field(summary, "last_state", status, "lastState");
    AUTO_FREE char *text = alloc_check(cJSON_PrintUnformatted(summary));
    return arena_copy(arena, bytes_of(text));
}

/* A Kubernetes quantity, such as "512Mi", "1G" or "129e6". 0 if it is none. */
static double parse_quantity(const char *text) {
    double number = 0;
    if (bytes_to_double(bytes_of(text), &number))
        return number;
    AUTO_FREE char *with_unit = xasprintf("%sB", text);
    int64_t size = 0;
    bool is_milli = bytes_ends_with(bytes_of(text), "m");
    if (is_milli && bytes_to_double(bytes_prefix(bytes_of(text), strlen(text) - 1), &number))
        return number / 1000;
    return units_parse_size(bytes_of(with_unit), &size) ? (double)size : 0;
}

static struct kube_pod pod_of(struct arena *arena, const cJSON *item, const struct port_request *wish) {
    struct kube_pod pod = {.name = arena_copy(arena, bytes_of(text_at(item, "metadata.name"))),
                           .node = arena_copy(arena, bytes_of(text_at(item, "spec.nodeName")))};
    const cJSON *container = choose_port(item, wish, &pod);
    pod.container = arena_copy(arena, bytes_of(text_at(container, "name")));
    const cJSON *status = named(first_at(item, "status.containerStatuses"), pod.container);
    if (!status)
        status = named(first_at(item, "status.initContainerStatuses"), pod.container);
    pod.restarted = json_number(status, "restartCount") > 0;
    pod.memory_limit = parse_quantity(text_at(container, "resources.limits.memory"));
    pod.summary = summarise(arena, item, container, status);
    return pod;
}

/* It becomes a part of paths. */
static bool is_name(const char *name) {
    size_t length = strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789.-");
    return length && length <= MAX_NAME_LENGTH && !name[length] && *name != '.';
}

static struct error *read_wish(const struct kube_pod_options *choice, struct port_request *wish) {
    struct bytes port = bytes_of(choice->port ? choice->port : "");
    *wish = (struct port_request){.choice = choice, .tls = bytes_consume(&port, "https:")};
    if (!bytes_to_int(port, &wish->number))
        wish->name = port.length ? port.data : NULL;
    else if (wish->number < 1 || wish->number > UINT16_MAX)
        return error_new("--port is a name, or a number from 1 to %d", UINT16_MAX);
    return NULL;
}

struct error *kube_pod_read_page(struct arena *arena, struct bytes page, const struct kube_pod_options *choice,
                                 kube_pod_list *pods, const char **next) {
    struct port_request wish;
    struct error *err = read_wish(choice, &wish);
    if (err)
        return err;
    AUTO(cJSON) document = page.length ? cJSON_ParseWithLength(page.data, page.length) : NULL;
    if (strcmp(text_at(document, "kind"), "PodList") != 0)
        return error_new("the answer is no list of pods; check that this is the API server's address");
    for (const cJSON *item = first_at(document, "items"); item; item = item->next)
        if (is_name(text_at(item, "metadata.name")) && strcmp(text_at(item, "status.phase"), "Succeeded") != 0)
            vec_push(pods, pod_of(arena, item, &wish));
    const char *token = text_at(document, "metadata.continue");
    *next = *token ? arena_copy(arena, bytes_of(token)) : NULL;
    return NULL;
}
