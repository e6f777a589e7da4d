#include "command/dry_run.h"

#include <stdio.h>

#include "base/text.h"
#include "base/units.h"
#include "run/source_table.h"

static void print_line(const char *line) {
    AUTO_BUFFER visible = {0};
    text_add_escaped(&visible, bytes_of(line));
    puts(buffer_text(&visible));
}

static void print_step(struct dry_run_plan *plan, const char *action, const char *file, const char *when) {
    (void)plan;
    AUTO_FREE char *line = xasprintf("  %-30s %s  (%s)", file, action, when);
    print_line(line);
}

static void print_probes(const struct service *service, const char *when) {
    for (size_t i = 0; i < service->probe_count; i++) {
        AUTO_FREE char *action = xasprintf("GET %s", service->probes[i].path);
        print_step(NULL, action, "-", when);
    }
}

static void print_heading(const struct target *target) {
    AUTO_BUFFER heading = {0};
    if (!target->has_address)
        buffer_add_text(&heading, "this machine, ");
    else if (*target_product(target))
        buffer_printf(&heading, "%s at ", target_product(target));
    else
        buffer_add_text(&heading, "a service at ");
    buffer_add_text(&heading, target_display_name(target));
    if (*target->folder)
        buffer_printf(&heading, ", in %s", target->folder);
    buffer_add_byte(&heading, ':');
    putchar('\n');
    print_line(buffer_text(&heading));
}

static void print_target(const struct catalog *catalog, const struct target *target) {
    print_heading(target);
    if (target->detected) {
        for (size_t i = 0; i < catalog->count; i++)
            print_probes(catalog->services[i], "to detect the product; sent by this dry run too");
    } else if (target->service) {
        print_probes(target->service, "once, to see that it answers");
    }
    struct dry_run_plan plan = {print_step};
    source_table_describe(target, &plan);
    print_step(&plan, "describe the run", "index.json", "at the end");
}

void dry_run_print(const struct run *run) {
    AUTO_FREE char *title =
        xasprintf("Would write %s: manifest.json, and %zu snapshots in %s, one every %s.", run->output.path,
                  run->context.schedule.count, units_duration(timestamp_seconds(run->context.schedule.duration)).text,
                  units_duration(timestamp_seconds(run->context.schedule.interval)).text);
    print_line(title);
    vec_each(target, &run->targets)
        print_target(run->targets.catalog, *target);
}
