/* A watch, from the options to the exit status. It writes bundle after bundle, until a limit or a signal ends it. */
#include <stdio.h>

#include "base/units.h"
#include "command/command.h"
#include "command/deliver.h"
#include "command/dry_run.h"
#include "command/target_selection.h"
#include "command/watch_status.h"
#include "watch/output_dir.h"

enum {
    MARGIN_BYTES = 64 << 10,          /* of --max-disk, set aside for the manifest and tar's headers */
    MIN_FREE_BYTES = 2 * MARGIN_BYTES /* with less of --max-disk left, no bundle is started */
};

struct watch_command_state {
    const struct options *options;
    struct console console;
    struct run *run;
    struct watcher *watcher;
    struct output_dir dir;
    char *output_path; /* of the current bundle */
    int64_t bundle_count;
    bool any_incomplete, is_over;
};

static void show_waiting(void *context) {
    struct watch_command_state *watch = context;
    if (!console_can_draw(&watch->console))
        return;
    AUTO_BUFFER text = {0};
    watch_status_format(&text, watch->watcher);
    if (watch->bundle_count)
        buffer_printf(&text, " | %lld written", (long long)watch->bundle_count);
    console_draw_bar(&watch->console, watcher_nearest(watch->watcher).state->progress, CONSOLE_SHORT_BAR, text.data);
}

/* Names the bundle after the current time. */
static void update_output_path(struct watch_command_state *watch) {
    free(watch->output_path);
    watch->output_path = output_dir_path(&watch->dir, timestamp_now());
    watch->run->output.path = watch->output_path;
}

static char *describe_watch(const struct run *run, const struct conditions *conditions) {
    const struct options *options = run->context.options;
    const struct target *first = run->targets.items[0];
    AUTO_BUFFER text = {0};
    if (run->targets.count > 1)
        buffer_printf(&text, "%zu targets", run->targets.count);
    else if (first->has_address && *target_product(first))
        buffer_printf(&text, "%s at %s", target_product(first), target_display_name(first));
    else if (first->has_address)
        buffer_add_text(&text, target_display_name(first));
    else if (first->pid)
        buffer_printf(&text, "process %d", (int)first->pid);
    else
        buffer_add_text(&text, "this machine");
    for (size_t i = 0; i < conditions->count; i++)
        buffer_printf(&text, " %s '%s'", i == 0 ? "for" : "or", conditions->items[i].text);
    buffer_printf(&text, "; a bundle will hold %s from before and %s after",
                  units_duration(timestamp_seconds(options->watch.keep)).text,
                  units_duration(timestamp_seconds(options->duration)).text);
    return buffer_take(&text);
}

/* A watch that a supervisor has restarted must still observe the cool-down. */
static void resume_cool_down(struct watch_command_state *watch) {
    int64_t newest = output_dir_scan(&watch->dir).newest;
    if (!newest)
        return;
    int64_t cool_down = watch->options->watch.cool_down;
    int64_t elapsed = timestamp_now() - newest;
    int64_t left = cool_down - MAX(elapsed, 0);
    if (left <= 0)
        return;
    watch->watcher->cool_down_end = loop_now() + left;
    reporter_say(&watch->run->reporter, MESSAGE_INFO,
                 "the cool-down after the bundle of %s UTC lasts for %s more; --cool-down sets it",
                 timestamp_format(newest, TIMESTAMP_CLOCK).text, units_duration(timestamp_seconds(left)).text);
}

/* It is an error only if no bundle has been written. */
static struct error *end_for_lack_of_disk(struct watch_command_state *watch, int64_t used) {
    watch->is_over = true;
    AUTO(error) err = error_new("the bundles take %s, which leaves too little of --max-disk %s; move them away",
                                units_size((double)used).text, units_size((double)watch->options->watch.max_disk).text);
    if (watch->bundle_count == 0)
        return TAKE(err);
    reporter_say(&watch->run->reporter, MESSAGE_WARNING, "the watch ends: %s", error_message(err));
    return NULL;
}

static struct error *begin_bundle(struct watch_command_state *watch) {
    struct run *run = watch->run;
    int64_t used = (int64_t)output_dir_scan(&watch->dir).size;
    int64_t available = watch->options->watch.max_disk - used;
    bool has_previous = run->reporter.spool != NULL;
    if (available < MIN_FREE_BYTES || (has_previous && spool_has_overflowed(run->reporter.spool)))
        return end_for_lack_of_disk(watch, used);
    if (has_previous)
        run_reset(run);
    update_output_path(watch);
    struct error *err = run_begin(run);
    if (err)
        return err;
    /* For a moment, each byte is on the disk twice: in the spool, and in the archive. */
    spool_set_limit(run->reporter.spool, (uint64_t)(available - MARGIN_BYTES) / 2);
    return NULL;
}

static void count_bundle(struct watch_command_state *watch) {
    const struct watch_options *options = &watch->options->watch;
    struct reporter *reporter = &watch->run->reporter;
    watch->watcher->cool_down_end = loop_now() + options->cool_down;
    watch->bundle_count++;
    bool is_last = watch->bundle_count == options->max_bundles;
    watch->is_over = is_last || watcher_are_all_gone(watch->watcher) || watch->run->signalled;
    if (is_last && options->max_bundles > 1)
        reporter_say(reporter, MESSAGE_INFO, "the watch ends, as --max-bundles is %lld",
                     (long long)options->max_bundles);
    else if (!watch->is_over)
        reporter_say(reporter, MESSAGE_INFO, "watching on; the next bundle can start in %s",
                     units_duration(timestamp_seconds(options->cool_down)).text);
}

static struct error *wait_and_collect(struct watch_command_state *watch) {
    struct run *run = watch->run;
    enum watcher_cause cause = WATCHER_STOPPED;
    struct error *err = watcher_wait(watch->watcher, &cause);
    console_clear_bar(&watch->console);
    if (cause == WATCHER_STOPPED) {
        message_dedup_flush(run->reporter.dedup);
        output_abandon(&run->output);
        watch->is_over = true;
        if (!err)
            reporter_say(&run->reporter, MESSAGE_INFO, "stopped after %lld bundle%s", (long long)watch->bundle_count,
                         watch->bundle_count == 1 ? "" : "s");
        return err;
    }
    update_output_path(watch);
    watcher_collect(watch->watcher, cause);
    if (!deliver_bundle(run, &watch->console))
        watch->any_incomplete = true;
    count_bundle(watch);
    return NULL;
}

static struct error *watch_until_over(struct watch_command_state *watch, const struct conditions *conditions) {
    AUTO(watcher) watcher = NULL;
    struct error *err = watcher_new(watch->run, conditions, &watcher);
    if (!err)
        err = begin_bundle(watch);
    if (err)
        return err;
    watch->watcher = watcher;
    AUTO_FREE char *description = describe_watch(watch->run, conditions);
    reporter_say(&watch->run->reporter, MESSAGE_INFO, "watching %s", description);
    resume_cool_down(watch);
    deliver_check_expiry(watch->options, 24 * HOUR);
    while (!err && !watch->is_over) {
        err = wait_and_collect(watch);
        if (!watch->is_over)
            err = begin_bundle(watch);
    }
    return err;
}

static void print_dry_run(const struct run *run, const struct conditions *conditions) {
    AUTO_FREE char *description = describe_watch(run, conditions);
    printf("Would watch %s.\nUntil then it takes only snapshots, and checks every %s.\n", description,
           units_duration(timestamp_seconds(run->context.options->watch.check_period)).text);
    dry_run_print(run);
}

/* Creates the run, and finds its targets. `catalog` must outlive the run. */
static struct error *prepare_run(struct watch_command_state *watch, struct catalog *catalog) {
    const struct options *options = watch->options;
    struct error *err = catalog_load(options->arena, options->service, catalog);
    if (!err)
        err = output_dir_open(options, &watch->dir);
    if (!err)
        err = run_new(options, catalog, console_observer(&watch->console), &watch->run);
    if (err)
        return err;
    watch->console.run = watch->run;
    watch->console.show_waiting = show_waiting;
    watch->console.show_waiting_context = watch;
    update_output_path(watch);
    if (watch->dir.single_path)
        err = output_check_path(&watch->run->output);
    if (!err)
        err = target_selection_run(watch->run);
    if (!err)
        err = run_preflight(watch->run);
    return err;
}

int command_watch(const struct options *options) {
    struct watch_command_state watch = {.options = options, .console = console_new(options->quiet)};
    struct conditions conditions;
    struct catalog catalog;
    struct error *err = condition_parse_all(options->arena, &options->watch, &conditions);
    if (!err)
        err = prepare_run(&watch, &catalog);
    if (!err && options->dry_run)
        print_dry_run(watch.run, &conditions);
    else if (!err)
        err = watch_until_over(&watch, &conditions);

    int status = watch.any_incomplete ? EXIT_INCOMPLETE : EXIT_COMPLETE;
    if (err)
        status = command_report_error(err);
    console_finish(watch.run && watch.run->signalled);
    run_cleanup(&watch.run);
    free(watch.output_path);
    return status;
}
