#include "command/option_checks.h"

#include "base/timestamp.h"
#include "base/units.h"
#include "core/schedule.h"
#include "upload/destination.h"

enum { MAX_KEPT_SNAPSHOTS = 1000, DEFAULT_BUNDLES = 5, DEFAULT_DISK = 1 << 30, MIN_DISK = 256 << 10, MIN_SIZE = 4000 };

static int64_t given_or(int64_t given, int64_t usual) {
    return given ? given : usual;
}

static struct error *check_watch(const struct options *options) {
    const struct watch_options *watch = &options->watch;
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
    return watch->max_disk < MIN_DISK ? error_new("--max-disk must be at least %s", units_size(MIN_DISK).text) : NULL;
}

struct error *option_checks_watch(struct options *options) {
    struct watch_options *watch = &options->watch;
    if (!watch->enabled)
        return watch->keep || watch->check_period || watch->cool_down || watch->max_disk || watch->max_bundles >= 0
                   ? error_new("--keep, --check-every, --cool-down, --max-bundles and --max-disk need --watch")
                   : NULL;
    watch->keep = given_or(watch->keep, 5 * MINUTE);
    watch->check_period = given_or(watch->check_period, SECOND);
    watch->cool_down = given_or(watch->cool_down, 10 * MINUTE);
    watch->max_disk = given_or(watch->max_disk, DEFAULT_DISK);
    watch->max_bundles = watch->max_bundles < 0 ? DEFAULT_BUNDLES : watch->max_bundles;
    options->since = given_or(options->since, watch->keep);
    return check_watch(options);
}

struct error *option_checks_delivery(const struct options *options) {
    const struct upload_options *upload = &options->upload;
    if ((options->max_size || upload->url) && options->output.as_folder)
        return error_new("--max-size and --upload take an archive; leave out --archive=false");
    if (options->max_size && options->max_size < MIN_SIZE)
        return error_new("--max-size must be at least %dKB; write its unit, as in 25MB", MIN_SIZE / 1000);
    if (!upload->url)
        return upload->form_field || upload->headers.count || upload->ca_file
                   ? error_new("there is nowhere to upload to; give --upload, --upload-url-file or CPROF_UPLOAD_URL")
                   : NULL;
    if (options->output.path && output_is_stream(&options->output))
        return error_new("--upload needs a file to send; name one with --output, or send it later with "
                         "`cprof-debug upload FILE`");
    if (options->watch.enabled && options->watch.max_bundles != 1 && !destination_accepts_many_files(upload))
        return error_new("each bundle would replace the last at that URL; add --max-bundles 1, or put {name} in it");
    return destination_check(upload);
}
