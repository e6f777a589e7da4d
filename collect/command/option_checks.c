#include "command/option_checks.h"

#include "base/timestamp.h"
#include "base/units.h"
#include "core/schedule.h"
#include "upload/destination.h"

enum {
    DEFAULT_MAX_BUNDLES = 5,
    DEFAULT_MAX_DISK = 1 << 30,
    MIN_MAX_DISK = 256 << 10,
    MIN_MAX_SIZE = 4000,
    MAX_KEPT_SNAPSHOTS = 1000,
    MAX_SNAPSHOTS = 10000,
    MAX_FREQUENCY = 10000,
    MIN_CONNECTIONS = 8,
    MAX_CONNECTIONS = 10000,
};

static void set_default(int64_t *option, int64_t default_value) {
    if (!*option)
        *option = default_value;
}

static void set_watch_defaults(struct options *options) {
    struct watch_options *watch = &options->watch;
    set_default(&watch->keep, 5 * MINUTE);
    set_default(&watch->check_period, SECOND);
    set_default(&watch->cool_down, 10 * MINUTE);
    set_default(&watch->max_disk, DEFAULT_MAX_DISK);
    set_default(&options->since, watch->keep);
    if (watch->max_bundles < 0)
        watch->max_bundles = DEFAULT_MAX_BUNDLES;
}

struct error *option_checks_watch(struct options *options) {
    const struct watch_options *watch = &options->watch;
    if (!watch->enabled) {
        if (watch->keep || watch->check_period || watch->cool_down || watch->max_disk || watch->max_bundles >= 0)
            return error_new("--keep, --check-every, --cool-down, --max-bundles and --max-disk need --watch");
        return NULL;
    }
    set_watch_defaults(options);
    if (!watch->conditions.count)
        return error_new("--watch needs something to wait for, such as --when 'cpu > 80%%'");
    if (options->command.count)
        return error_new("a command after -- can't be watched; start it, and name it with --pid");
    if (watch->check_period < 100 * MILLISECOND)
        return error_new("--check-every must be at least 100ms");
    if (watch->keep < SECOND)
        return error_new("--keep must be at least 1s");
    if (schedule_plan(watch->keep, options->interval).count > MAX_KEPT_SNAPSHOTS)
        return error_new("that would keep more than %d snapshots; choose a longer --interval or a shorter --keep",
                         MAX_KEPT_SNAPSHOTS);
    if (watch->max_disk < MIN_MAX_DISK)
        return error_new("--max-disk must be at least %s", units_size(MIN_MAX_DISK).text);
    return NULL;
}

struct error *option_checks_delivery(const struct options *options) {
    const struct upload_options *upload = &options->upload;
    if ((options->max_size || upload->url) && options->output.as_folder)
        return error_new("--max-size and --upload take an archive; leave out --archive=false");
    if (options->max_size && options->max_size < MIN_MAX_SIZE)
        return error_new("--max-size must be at least %dKB; write its unit, as in 25MB", MIN_MAX_SIZE / 1000);
    if (!upload->url) {
        if (upload->form_field || upload->headers.count || upload->ca_file)
            return error_new("there is nowhere to upload to; give --upload, --upload-url-file or CPROF_UPLOAD_URL");
        return NULL;
    }
    if (options->output.path && output_is_stream(&options->output))
        return error_new("--upload needs a file to send; name one with --output, or send it later with "
                         "`cprof-debug upload FILE`");
    if (options->watch.enabled && options->watch.max_bundles != 1 && !destination_accepts_many_files(upload))
        return error_new("each bundle would replace the last at that URL; add --max-bundles 1, or put {name} in it");
    return destination_check(upload);
}

struct error *option_checks_collection(const struct options *options) {
    if (!capture_chosen(options->captures))
        return error_new("--capture leaves nothing to collect");
    if (options->frequency < 1 || options->frequency > MAX_FREQUENCY)
        return error_new("--frequency must be from 1 to %d", MAX_FREQUENCY);
    if (options->duration < SECOND)
        return error_new("--duration must be at least 1s, the shortest CPU profile that Go takes");
    if (options->interval && options->interval < 100 * MILLISECOND)
        return error_new("--interval must be at least 100ms");
    if (schedule_plan(options->duration, options->interval).count > MAX_SNAPSHOTS)
        return error_new("that would be more than %d snapshots; choose a longer --interval", MAX_SNAPSHOTS);
    return NULL;
}

static struct error *check_fleet(const struct fleet_options *fleet) {
    if (fleet->members && fleet->selector)
        return error_new("--members and --selector can't go together; choose one");
    if (!fleet->selector && (fleet->namespace || fleet->container || fleet->kubeconfig || fleet->context))
        return error_new("--namespace, --container, --kubeconfig and --context go with --selector or --pod");
    if (!fleet->selector && !fleet->members && (fleet->port || fleet->trust_discovered))
        return error_new("--port and --trust-discovered go with --members or --selector; a target is host:port");
    if (fleet->connections && (fleet->connections < MIN_CONNECTIONS || fleet->connections > MAX_CONNECTIONS))
        return error_new("--connections must be from %d to %d", MIN_CONNECTIONS, MAX_CONNECTIONS);
    return NULL;
}

struct error *option_checks_targets(const struct options *options) {
    const struct fleet_options *fleet = &options->fleet;
    bool names_targets = options->targets.count || options->pids.count || options->all_processes ||
                         fleet->targets_file || fleet->members || fleet->selector;
    if (options->command.count && names_targets)
        return error_new("a command after -- must be the only target; options go before the --");
    bool wants_heap = capture_chosen(options->captures) & CAPTURE_BIT(CAPTURE_HEAP);
    if (options->trace_allocations && (!options->pids.count || options->targets.count || !wants_heap))
        return error_new("--trace-allocations takes a --pid, the heap capture and no address; a command after -- has "
                         "its allocations sampled without it");
    return check_fleet(fleet);
}
