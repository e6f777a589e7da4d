#include "command/target_selection.h"

#include <limits.h>
#include <unistd.h>

#include "base/fixed_limits.h"
#include "command/option_checks.h"
#include "connect/credentials.h"
#include "fleet/kube_selector.h"
#include "fleet/members.h"
#include "fleet/targets_file.h"
#include "run/target_runtime.h"
#include "system/system.h"

static bool same_query(const char *a, const char *b) {
    return strcmp(a ? a : "", b ? b : "") == 0;
}

static bool is_duplicate(const struct target_list *targets, const struct address *address) {
    vec_each(target, targets) {
        const struct address *other = &(*target)->access.address;
        if (strcmp(other->display, address->display) == 0 && same_query(other->query, address->query))
            return true;
    }
    return false;
}

/* `service` is NULL if the product has to be detected. */
static struct error *add_address(struct target_list *targets, const struct address *address,
                                 const struct service *service, bool named_by_user) {
    if (is_duplicate(targets, address))
        return NULL;
    if (targets->count == MAX_RUN_TARGETS)
        return error_new("one run takes %d targets at most", MAX_RUN_TARGETS);
    struct target *target = target_list_add_address(targets, address);
    target->service = service;
    target->named_by_user = named_by_user;
    return NULL;
}

static struct error *parse_and_add(struct target_list *targets, const char *text, const struct service *service,
                                   bool named_by_user) {
    struct address address;
    struct error *err = address_parse(targets->context->arena, text, &address);
    if (err)
        return err;
    return add_address(targets, &address, service, named_by_user);
}

static struct error *add_from_stream(struct target_list *targets, struct stream *in) {
    AUTO_FREE address_list addresses = {0};
    struct error *err = targets_file_read(targets->context->arena, in, &addresses);
    for (size_t i = 0; i < addresses.count && !err; i++)
        err = add_address(targets, &addresses.items[i], targets->catalog->chosen, true);
    return err;
}

static struct error *add_from_file(struct target_list *targets, const char *path) {
    AUTO(stream) in = NULL;
    if (strcmp(path, "-") == 0) {
        in = stream_from_fd(STDIN_FILENO);
        return error_wrap(add_from_stream(targets, in), "standard input");
    }
    struct error *err = stream_open(path, &in);
    if (err)
        return err;
    return error_wrap(add_from_stream(targets, in), "%s", path);
}

static struct error *add_argument(struct target_list *targets, const char *text) {
    /* The error leaves out everything up to an "@", which may be a password. */
    const char *at_sign = strrchr(text, '@');
    return error_wrap(parse_and_add(targets, text, targets->catalog->chosen, true), "%s", at_sign ? at_sign + 1 : text);
}

/* The variable holds addresses, separated by white space. `variable` may be NULL. */
static struct error *add_from_variable(struct target_list *targets, const char *variable,
                                       const struct service *service) {
    const char *value = variable ? getenv(variable) : NULL;
    if (!value)
        return NULL;
    struct bytes rest = bytes_of(value);
    for (struct bytes word = bytes_word(&rest); word.length; word = bytes_word(&rest)) {
        struct error *err = parse_and_add(targets, arena_copy(targets->context->arena, word), service, true);
        if (err)
            return error_wrap(err, "%s", variable);
    }
    if (targets->count)
        reporter_say(targets->reporter, MESSAGE_INFO, "no target was named, so it is taken from %s", variable);
    return NULL;
}

static struct error *add_from_environment(struct target_list *targets) {
    const struct catalog *catalog = targets->catalog;
    struct error *err = add_from_variable(targets, "CPROF_TARGET", catalog->chosen);
    for (size_t i = 0; i < catalog->count && !err && !targets->count; i++) {
        const struct service *service = catalog->services[i];
        err = add_from_variable(targets, credentials_address_variable(service), service);
    }
    return err;
}

/* Adds the first of the product's default ports that is listening. */
static struct error *add_if_listening(struct target_list *targets, const struct service *service,
                                      const loopback_ports *listening) {
    for (size_t i = 0; i < service->port_count; i++) {
        vec_each(port, listening) {
            if (port->port != service->ports[i])
                continue;
            const char *text = arena_printf(targets->context->arena, "%s:%u", port->host, port->port);
            reporter_say(targets->reporter, MESSAGE_INFO,
                         "no target was named, and %s is listening, the usual port of %s", text, service->name);
            return parse_and_add(targets, text, targets->catalog->chosen, false);
        }
    }
    return NULL;
}

static struct error *add_from_default_ports(struct target_list *targets) {
    AUTO_FREE loopback_ports listening = {0};
    listener_list_loopback_ports(&listening);
    for (size_t i = 0; i < targets->catalog->count; i++) {
        struct error *err = add_if_listening(targets, targets->catalog->services[i], &listening);
        if (err)
            return err;
    }
    const char *const *settings = targets->context->options->settings;
    if (targets->count > 1 && (settings[SETTING_TOKEN] || settings[SETTING_LOGIN]))
        return error_new("the credentials could be for any of these; name the target, or its product with --service");
    return NULL;
}

static struct error *add_default_targets(struct target_list *targets) {
    struct error *err = add_from_environment(targets);
    if (err || targets->count)
        return err;
    err = add_from_default_ports(targets);
    if (err || targets->count)
        return err;
    if (targets->catalog->chosen)
        return error_new("no %s is listening on its usual port here; name its address", targets->catalog->chosen->name);
    reporter_say(targets->reporter, MESSAGE_INFO,
                 "no target was named, and no known product is listening on its usual port");
    target_list_add_local(targets);
    return NULL;
}

static struct error *add_process(struct target_list *targets, const char *text) {
    const struct options *options = targets->context->options;
    int64_t pid = 0;
    bool is_valid = bytes_to_int(bytes_of(text), &pid) && pid > 0 && pid <= INT_MAX;
    bool has_exited = is_valid && getpgid((pid_t)pid) < 0;
    /* A process that has exited is accepted if there are files to collect for it. */
    bool accepts_exited = options_want_local_files(options) && !options->watch.enabled;
    if (!is_valid || (has_exited && !accepts_exited))
        return error_new("--pid: there is no process %s", text);

    /* One address and one process are two ways to the same service. */
    bool is_same_service = options->pids.count == 1 && targets->count == 1;
    struct target *target = is_same_service ? targets->items[0] : target_list_add_local(targets);
    if (has_exited) {
        target->previous_pid = (pid_t)pid;
        target->is_down = true;
        return NULL;
    }
    target->pid = (pid_t)pid;
    target->local = true;
    target_runtime_detect(target);
    return NULL;
}

static struct error *add_all(struct target_list *targets) {
    const struct options *options = targets->context->options;
    struct error *err = NULL;
    for (size_t i = 0; i < options->targets.count && !err; i++)
        err = add_argument(targets, options->targets.items[i]);
    if (!err && options->fleet.targets_file)
        err = add_from_file(targets, options->fleet.targets_file);
    for (size_t i = 0; i < options->pids.count && !err; i++)
        err = add_process(targets, options->pids.items[i]);
    if (!err && options->all_processes)
        target_list_add_local(targets)->all_processes = true;
    if (!err && options->fleet.selector)
        err = kube_selector_add_targets(targets);
    if (!err && !targets->count)
        err = add_default_targets(targets);
    if (!err && options->fleet.members)
        err = members_add_targets(targets);
    return err;
}

struct error *target_selection_run(struct run *run) {
    struct error *err = option_checks_targets(run->context.options);
    if (err)
        return err;
    if (run->context.options->command.count)
        return run_add_command(run);
    return add_all(&run->targets);
}
