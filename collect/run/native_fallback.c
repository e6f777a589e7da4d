#include "run/native_fallback.h"

#include "io/gzip.h"
#include "run/target_runtime.h"
#include "sources/system/procfs.h"
#include "sources/system/system.h"

#ifdef CPROF_NATIVE
enum { HAS_NATIVE = true };
#else
enum { HAS_NATIVE = false };
#endif

/* They pass requests on, as tunnels do, but are services in their own right too. */
static const char *const web_servers[] = {"apache2", "envoy", "haproxy", "httpd", "nginx"};

static bool is_web_server(const char *name) {
    for (size_t i = 0; i < COUNT_OF(web_servers); i++)
        if (strcmp(name, web_servers[i]) == 0)
            return true;
    return false;
}

/* Its workers hold the listening socket too. */
static pid_t find_master(pid_t pid) {
    struct procfs_task task, parent;
    while (procfs_read_task(pid, 0, &task) && procfs_read_task(task.parent, 0, &parent) &&
           strcmp(task.name, parent.name) == 0)
        pid = task.parent;
    return pid;
}

struct heap_answer {
    long status;
    bool is_profile;
};

static void on_reply(void *context, const struct http_reply *reply) {
    *(struct heap_answer *)context = (struct heap_answer){reply->status, gzip_has_magic(reply->head)};
}

/* A program may register some of the handlers and no index. */
static bool lacks_heap_profile(struct target *target, bool is_plain_server) {
    struct heap_answer answer = {0};
    struct http_call *call = NULL;
    AUTO_FREE char *path = xasprintf("%sheap", target->service->profiles.path);
    struct http_request request = {&target->access, path, detect_timeout(target), .done = on_reply, .context = &answer};
    http_client_get(target->context->client, request, &call);
    while (call)
        loop_run_once(target->context->loop);
    long status = answer.status;
    if (status / 100 == 2)
        return !answer.is_profile;
    /* From a proxy or a Go program, it may lead to a login that stands before the profiles. */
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
    /* One that speaks HTTP may still have metrics. */
    if (detection->contact != CONTACT_UNKNOWN)
        target->service = NULL;
    if (detection->contact != CONTACT_SILENT || detection->has_hung_up)
        *detection = (struct detection){.contact = CONTACT_KNOWN};
    target_runtime_detect(target);
    reporter_say(target->reporter, MESSAGE_INFO, "%s serves no Go profiles, so its process, %d, is profiled instead",
                 target_display_name(target), (int)pid);
}

bool native_fallback_check(struct target *target, struct detection *detection) {
    if (!HAS_NATIVE || !target->detected || detection->contact == CONTACT_KNOWN)
        return false;
    struct listener_process listener = {0};
    if (!target_find_any_listener(target, &listener))
        listener = (struct listener_process){0};
    pid_t pid = target->pid;
    if (!pid && is_web_server(listener.executable))
        pid = find_master(listener.pid);
    else if (!pid && !listener.is_forwarder)
        pid = listener.pid;
    if (pid && lacks_pprof(target, detection, &listener))
        profile_as_process(target, detection, pid);
    return pid != 0;
}
