#include "fleet/kube_selector.h"

#include "base/fixed_limits.h"
#include "core/target_list.h"
#include "fleet/kube_cluster.h"
#include "fleet/kube_pod.h"
#include "fleet/sync_request.h"

/* A page may be empty and still continue, so pages are counted too. */
enum { PAGE_PODS = 100, MAX_PAGES = 1000, HTTP_GONE = 410 };

struct pod_search {
    struct target_list *targets;
    const struct kube_cluster *cluster;
    const char *path; /* of the namespace's pods */
    struct kube_pod_options choice;
    kube_pod_list pods;
};

static struct error *explain(const struct pod_search *search, long status, struct error *err) {
    if (status != 401 && status != 403)
        return error_wrap(err, "its pods can't be listed");
    error_free(err);
    if (status == 401)
        return error_new("it does not accept the credentials (HTTP 401); log in again, or choose another --context");
    return error_new("listing pods in the namespace %s is refused (HTTP 403). It takes a Role with list on pods, and "
                     "get on pods/proxy and pods/log",
                     search->cluster->namespace);
}

static struct error *list_pods(struct pod_search *search) {
    struct arena *arena = search->targets->context->arena;
    const char *selector = address_escape(arena, search->targets->context->options->fleet.selector);
    const char *pod = search->targets->context->options->fleet.pod;
    if (pod)
        selector = arena_printf(arena, "%s&fieldSelector=metadata.name%%3D%s", selector, address_escape(arena, pod));
    const char *next = NULL;
    for (size_t page = 0; page < MAX_PAGES && search->pods.count <= MAX_RUN_TARGETS; page++) {
        AUTO_FREE char *path = xasprintf("%s?labelSelector=%s&limit=%d%s%s", search->path, selector, PAGE_PODS,
                                         next ? "&continue=" : "", next ? address_escape(arena, next) : "");
        AUTO_FREE struct sync_response answer = {0};
        AUTO(error) err = sync_request_get(search->targets->context, &search->cluster->access, path, &answer);
        if (err && next && answer.status == HTTP_GONE) {
            next = NULL;
            search->pods.count = 0;
        } else if (err) {
            return explain(search, answer.status, TAKE(err));
        } else if ((err =
                        kube_pod_read_page(arena, buffer_bytes(&answer.body), &search->choice, &search->pods, &next)) ||
                   (!next && search->pods.count <= MAX_RUN_TARGETS)) {
            return TAKE(err);
        }
    }
    return error_new("too many pods match, as one run takes %d at most; narrow the --selector", MAX_RUN_TARGETS);
}

static void add_pod(const struct pod_search *search, const struct kube_pod *listed) {
    struct target_list *targets = search->targets;
    struct kube_pod *pod = arena_one(targets->context->arena, struct kube_pod);
    *pod = *listed;
    pod->path = arena_printf(targets->context->arena, "%s/%s", search->path, pod->name);
    struct address address = search->cluster->access.address;
    const char *proxy = arena_printf(targets->context->arena, "%s/%s%s:%u/proxy", search->path,
                                     pod->tls ? "https:" : "", pod->name, pod->port);
    address.scheme = search->cluster->access.tls ? "https" : "http";
    address.prefix = arena_printf(targets->context->arena, "%s%s", address.prefix, proxy);
    address.display = arena_printf(targets->context->arena, "%s%s", address.display, proxy);
    address.login = NULL;
    struct target *target = target_list_add_address(targets, &address);
    target->origin = (struct origin){.name = pod->name, .pod = pod, .cluster = search->cluster};
    target->service = targets->catalog->chosen;
}

/* A pod that lacks what the options name is of another kind, which the selector happens to match too. */
static struct error *add_pods(const struct pod_search *search) {
    struct target_list *targets = search->targets;
    const struct fleet_options *options = &targets->context->options->fleet;
    size_t before = targets->count;
    const struct kube_pod *unfit = NULL;
    vec_each(pod, &search->pods) {
        if (pod->port && *pod->container)
            add_pod(search, pod);
        else
            unfit = pod;
    }
    if (!unfit)
        return NULL;
    bool lacks_container = !*unfit->container && options->container;
    AUTO_FREE char *lack = xasprintf("%s called \"%s\"", lacks_container ? "container" : "port",
                                     lacks_container ? options->container
                                     : options->port ? options->port
                                                     : "");
    size_t added = targets->count - before;
    if (!added)
        return error_new("none of the pods that match has a %s; `kubectl describe pod %s` shows what it has", lack,
                         unfit->name);
    reporter_say(targets->reporter, MESSAGE_WARNING, "%zu of the pods, such as %s, have no %s, and are left out",
                 search->pods.count - added, unfit->name, lack);
    return NULL;
}

static struct kube_pod_options choice_for(struct target_list *targets) {
    AUTO_VEC(uint16_t) ports = {0};
    for (size_t i = 0; i < targets->catalog->count; i++)
        for (size_t each = 0; each < targets->catalog->services[i]->port_count; each++)
            vec_push(&ports, targets->catalog->services[i]->ports[each]);
    return (struct kube_pod_options){targets->context->options->fleet.port, targets->context->options->fleet.container,
                                     arena_copy_vec(targets->context->arena, &ports), ports.count};
}

struct error *kube_selector_add_targets(struct target_list *targets) {
    struct pod_search search = {.targets = targets, .choice = choice_for(targets)};
    struct error *err = kube_cluster_open(targets->context, targets->reporter, &search.cluster);
    if (err)
        return err;
    const char *namespace = search.cluster->namespace;
    search.path = arena_printf(targets->context->arena, "/api/v1/namespaces/%s/pods",
                               address_escape(targets->context->arena, namespace));
    err = list_pods(&search);
    if (!err && !search.pods.count && targets->context->options->fleet.pod)
        err = error_new("the namespace %s has no pod %s; check the name, or pass --namespace", namespace,
                        targets->context->options->fleet.pod);
    else if (!err && !search.pods.count)
        err = error_new("no pod in the namespace %s matches %s; check the labels, or pass --namespace", namespace,
                        targets->context->options->fleet.selector);
    err = err ? error_wrap(err, "%s", search.cluster->access.address.display) : add_pods(&search);
    vec_free(&search.pods);
    return err;
}
