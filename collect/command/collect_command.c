/* A plain collection, from the options to the exit status. */
#include "base/units.h"
#include "command/command.h"
#include "command/console.h"
#include "command/deliver.h"
#include "command/dry_run.h"
#include "command/target_selection.h"

/* More targets than this are announced in one line. */
enum { MAX_ANNOUNCED_TARGETS = 5 };

/* Appends what follows "collecting for <duration> ". */
static void describe_target(struct buffer *out, const struct target *target) {
    if (target->is_down && target->previous_pid) {
        buffer_printf(out, "what is left of process %d", (int)target->previous_pid);
    } else if (target->is_down) {
        buffer_printf(out, "what is left of %s", target_display_name(target));
    } else if (target->has_address) {
        buffer_add_text(out, "from ");
        if (*target_product(target))
            buffer_printf(out, "%s at ", target_product(target));
        buffer_add_text(out, target_display_name(target));
        if (target->pid)
            buffer_printf(out, " (process %d)", (int)target->pid);
    } else if (target->pid) {
        buffer_printf(out, "from process %d", (int)target->pid);
    } else if (target->all_processes) {
        buffer_add_text(out, "from every process on this machine");
    } else {
        buffer_add_text(out, "from this machine alone");
    }
}

static void announce(struct run *run) {
    struct reporter *reporter = &run->reporter;
    const struct target_list *targets = &run->targets;
    struct units_text duration = units_duration(timestamp_seconds(run->context.schedule.duration));
    if (run->launch) {
        reporter_say(reporter, MESSAGE_INFO, "collecting from %s until it ends, for %s at most",
                     run->context.options->command.items[0], duration.text);
    } else if (targets->count > MAX_ANNOUNCED_TARGETS) {
        reporter_say(reporter, MESSAGE_INFO, "collecting for %s from %zu targets, %s to %s", duration.text,
                     targets->count, target_display_name(targets->items[0]), target_display_name(*vec_last(targets)));
    } else {
        vec_each(target, targets) {
            AUTO_BUFFER description = {0};
            describe_target(&description, *target);
            reporter_say(reporter, MESSAGE_INFO, "collecting for %s %s", duration.text, buffer_text(&description));
        }
    }
    if (output_is_stream(&run->output))
        reporter_say(reporter, MESSAGE_INFO, "until the end, the evidence is kept in %s", run->output.spool_name);
}

static int collect(struct run *run, struct console *console) {
    struct error *err = output_check_path(&run->output);
    if (!err)
        err = target_selection_run(run);
    if (!err)
        err = run_preflight(run);
    if (err)
        return command_report_error(err);
    if (run->context.options->dry_run) {
        dry_run_print(run);
        return EXIT_COMPLETE;
    }
    console->run = run;
    err = run_begin(run);
    if (err)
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
    int status = 0;
    if (err)
        status = command_report_error(err);
    else
        status = collect(run, &console);
    console_finish(run && run->signalled);
    return status;
}
