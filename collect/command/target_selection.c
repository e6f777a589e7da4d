#include "command/target_selection.h"

#include <limits.h>
#include <unistd.h>

#include "base/fixed_limits.h"
#include "connect/credentials.h"
#include "fleet/kube_selector.h"
#include "fleet/members.h"
#include "fleet/targets_file.h"
#include "run/target_runtime.h"
#include "sources/disk/disk.h"
#include "sources/launch.h"
#include "sources/system/system.h"

static bool is_chosen(const struct run *run, const struct address *address) {
    vec_each(target, &run->targets) {
        const struct address *other = &(*target)->access.address;
        if (strcmp(other->display, address->display) == 0 &&
            strcmp(other->query ? other->query : "", address->query ? address->query : "") == 0)
            return true;
    }
    return false;
}

static struct error *add_parsed(struct run *run, const struct address *address, const struct service *service,
                                bool named) {
    if (is_chosen(run, address))
        return NULL;
    if (run->targets.count == MAX_RUN_TARGETS)
        return error_new("one run takes %d targets at most", MAX_RUN_TARGETS);
    struct target *target = target_list_add_address(&run->targets, address);
    target->service = service;
    target->named_by_user = named;
    return NULL;
}

static struct error *add_address(struct run *run, const char *text, const struct service *service, bool named) {
    struct address address;
    struct error *err = address_parse(run->context.arena, text, &address);
    return err ? err : add_parsed(run, &address, service, named);
}

static struct error *add_from_file(struct run *run, const char *path) {
    bool is_input = strcmp(path, "-") == 0;
    AUTO(stream) in = is_input ? stream_from_fd(STDIN_FILENO) : NULL;
    struct error *err = is_input ? NULL : stream_open(path, &in);
    if (err)
        return err;
    AUTO_FREE address_list addresses = {0};
    err = targets_file_read(run->context.arena, in, &addresses);
    for (size_t i = 0; i < addresses.count && !err; i++)
        err = add_parsed(run, &addresses.items[i], run->targets.catalog->chosen, true);
    return error_wrap(err, "%s", is_input ? "standard input" : path);
}

static struct error *add_named(struct run *run, const char *text) {
    /* What stands before an "@" may be a password. */
    const char *at = strrchr(text, '@');
    return error_wrap(add_address(run, text, run->targets.catalog->chosen, true), "%s", at ? at + 1 : text);
}

static struct error *add_from_variable(struct run *run, const char *variable, const struct service *service) {
    const char *value = variable ? getenv(variable) : NULL;
    struct error *err = NULL;
    for (struct bytes word, rest = bytes_of(value ? value : ""); !err && (word = bytes_word(&rest)).length;)
        err = error_wrap(add_address(run, arena_copy(run->context.arena, word), service, true), "%s", variable);
    if (!err && run->targets.count)
        reporter_say(&run->reporter, MESSAGE_INFO, "no target was named, so it is taken from %s", variable);
    return err;
}

static struct error *add_if_listening(struct run *run, const struct service *service, const loopback_ports *listening) {
    for (size_t i = 0; i < service->port_count; i++) {
        vec_each(port, listening) {
            if (port->port != service->ports[i])
                continue;
            const char *text = arena_printf(run->context.arena, "%s:%u", port->host, port->port);
            reporter_say(&run->reporter, MESSAGE_INFO, "no target was named, and %s is listening, the usual port of %s",
                         text, service->name);
            return add_address(run, text, run->targets.catalog->chosen, false);
        }
    }
    return NULL;
}

static struct error *add_from_ports(struct run *run) {
    AUTO_FREE loopback_ports listening = {0};
    listener_list_loopback_ports(&listening);
    struct error *err = NULL;
    for (size_t i = 0; i < run->targets.catalog->count && !err; i++)
        err = add_if_listening(run, run->targets.catalog->services[i], &listening);
    const char *const *settings = run->context.options->settings;
    if (!err && run->targets.count > 1 && (settings[SETTING_TOKEN] || settings[SETTING_LOGIN]))
        return error_new("the credentials could be for any of these; name the target, or its product with --service");
    return err;
}

static struct error *discover(struct run *run) {
    const struct catalog *catalog = run->targets.catalog;
    struct error *err = add_from_variable(run, "CPROF_TARGET", catalog->chosen);
    for (size_t i = 0; i < catalog->count && !err && !run->targets.count; i++)
        err = add_from_variable(run, catalog->services[i]->variables[VARIABLE_ADDRESS], catalog->services[i]);
    if (err || run->targets.count || (err = add_from_ports(run)) || run->targets.count)
        return err;
    if (catalog->chosen)
        return error_new("no %s is listening on its usual port here; name its address", catalog->chosen->name);
    reporter_say(&run->reporter, MESSAGE_INFO,
                 "no target was named, and no known product is listening on its usual port");
    target_list_add_local(&run->targets);
    return NULL;
}

static struct error *add_process(struct run *run, const char *text) {
    int64_t pid = 0;
    bool is_valid = bytes_to_int(bytes_of(text), &pid) && pid > 0 && pid <= INT_MAX;
    bool is_gone = is_valid && getpgid((pid_t)pid) < 0;
    if (!is_valid || (is_gone && (!disk_is_wanted(run->context.options) || run->context.options->watch.enabled)))
        return error_new("--pid: there is no process %s", text);
    /* One address and one process are two ways to the same service. */
    bool is_pair = run->context.options->pids.count == 1 && run->targets.count == 1;
    struct target *target = is_pair ? run->targets.items[0] : target_list_add_local(&run->targets);
    if (is_gone) {
        target->previous_pid = (pid_t)pid;
        target->is_down = true;
        return NULL;
    }
    target->pid = (pid_t)pid;
    target->local = true;
    target_runtime_detect(target);
    return NULL;
}

static struct error *check_fleet(const struct fleet_options *fleet) {
    enum { FEWEST_CONNECTIONS = 8, MAX_CONNECTIONS = 10000 };
    if (fleet->members && fleet->selector)
        return error_new("--members and --selector can't go together; choose one");
    if (!fleet->selector && (fleet->namespace || fleet->container || fleet->kubeconfig || fleet->context))
        return error_new("--namespace, --container, --kubeconfig and --context go with --selector or --pod");
    if (!fleet->selector && !fleet->members && (fleet->port || fleet->trust_discovered))
        return error_new("--port and --trust-discovered go with --members or --selector; a target is host:port");
    if (fleet->connections && (fleet->connections < FEWEST_CONNECTIONS || fleet->connections > MAX_CONNECTIONS))
        return error_new("--connections must be from %d to %d", FEWEST_CONNECTIONS, MAX_CONNECTIONS);
    return NULL;
}

static struct error *add_all(struct run *run) {
    const struct options *options = run->context.options;
    struct error *err = NULL;
    for (size_t i = 0; i < options->targets.count && !err; i++)
        err = add_named(run, options->targets.items[i]);
    if (!err && options->fleet.targets_file)
        err = add_from_file(run, options->fleet.targets_file);
    for (size_t i = 0; i < options->pids.count && !err; i++)
        err = add_process(run, options->pids.items[i]);
    if (options->all_processes)
        target_list_add_local(&run->targets)->all_processes = true;
    if (!err && options->fleet.selector)
        err = kube_selector_add_targets(&run->targets);
    if (!err && !run->targets.count)
        err = discover(run);
    return !err && options->fleet.members ? members_add_targets(&run->targets) : err;
}

struct error *target_selection_run(struct run *run) {
    const struct options *options = run->context.options;
    const struct fleet_options *fleet = &options->fleet;
    if (options->command.count && (options->targets.count || options->pids.count || options->all_processes ||
                                   fleet->targets_file || fleet->members || fleet->selector))
        return error_new("a command after -- must be the only target; options go before the --");
    if (options->trace_allocations &&
        (!options->pids.count || options->targets.count || !(run->context.captures & CAPTURE_BIT(CAPTURE_HEAP))))
        return error_new("--trace-allocations takes a --pid, the heap capture and no address; a command after -- has "
                         "its allocations sampled without it");
    struct error *err = check_fleet(fleet);
    return err ? err : options->command.count ? run_add_command(run) : add_all(run);
}
