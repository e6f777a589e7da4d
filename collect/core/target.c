#include "core/target.h"

#include <ctype.h>
#include <limits.h>
#include <unistd.h>

#include "formats/pprof/pprof.h"
#include "model/wait_marker.h"
#include "sources/system/procfs.h"
#include "sources/system/system.h"

static void on_refusals_due(void *target) {
    target_flush_refusals(target);
}

static struct target *add(struct run *run) {
    struct target *target = xmalloc(sizeof *target);
    *target = (struct target){.run = run, .folder = "", .version = "", .node = "", .printed_messages = interner_new()};
    target->refusals.timer = (struct timer){.fire = on_refusals_due, .context = target};
    vec_push(&run->targets, target);
    return target;
}

struct target *target_add_address(struct run *run, const struct address *address) {
    struct target *target = add(run);
    target->has_address = true;
    target->access.address = *address;
    return target;
}

struct target *target_add_local(struct run *run, pid_t pid) {
    struct target *target = add(run);
    target->pid = pid;
    target->local = true;
    return target;
}

void target_free(struct target *target) {
    loop_disarm(target->run->loop, &target->refusals.timer);
    vec_free(&target->refusals.needs);
    vec_free(&target->source_states);
    vec_free(&target->processes);
    interner_free(target->printed_messages);
    free(target);
}

/* The machine's name, and where one run has several targets, what tells them apart. */
static char *natural_name(const struct target *target) {
    const struct address *address = &target->access.address;
    if (target->origin.name)
        return xstrdup(target->origin.name);
    char here[HOST_NAME_MAX + 1] = "localhost";
    gethostname(here, sizeof here - 1);
    const char *machine = target->local ? here : address->host;
    if (target->run->targets.count == 1)
        return xstrdup(machine);
    if (target->all_processes)
        return xasprintf("%s-all", machine);
    if (!target->has_address)
        return xasprintf("%s-pid%d", machine, (int)target->pid);
    if (address->socket_path)
        return xasprintf("%s-%.*s", machine, BYTES_ARG(bytes_base_name(bytes_of(address->socket_path))));
    return xasprintf("%s-%u%s", machine, address->port, address->prefix);
}

static const char *fit_for_folder(struct arena *arena, const char *name) {
    enum { LONGEST = 120 };
    char *fit = arena_copy(arena, bytes_prefix(bytes_of(name), LONGEST));
    for (char *at = fit; *at; at++)
        if (!isalnum((unsigned char)*at) && *at != '-' && (*at != '.' || at == fit))
            *at = '_';
    return fit;
}

void target_name_all(struct run *run) {
    AUTO(interner) taken = interner_new();
    vec_each(each, &run->targets) {
        struct target *target = *each;
        AUTO_FREE char *natural = natural_name(target);
        AUTO_FREE char *masked = redact_text(run->redactor, natural);
        const char *base = target->name = fit_for_folder(run->arena, masked);
        for (size_t i = 2; interner_find(taken, bytes_of(target->name)) != INTERNER_NOT_FOUND; i++)
            target->name = arena_printf(run->arena, "%s-%zu", base, i);
        interner_add(taken, bytes_of(target->name));
        if (run->targets.count > 1)
            target->folder = arena_printf(run->arena, "targets/%s", target->name);
    }
}

bool target_find_any_listener(const struct target *target, struct listener_process *listener) {
    const struct address *address = &target->access.address;
    /* With a prefix or a query, what listens there passes the requests on to someone else. */
    if (!target->peer || target->access.settings[SETTING_PROXY] || *address->prefix || address->query)
        return false;
    if (address->socket_path)
        return listener_find_unix(address->socket_path, listener);
    return listener_find_tcp(target->peer, address->port, listener);
}

bool target_find_listener(const struct target *target, struct listener_process *listener) {
    return target_find_any_listener(target, listener) && listener->is_go && !listener->is_forwarder;
}

bool target_find_process(struct target *target) {
    struct listener_process listener;
    if (!target_find_listener(target, &listener) || listener.pid == target->pid)
        return false;
    target->pid = listener.pid;
    target->local = true;
    return true;
}

void target_follow_restart(struct target *target) {
    pid_t before = target->pid;
    if (!before || target->profiled_as_process || getpgid(before) >= 0 || !target_find_process(target))
        return;
    target->previous_pid = before;
    target_note(target, CAPTURE_NONE, "the service has restarted: process %d is gone, and %d listens in its place",
                (int)before, (int)target->pid);
}

const char *target_product(const struct target *target) {
    if (target->is_dotnet)
        return "dotnet";
    if (target->is_jvm)
        return "java";
    return target_has_pprof(target) && !target->is_unconfirmed ? target->service->name : "";
}

static void add_masked(const struct target *target, cJSON *entry, const char *key, const char *text) {
    AUTO_FREE char *masked = redact_text(target->run->redactor, text);
    json_add_text(entry, key, masked);
}

void target_update_manifest(struct target *target) {
    cJSON *entry = cJSON_CreateObject();
    json_add_text(entry, "name", target->name);
    add_masked(target, entry, "address", target->has_address ? target->access.address.display : "");
    json_add_text(entry, "service", target_product(target));
    add_masked(target, entry, "version", target->version);
    add_masked(target, entry, "node", target->node);
    json_add_text(entry, "group", target->origin.group ? target->origin.group : "");
    json_add_text(entry, "folder", target->folder);
    cJSON_AddBoolToObject(entry, "local", target->local);
    manifest_put(target->run->manifest, "targets", "name", entry);
}

const char *target_display_name(const struct target *target) {
    if (target->origin.name)
        return target->origin.name;
    return target->has_address ? target->access.address.display : target->name;
}

char *target_snapshot_file(const struct target *target, size_t snapshot, const char *name) {
    return xasprintf("%s/%s", schedule_folder(&target->run->schedule, snapshot).text, name);
}

char *target_path(const struct target *target, const char *file) {
    return xasprintf("%s%s%s", target->folder, *target->folder ? "/" : "", file);
}

struct spool_file *target_create_file(struct target *target, const char *file, const char *kind, enum spool_mode mode) {
    AUTO_FREE char *path = target_path(target, file);
    struct spool_label label = {.target = target->name, .path = path, .kind = kind, .start = run_date(target->run)};
    return spool_create(target->run->spool, label, mode);
}

void target_store_json(struct target *target, enum capture capture, const char *name, const char *kind,
                       const cJSON *document) {
    AUTO_FREE char *text = alloc_check(cJSON_Print(document));
    struct spool_file *file = target_create_file(target, name, kind, SPOOL_WHOLE);
    spool_write(file, bytes_of(text));
    spool_write(file, bytes_of("\n"));
    target_check(target, capture, name, spool_keep(file));
}

void target_store_profile(struct target *target, enum capture capture, size_t snapshot, const char *name,
                          const struct profile *profile) {
    if (target->namer.take) {
        target->namer.take(target->namer.context, capture, snapshot, name, profile);
        return;
    }
    AUTO_BUFFER packed = {0};
    AUTO(profile) labelled = wait_marker_to_labels(profile);
    pprof_write(labelled ? labelled : profile, &packed);
    AUTO_FREE char *path = target_snapshot_file(target, snapshot, name);
    struct spool_file *file = target_create_file(target, path, profile_kind_name(profile->kind), SPOOL_WHOLE);
    if (profile->time)
        spool_label(file)->start = profile->time;
    spool_label(file)->duration = profile->duration;
    spool_write(file, buffer_bytes(&packed));
    target_check(target, capture, path, spool_keep(file));
}

bool target_has_ended(struct target *target) {
    struct procfs_task task = {.started_s = -1};
    bool lives = procfs_read_if_alive(target->pid, &task);
    if (target->first_seen.pid != target->pid) {
        target->first_seen = (struct target_process){target->pid, task.started_s};
        target->processes.count = 0;
        vec_push(&target->processes, target->first_seen);
    }
    return !lives || task.started_s != target->first_seen.started_s;
}
