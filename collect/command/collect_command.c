/* A collection, from the options to the exit status. */
#include "base/units.h"
#include "command/command.h"
#include "command/console.h"
#include "command/deliver.h"
#include "command/dry_run.h"
#include "command/target_selection.h"
#include "core/target.h"

enum { MAX_ANNOUNCED = 5 };

static void announce(struct run *run) {
    const char *length =
        arena_printf(run->context.arena, "%s", units_duration(timestamp_seconds(run->context.schedule.duration)).text);
    bool is_fleet = run->targets.count > MAX_ANNOUNCED;
    if (is_fleet)
        reporter_say(&run->reporter, MESSAGE_INFO, "collecting for %s from %zu targets, %s to %s", length,
                     run->targets.count, target_display_name(run->targets.items[0]),
                     target_display_name(*vec_last(&run->targets)));
    for (size_t i = 0; i < run->targets.count && !is_fleet; i++) {
        const struct target *target = run->targets.items[i];
        const char *process = target->pid ? arena_printf(run->context.arena, " (process %d)", (int)target->pid) : "";
        if (target->is_down && target->previous_pid)
            reporter_say(&run->reporter, MESSAGE_INFO, "collecting for %s what is left of process %d", length,
                         (int)target->previous_pid);
        else if (target->is_down)
            reporter_say(&run->reporter, MESSAGE_INFO, "collecting for %s what is left of %s", length,
                         target_display_name(target));
        else if (*target_product(target) && target->has_address)
            reporter_say(&run->reporter, MESSAGE_INFO, "collecting for %s from %s at %s%s", length,
                         target_product(target), target_display_name(target), process);
        else if (target->has_address)
            reporter_say(&run->reporter, MESSAGE_INFO, "collecting for %s from %s%s", length,
                         target_display_name(target), process);
        else if (target->launch)
            reporter_say(&run->reporter, MESSAGE_INFO, "collecting from %s until it ends, for %s at most",
                         run->context.options->command.items[0], length);
        else if (target->pid)
            reporter_say(&run->reporter, MESSAGE_INFO, "collecting for %s from process %d", length, (int)target->pid);
        else
            reporter_say(&run->reporter, MESSAGE_INFO, "collecting for %s from %s", length,
                         target->all_processes ? "every process on this machine" : "this machine alone");
    }
    if (output_is_stream(&run->output))
        reporter_say(&run->reporter, MESSAGE_INFO, "until the end, the evidence is kept in %s",
                     run->output.spool_folder);
}

static struct error *prepare(struct run *run) {
    struct error *err = output_check_path(&run->output);
    if (err || (err = target_selection_run(run)))
        return err;
    return run_preflight(run);
}

static int collect(struct run *run, struct console *console) {
    struct error *err = prepare(run);
    if (err)
        return command_report_error(err);
    if (run->context.options->dry_run) {
        dry_run_print(run);
        return EXIT_COMPLETE;
    }
    console->run = run;
    if ((err = run_begin(run)))
        return command_report_error(err);
    announce(run);
    deliver_check_expiry(run->context.options, run->context.schedule.duration);
    run_collect(run);
    return deliver_bundle(run, console) ? EXIT_COMPLETE : EXIT_INCOMPLETE;
}

int command_collect(const struct options *options) {
    struct console console = console_new(options->quiet);
    struct catalog catalog;
    AUTO(run) run = NULL;
    struct error *err = catalog_load(options->arena, options->service, &catalog);
    if (!err)
        err = run_new(options, &catalog, console_observer(&console), &run);
    int status = err ? command_report_error(err) : collect(run, &console);
    console_finish(run && run->signalled);
    return status;
}
