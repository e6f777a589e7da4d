#include "fleet/kube_pod.h"

#include "base/units.h"
#include "parse/json.h"

/* The port of net/http/pprof's own example. It is tried if the pod declares none, since that is optional. */
enum { DEFAULT_PORT = 6060 };

/* How likely a declared port is to serve profiles, in ascending order. */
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
    enum port_rank rank;
} port_words[] = {
    {"prof", PORT_RANK_PPROF}, {"debug", PORT_RANK_DEBUG}, {"metrics", PORT_RANK_METRICS}, {"http", PORT_RANK_HTTP}};

enum { MAX_NAME_LENGTH = 253 };

/* The parsed --port option: [https:]NAME or [https:]NUMBER. */
struct port_request {
    const struct kube_pod_options *options;
    const char *name; /* or NULL */
    int64_t number;   /* or 0 */
    bool tls;
};

static const char *text_at(const cJSON *item, const char *path) {
    const char *text = json_text(item, path);
    return text ? text : "";
}

static const cJSON *first_item_at(const cJSON *item, const char *path) {
    const cJSON *list = json_at(item, path);
    return cJSON_IsArray(list) ? list->child : NULL;
}

static const cJSON *find_by_name(const cJSON *first, const char *name) {
    while (first && strcmp(text_at(first, "name"), name) != 0)
        first = first->next;
    return first;
}

/* Returns 0 if the number is missing or invalid. */
static uint16_t port_number(const cJSON *port) {
    double number = json_number(port, "containerPort");
    if (number >= 1 && number <= UINT16_MAX)
        return (uint16_t)number;
    return 0;
}

static enum port_rank rank_port(const cJSON *port, const struct port_request *request) {
    const char *name = text_at(port, "name");
    const char *protocol = text_at(port, "protocol");
    uint16_t number = port_number(port);
    if (!number || (*protocol && strcmp(protocol, "TCP") != 0))
        return PORT_RANK_NONE;
    if (request->name)
        return strcmp(name, request->name) == 0 ? PORT_RANK_ASKED : PORT_RANK_NONE;
    if (request->number)
        return number == request->number ? PORT_RANK_ASKED : PORT_RANK_NONE;

    enum port_rank rank = PORT_RANK_ANY;
    for (size_t i = 0; i < COUNT_OF(port_words); i++) {
        if (strstr(name, port_words[i].word))
            rank = MAX(rank, port_words[i].rank);
    }
    for (size_t i = 0; i < request->options->product_port_count; i++) {
        if (number == request->options->product_ports[i])
            rank = MAX(rank, PORT_RANK_PRODUCT);
    }
    return rank;
}

/* Returns the container that kubectl would choose: the annotated one, or else the first. */
static const cJSON *default_container(const cJSON *item) {
    const cJSON *first = first_item_at(item, "spec.containers");
    const char *name = cJSON_GetStringValue(cJSON_GetObjectItemCaseSensitive(
        json_at(item, "metadata.annotations"), "kubectl.kubernetes.io/default-container"));
    if (!name)
        return first;
    const cJSON *annotated = find_by_name(first, name);
    return annotated ? annotated : first;
}

typedef VEC(const cJSON *) container_list;

/* A native sidecar is an init container that keeps running. */
static void add_sidecars(const cJSON *item, container_list *containers) {
    for (const cJSON *container = first_item_at(item, "spec.initContainers"); container; container = container->next)
        if (strcmp(text_at(container, "restartPolicy"), "Always") == 0)
            vec_push(containers, container);
}

/* Returns the port to use if no declared port matches, or 0 if there is none. */
static uint16_t undeclared_port(const struct port_request *request) {
    if (request->name)
        return 0;
    if (request->number)
        return (uint16_t)request->number;
    return DEFAULT_PORT;
}

/* Sets the pod's port to the best ranked one, and returns its container, or NULL. Native sidecars are considered only
 * if a container or a port was asked for. */
static const cJSON *choose_port(const cJSON *item, const struct port_request *request, struct kube_pod *pod) {
    const char *wanted_container = request->options->container;
    AUTO_FREE container_list containers = {0};
    for (const cJSON *container = first_item_at(item, "spec.containers"); container; container = container->next)
        vec_push(&containers, container);
    if (wanted_container || request->name || request->number)
        add_sidecars(item, &containers);

    const cJSON *chosen = wanted_container ? NULL : default_container(item);
    enum port_rank best = PORT_RANK_NONE;
    pod->port = undeclared_port(request);
    pod->tls = request->tls;
    vec_each(container, &containers) {
        if (wanted_container && strcmp(text_at(*container, "name"), wanted_container) != 0)
            continue;
        if (!chosen)
            chosen = *container;
        for (const cJSON *port = first_item_at(*container, "ports"); port; port = port->next) {
            enum port_rank rank = rank_port(port, request);
            if (rank <= best)
                continue;
            best = rank;
            chosen = *container;
            pod->port = port_number(port);
            pod->tls = request->tls || strstr(text_at(port, "name"), "https");
        }
    }
    return chosen;
}

static void copy_field(cJSON *into, const char *key, const cJSON *from, const char *path) {
    if (json_at(from, path))
        cJSON_AddItemToObject(into, key, cJSON_Duplicate(json_at(from, path), true));
}

/* Returns the pod's state and resources as JSON. Its environment, arguments and annotations may hold secrets. */
static const char *summarize(struct arena *arena, const cJSON *item, const cJSON *container, const cJSON *status) {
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

/* Parses a Kubernetes quantity, such as "512Mi", "1G" or "129e6". Returns 0 if it is invalid. */
static double parse_quantity(const char *text) {
    struct bytes quantity = bytes_of(text);
    double number = 0;
    if (bytes_to_double(quantity, &number))
        return number;
    if (bytes_ends_with(quantity, "m") && bytes_to_double(bytes_prefix(quantity, quantity.length - 1), &number))
        return number / 1000;
    AUTO_FREE char *with_unit = xasprintf("%sB", text);
    int64_t size = 0;
    if (!units_parse_size(bytes_of(with_unit), &size))
        return 0;
    return (double)size;
}

static struct kube_pod read_pod(struct arena *arena, const cJSON *item, const struct port_request *request) {
    struct kube_pod pod = {.name = arena_copy(arena, bytes_of(text_at(item, "metadata.name"))),
                           .node = arena_copy(arena, bytes_of(text_at(item, "spec.nodeName")))};
    const cJSON *container = choose_port(item, request, &pod);
    pod.container = arena_copy(arena, bytes_of(text_at(container, "name")));
    const cJSON *status = find_by_name(first_item_at(item, "status.containerStatuses"), pod.container);
    if (!status)
        status = find_by_name(first_item_at(item, "status.initContainerStatuses"), pod.container);
    pod.restarted = json_number(status, "restartCount") > 0;
    pod.memory_limit = parse_quantity(text_at(container, "resources.limits.memory"));
    pod.summary = summarize(arena, item, container, status);
    return pod;
}

/* A pod's name becomes part of URLs and file paths, so it is checked first. */
static bool is_valid_name(const char *name) {
    size_t length = strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789.-");
    return length > 0 && length <= MAX_NAME_LENGTH && name[length] == '\0' && name[0] != '.';
}

static struct error *parse_port_option(const struct kube_pod_options *options, struct port_request *request) {
    *request = (struct port_request){.options = options};
    if (!options->port)
        return NULL;
    struct bytes port = bytes_of(options->port);
    request->tls = bytes_consume(&port, "https:");
    if (port.length == 0)
        return NULL;
    if (!bytes_to_int(port, &request->number))
        request->name = port.data;
    else if (request->number < 1 || request->number > UINT16_MAX)
        return error_new("--port is a name, or a number from 1 to %d", UINT16_MAX);
    return NULL;
}

struct error *kube_pod_read_page(struct arena *arena, struct bytes page, const struct kube_pod_options *options,
                                 kube_pod_list *pods, const char **next) {
    struct port_request request;
    struct error *err = parse_port_option(options, &request);
    if (err)
        return err;
    AUTO(cJSON) document = page.length ? cJSON_ParseWithLength(page.data, page.length) : NULL;
    if (strcmp(text_at(document, "kind"), "PodList") != 0)
        return error_new("the answer is no list of pods; check that this is the API server's address");
    for (const cJSON *item = first_item_at(document, "items"); item; item = item->next)
        if (is_valid_name(text_at(item, "metadata.name")) && strcmp(text_at(item, "status.phase"), "Succeeded") != 0)
            vec_push(pods, read_pod(arena, item, &request));
    const char *token = text_at(document, "metadata.continue");
    *next = *token ? arena_copy(arena, bytes_of(token)) : NULL;
    return NULL;
}
