#include "fleet/kube_selector.h"

#include "base/fixed_limits.h"
#include "core/target_list.h"
#include "fleet/kube_cluster.h"
#include "fleet/kube_pod.h"
#include "fleet/sync_request.h"

/* A page may be empty and still have a next page, so the number of pages is limited too. */
enum { PODS_PER_PAGE = 100, MAX_PAGES = 1000 };

struct pod_search {
    struct target_list *targets;
    const struct kube_cluster *cluster;
    const char *path; /* the API path of the namespace's pods */
    struct kube_pod_options pod_options;
    kube_pod_list pods;
};

static struct error *explain_failure(const struct pod_search *search, long status, struct error *err) {
    if (status != 401 && status != 403)
        return error_wrap(err, "its pods can't be listed");
    error_free(err);
    if (status == 401)
        return error_new("it does not accept the credentials (HTTP 401); log in again, or choose another --context");
    return error_new("listing pods in the namespace %s is refused (HTTP 403). It takes a Role with list on pods, and "
                     "get on pods/proxy and pods/log",
                     search->cluster->namespace);
}

enum { HTTP_GONE = 410 };

/* Returns the request path for a page. `continue_token` is NULL for the first. The caller frees it. */
static char *page_path(const struct pod_search *search, const char *continue_token) {
    const struct fleet_options *options = &search->targets->context->options->fleet;
    AUTO(arena) scratch = arena_new();
    struct buffer path = {0};
    buffer_printf(&path, "%s?labelSelector=%s", search->path, address_escape(scratch, options->selector));
    if (options->pod)
        buffer_printf(&path, "&fieldSelector=metadata.name%%3D%s", address_escape(scratch, options->pod));
    buffer_printf(&path, "&limit=%d", PODS_PER_PAGE);
    if (continue_token)
        buffer_printf(&path, "&continue=%s", address_escape(scratch, continue_token));
    return buffer_take(&path);
}

static struct error *list_pods(struct pod_search *search) {
    const struct run_context *ctx = search->targets->context;
    const char *continue_token = NULL;
    for (size_t page = 0; page < MAX_PAGES; page++) {
        AUTO_FREE char *path = page_path(search, continue_token);
        AUTO_FREE struct sync_response response = {0};
        struct error *err = sync_request_get(ctx, &search->cluster->access, path, &response);
        if (err && continue_token && response.status == HTTP_GONE) { /* the token has expired, so start again */
            error_free(err);
            continue_token = NULL;
            search->pods.count = 0;
            continue;
        }
        if (err)
            return explain_failure(search, response.status, err);
        err = kube_pod_read_page(ctx->arena, buffer_bytes(&response.body), &search->pod_options, &search->pods,
                                 &continue_token);
        if (err)
            return err;
        if (search->pods.count > MAX_RUN_TARGETS)
            break;
        if (!continue_token)
            return NULL;
    }
    return error_new("too many pods match, as one run takes %d at most; narrow the --selector", MAX_RUN_TARGETS);
}

static void add_pod(const struct pod_search *search, const struct kube_pod *listed) {
    struct target_list *targets = search->targets;
    struct arena *arena = targets->context->arena;
    struct kube_pod *pod = arena_one(arena, struct kube_pod);
    *pod = *listed;
    pod->path = arena_printf(arena, "%s/%s", search->path, pod->name);
    const char *pod_scheme = pod->tls ? "https:" : "";
    const char *proxy_path = arena_printf(arena, "%s/%s%s:%u/proxy", search->path, pod_scheme, pod->name, pod->port);
    struct address address = search->cluster->access.address;
    address.scheme = search->cluster->access.tls ? "https" : "http";
    address.prefix = arena_printf(arena, "%s%s", address.prefix, proxy_path);
    address.display = arena_printf(arena, "%s%s", address.display, proxy_path);
    address.login = NULL;
    struct target *target = target_list_add_address(targets, &address);
    target->origin = (struct origin){.name = pod->name, .pod = pod, .cluster = search->cluster};
    target->service = targets->catalog->chosen;
}

/* Says which option the pod could not satisfy. The caller frees the result. */
static char *describe_missing(const struct kube_pod *pod, const struct fleet_options *options) {
    if (options->container && !*pod->container)
        return xasprintf("container called \"%s\"", options->container);
    return xasprintf("port called \"%s\"", options->port ? options->port : "");
}

/* A pod without the named port or container is skipped. It is probably of another kind that has the same labels. */
static struct error *add_pods(const struct pod_search *search) {
    struct target_list *targets = search->targets;
    size_t count_before = targets->count;
    const struct kube_pod *skipped = NULL;
    vec_each(pod, &search->pods) {
        if (pod->port && *pod->container)
            add_pod(search, pod);
        else
            skipped = pod;
    }
    if (!skipped)
        return NULL;
    AUTO_FREE char *missing = describe_missing(skipped, &targets->context->options->fleet);
    size_t added = targets->count - count_before;
    if (added == 0)
        return error_new("none of the pods that match has a %s; `kubectl describe pod %s` shows what it has", missing,
                         skipped->name);
    reporter_say(targets->reporter, MESSAGE_WARNING, "%zu of the pods, such as %s, have no %s, and are left out",
                 search->pods.count - added, skipped->name, missing);
    return NULL;
}

static struct kube_pod_options make_pod_options(const struct target_list *targets) {
    const struct run_context *ctx = targets->context;
    AUTO_VEC(uint16_t) ports = {0};
    for (size_t i = 0; i < targets->catalog->count; i++) {
        const struct service *service = targets->catalog->services[i];
        for (size_t j = 0; j < service->port_count; j++)
            vec_push(&ports, service->ports[j]);
    }
    return (struct kube_pod_options){
        .port = ctx->options->fleet.port,
        .container = ctx->options->fleet.container,
        .product_ports = arena_copy_vec(ctx->arena, &ports),
        .product_port_count = ports.count,
    };
}

static struct error *no_pods_error(const struct fleet_options *options, const char *namespace) {
    if (options->pod)
        return error_new("the namespace %s has no pod %s; check the name, or pass --namespace", namespace,
                         options->pod);
    return error_new("no pod in the namespace %s matches %s; check the labels, or pass --namespace", namespace,
                     options->selector);
}

struct error *kube_selector_add_targets(struct target_list *targets) {
    const struct run_context *ctx = targets->context;
    struct pod_search search = {.targets = targets, .pod_options = make_pod_options(targets)};
    struct error *err = kube_cluster_open(ctx, targets->reporter, &search.cluster);
    if (err)
        return err;
    const char *namespace = search.cluster->namespace;
    search.path = arena_printf(ctx->arena, "/api/v1/namespaces/%s/pods", address_escape(ctx->arena, namespace));
    err = list_pods(&search);
    if (!err && search.pods.count == 0)
        err = no_pods_error(&ctx->options->fleet, namespace);
    if (err)
        err = error_wrap(err, "%s", search.cluster->access.address.display);
    else
        err = add_pods(&search);
    vec_free(&search.pods);
    return err;
}
