#include "run/native_fallback.h"

#include "io/gzip.h"
#include "run/target_runtime.h"
#include "system/procfs.h"
#include "system/system.h"

#ifdef CPROF_NATIVE
enum { HAS_NATIVE = true };
#else
enum { HAS_NATIVE = false };
#endif

/* These forward requests, as tunnels do, but are also worth profiling themselves. */
static const char *const web_servers[] = {"apache2", "envoy", "haproxy", "httpd", "nginx"};

static bool is_web_server(const char *name) {
    for (size_t i = 0; i < COUNT_OF(web_servers); i++)
        if (strcmp(name, web_servers[i]) == 0)
            return true;
    return false;
}

/* A web server's workers hold its listening socket too. The master is their topmost ancestor with the same name. */
static pid_t find_master(pid_t pid) {
    struct procfs_task task, parent;
    while (procfs_read_task(pid, 0, &task) && procfs_read_task(task.parent, 0, &parent) &&
           strcmp(task.name, parent.name) == 0)
        pid = task.parent;
    return pid;
}

struct heap_probe {
    long status;
    bool is_profile;
};

static void on_reply(void *context, const struct http_reply *reply) {
    struct heap_probe *probe = context;
    probe->status = reply->status;
    probe->is_profile = gzip_has_magic(reply->head);
}

/* Asks for a heap profile, because a Go program may register some pprof handlers and no index page. */
static bool lacks_heap_profile(struct target *target, bool is_plain_server) {
    struct heap_probe probe = {0};
    AUTO_FREE char *path = xasprintf("%sheap", target->service->profiles.path);
    struct http_request request = {
        .access = &target->access,
        .path = path,
        .timeout = detect_timeout(target),
        .done = on_reply,
        .context = &probe,
    };
    struct http_call *call = NULL;
    http_client_get(target->context->client, request, &call);
    while (call)
        loop_run_once(target->context->loop);

    long status = probe.status;
    if (status / 100 == 2)
        return !probe.is_profile;
    /* A redirect from a proxy or a Go program may lead to a login page in front of the profiles. */
    if (status / 100 == 3)
        return is_plain_server;
    return status / 100 == 4 && status != 401 && status != 403 && status != 408 && status != 429;
}

static bool lacks_pprof(struct target *target, const struct detection *detection,
                        const struct listener_process *listener) {
    bool is_plain_server = listener->pid && !listener->is_go && !listener->is_forwarder;
    if (detection->contact == CONTACT_SILENT)
        return is_plain_server;
    if (detection->contact == CONTACT_UNKNOWN)
        return lacks_heap_profile(target, is_plain_server);
    return detection->is_not_http;
}

static void profile_as_process(struct target *target, struct detection *detection, pid_t pid) {
    target->pid = pid;
    target->local = true;
    target->profiled_as_process = true;
    /* A target that speaks HTTP keeps its service, as it may still serve metrics. */
    if (detection->contact != CONTACT_UNKNOWN)
        target->service = NULL;
    if (detection->contact != CONTACT_SILENT || detection->has_hung_up)
        *detection = (struct detection){.contact = CONTACT_KNOWN};
    target_runtime_detect(target);
    reporter_say(target->reporter, MESSAGE_INFO, "%s serves no Go profiles, so its process, %d, is profiled instead",
                 target_display_name(target), (int)pid);
}

/* Returns 0 if there is none. */
static pid_t process_to_profile(const struct target *target, const struct listener_process *listener) {
    if (target->pid)
        return target->pid;
    if (is_web_server(listener->executable))
        return find_master(listener->pid);
    if (listener->is_forwarder)
        return 0;
    return listener->pid;
}

bool native_fallback_check(struct target *target, struct detection *detection) {
    if (!HAS_NATIVE || !target->detected || detection->contact == CONTACT_KNOWN)
        return false;
    struct listener_process listener = {0};
    if (!target_find_any_listener(target, &listener))
        listener = (struct listener_process){0};
    pid_t pid = process_to_profile(target, &listener);
    if (!pid)
        return false;
    if (lacks_pprof(target, detection, &listener))
        profile_as_process(target, detection, pid);
    return true;
}
