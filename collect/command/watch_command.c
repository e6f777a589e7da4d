/* A watch, from the options to the exit status: bundle after bundle, until a cap or a signal ends it. */
#include <stdio.h>

#include "base/units.h"
#include "command/command.h"
#include "command/deliver.h"
#include "command/dry_run.h"
#include "command/target_selection.h"
#include "command/watch_status.h"
#include "watch/output_dir.h"

/* Of --max-disk: what is set aside for the manifest and for tar's headers, and the least that is worth a bundle. */
enum { MARGIN_BYTES = 64 << 10, MIN_ROOM = 2 * MARGIN_BYTES };

struct watch_command_state {
    struct console console; /* first, so that its callback finds the rest */
    const struct options *options;
    struct run *run;
    struct watcher *watcher;
    struct output_dir shelf;
    char *path; /* the run's output */
    int64_t bundles;
    bool incomplete, over;
};

static void show_wait(struct console *console) {
    const struct watch_command_state *vigil = (struct watch_command_state *)console;
    if (!console_can_draw(console))
        return;
    AUTO_BUFFER words = {0};
    watch_status_format(&words, vigil->watcher);
    if (vigil->bundles)
        buffer_printf(&words, " | %lld written", (long long)vigil->bundles);
    console_draw_bar(console, watcher_nearest(vigil->watcher).standing->nearness, CONSOLE_SHORT_BAR, words.data);
}

static void name_output(struct watch_command_state *vigil) {
    free(vigil->path);
    vigil->run->output.path = vigil->path = output_dir_path(&vigil->shelf, timestamp_now());
}

static char *describe_plan(const struct run *run, const struct conditions *conditions) {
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
        buffer_printf(&text, " %s '%s'", i ? "or" : "for", conditions->items[i].text);
    buffer_printf(&text, "; a bundle will hold %s from before and %s after",
                  units_duration(timestamp_seconds(run->context.options->watch.keep)).text,
                  units_duration(timestamp_seconds(run->context.options->duration)).text);
    return buffer_take(&text);
}

/* A watch that a supervisor has started again must not get round the cool-down. */
static void resume_cool_down(struct watch_command_state *vigil) {
    int64_t cool_down = vigil->options->watch.cool_down, newest = output_dir_scan(&vigil->shelf).newest;
    int64_t left = newest ? MIN(newest + cool_down - timestamp_now(), cool_down) : 0;
    if (left <= 0)
        return;
    vigil->watcher->rests_until = loop_now() + left;
    reporter_say(&vigil->run->reporter, MESSAGE_INFO,
                 "the cool-down after the bundle of %s UTC lasts for %s more; --cool-down sets it",
                 timestamp_format(newest, TIMESTAMP_CLOCK).text, units_duration(timestamp_seconds(left)).text);
}

/* Each byte lies on the disk twice for a moment: in the spool, and in the archive. */
static struct error *begin_bundle(struct watch_command_state *vigil) {
    struct run *run = vigil->run;
    int64_t most = vigil->options->watch.max_disk, used = (int64_t)output_dir_scan(&vigil->shelf).size;
    if (most - used < MIN_ROOM || (run->reporter.spool && spool_has_overflowed(run->reporter.spool))) {
        vigil->over = true;
        AUTO(error) full = error_new("the bundles take %s, which leaves too little of --max-disk %s; move them away",
                                     units_size((double)used).text, units_size((double)most).text);
        if (vigil->bundles)
            reporter_say(&run->reporter, MESSAGE_WARNING, "the watch ends: %s", error_message(full));
        return vigil->bundles ? NULL : TAKE(full);
    }
    if (run->reporter.spool)
        run_reset(run);
    name_output(vigil);
    struct error *err = run_begin(run);
    if (!err)
        spool_set_limit(run->reporter.spool, (uint64_t)(most - used - MARGIN_BYTES) / 2);
    return err;
}

static void count_bundle(struct watch_command_state *vigil) {
    const struct watch_options *watch = &vigil->options->watch;
    vigil->watcher->rests_until = loop_now() + watch->cool_down;
    bool is_last = ++vigil->bundles == watch->max_bundles;
    vigil->over = is_last || watcher_are_all_gone(vigil->watcher) || vigil->run->signalled;
    if (is_last && watch->max_bundles > 1)
        reporter_say(&vigil->run->reporter, MESSAGE_INFO, "the watch ends, as --max-bundles is %lld",
                     (long long)watch->max_bundles);
    else if (!vigil->over)
        reporter_say(&vigil->run->reporter, MESSAGE_INFO, "watching on; the next bundle can start in %s",
                     units_duration(timestamp_seconds(watch->cool_down)).text);
}

static struct error *await_bundle(struct watch_command_state *vigil) {
    enum watcher_cause cause = WATCHER_STOPPED;
    struct error *err = watcher_wait(vigil->watcher, &cause);
    console_clear_bar(&vigil->console);
    if (cause == WATCHER_STOPPED) {
        message_dedup_flush(vigil->run->reporter.dedup);
        output_abandon(&vigil->run->output);
        vigil->over = true;
        if (!err)
            reporter_say(&vigil->run->reporter, MESSAGE_INFO, "stopped after %lld bundle%s", (long long)vigil->bundles,
                         vigil->bundles == 1 ? "" : "s");
        return err;
    }
    name_output(vigil);
    watcher_collect(vigil->watcher, cause);
    vigil->incomplete |= !deliver_bundle(vigil->run, &vigil->console);
    count_bundle(vigil);
    return NULL;
}

static struct error *keep_watch(struct watch_command_state *vigil, const struct conditions *conditions) {
    name_output(vigil);
    struct error *err = vigil->shelf.only_path ? output_check_path(&vigil->run->output) : NULL;
    if (err || (err = target_selection_run(vigil->run)) || (err = run_preflight(vigil->run)))
        return err;
    AUTO_FREE char *plan = describe_plan(vigil->run, conditions);
    if (vigil->options->dry_run) {
        printf("Would watch %s.\nUntil then it takes only snapshots, and checks every %s.\n", plan,
               units_duration(timestamp_seconds(vigil->options->watch.check_period)).text);
        dry_run_print(vigil->run);
        return NULL;
    }
    AUTO(watcher) watcher = NULL;
    if ((err = watcher_new(vigil->run, conditions, &watcher)) || (err = begin_bundle(vigil)))
        return err;
    vigil->watcher = watcher;
    reporter_say(&vigil->run->reporter, MESSAGE_INFO, "watching %s", plan);
    resume_cool_down(vigil);
    deliver_check_expiry(vigil->options, 24 * HOUR);
    while (!err && !vigil->over)
        if (!(err = await_bundle(vigil)) && !vigil->over)
            err = begin_bundle(vigil);
    return err;
}

int command_watch(const struct options *options) {
    struct watch_command_state vigil = {.console = console_new(options->quiet), .options = options};
    struct conditions conditions;
    struct catalog catalog;
    AUTO(run) run = NULL;
    struct error *err = condition_parse_all(options->arena, &options->watch, &conditions);
    if (!err && !(err = catalog_load(options->arena, options->service, &catalog)) &&
        !(err = output_dir_open(options, &vigil.shelf)) &&
        !(err = run_new(options, &catalog, console_observer(&vigil.console), &run))) {
        vigil.console.run = vigil.run = run;
        vigil.console.show_wait = show_wait;
        err = keep_watch(&vigil, &conditions);
    }
    free(vigil.path);
    int status = vigil.incomplete ? EXIT_INCOMPLETE : EXIT_COMPLETE;
    if (err)
        status = command_report_error(err);
    console_finish(run && run->signalled);
    return status;
}
