#include "views/bundle/goroutines_view.h"

#include <math.h>

#include "base/timestamp.h"
#include "base/units.h"
#include "views/text/sparkline.h"
#include "views/text/table.h"

enum { SPARKLINE_WIDTH = 16 };

static void add_count(struct buffer *line, const double *counts, size_t snapshots) {
    double now = counts[snapshots - 1];
    buffer_printf(line, "%s goroutine%s", units_number(now).text, now == 1 ? "" : "s");
    if (snapshots > 1)
        buffer_printf(line, " %s", sparkline_of(counts, snapshots, SPARKLINE_WIDTH).text);
    if (now != counts[0])
        buffer_printf(line, " %s%s", now > counts[0] ? "+" : "", units_number(now - counts[0]).text);
}

static void print_heading(const struct display *display, const char *target, const struct goroutine_groups *census) {
    AUTO_BUFFER line = {0};
    int64_t first = census->times[0];
    int64_t last = census->times[census->snapshot_count - 1];
    buffer_printf(&line, "goroutines%s%s", *target ? " of " : "", target);
    if (census->snapshot_count > 1)
        buffer_printf(&line, " · %zu snapshots", census->snapshot_count);
    if (first > 0 && last > first)
        buffer_printf(&line, " in %s", units_duration(timestamp_seconds(last - first)).text);
    if (first)
        buffer_printf(&line, " · %s", timestamp_format(first, TIMESTAMP_RFC3339).text);
    terminal_wrap(display->terminal, STYLE_BOLD, "%s", buffer_text(&line));
    buffer_set_length(&line, 0);
    add_count(&line, census->totals, census->snapshot_count);
    if (!census->dump)
        buffer_add_text(&line, " · no dump, so no waits or creators");
    else if (census->dump->time && census->dump->time != last)
        buffer_printf(&line, " · waits as of %s", timestamp_format(census->dump->time, TIMESTAMP_CLOCK).text);
    terminal_wrap(display->terminal, STYLE_PLAIN, "%s", buffer_text(&line));
}

static void print_stack(const struct display *display, const struct pool *pool,
                        const struct goroutine_stack_group *group, size_t depth) {
    static const struct table_column columns[] = {
        {.align_left = true, .shrinks = true, .truncate = TRUNCATE_MIDDLE},
        {.align_left = true, .shrinks = true, .truncate = TRUNCATE_START},
    };
    AUTO(table) table = table_new(columns, COUNT_OF(columns));
    struct arena *arena = table_arena(table);
    size_t hidden = depth && group->stack.depth > depth + 1 ? group->stack.depth - depth : 0;
    for (size_t i = 0; i < group->stack.depth; i++) {
        if (hidden && i == depth - depth / 4) {
            table_add(table, STYLE_DIM, arena_printf(arena, "  … %zu more; --depth 0 shows all", hidden), "");
            i += hidden - 1;
            continue;
        }
        const struct frame *frame = pool_frame(pool, group->stack.frames[i]);
        table_add(table, STYLE_PLAIN,
                  arena_printf(arena, "  %s", display_name(display, arena, pool_function(pool, frame->function))),
                  display_location(display, arena, pool, frame));
    }
    table_print(table, display->terminal);
    if (*group->creator)
        terminal_line(display->terminal, STYLE_DIM, "  created by %s", display_name(display, arena, group->creator));
}

void goroutines_view_print(const struct display *display, const char *target, const struct goroutine_groups *census,
                           size_t depth) {
    print_heading(display, target, census);
    for (size_t i = 0; i < display_rows(display, census->groups.count); i++) {
        const struct goroutine_stack_group *group = &census->groups.items[i];
        AUTO_BUFFER line = {0};
        add_count(&line, group->counts, census->snapshot_count);
        if (*group->state)
            buffer_printf(&line, " · %s", group->state);
        if (group->wait_minutes > 0)
            buffer_printf(&line, " · longest wait %s", units_duration((double)group->wait_minutes * 60).text);
        fputc('\n', display->terminal->out);
        terminal_wrap(display->terminal, STYLE_BOLD, "%s", buffer_text(&line));
        print_stack(display, census->pool, group, depth);
    }
    display_omitted(display, census->groups.count, "groups");
}

static cJSON *describe_group(const struct goroutine_groups *census, const struct goroutine_stack_group *group) {
    cJSON *object = cJSON_CreateObject();
    cJSON_AddNumberToObject(object, "count", group->last_count);
    cJSON_AddItemToObject(object, "counts", cJSON_CreateDoubleArray(group->counts, (int)census->snapshot_count));
    display_add_json(object, "state", *group->state ? group->state : NULL);
    cJSON_AddNumberToObject(object, "longest_wait_s", census->dump ? (double)group->wait_minutes * 60 : NAN);
    display_add_json(object, "creator", *group->creator ? group->creator : NULL);
    cJSON *stack = cJSON_AddArrayToObject(object, "stack");
    for (size_t i = 0; i < group->stack.depth; i++) {
        const struct frame *frame = pool_frame(census->pool, group->stack.frames[i]);
        cJSON *entry = cJSON_CreateObject();
        display_add_json(entry, "function", pool_function(census->pool, frame->function));
        display_add_json(entry, "file", pool_string(census->pool, frame->file));
        cJSON_AddNumberToObject(entry, "line", frame->line);
        cJSON_AddItemToArray(stack, entry);
    }
    return object;
}

void goroutines_view_print_json(const struct display *display, const char *target,
                                const struct goroutine_groups *census) {
    AUTO(cJSON) document = cJSON_CreateObject();
    display_add_json(document, "target", target);
    cJSON *times = cJSON_AddArrayToObject(document, "times");
    for (size_t i = 0; i < census->snapshot_count; i++)
        display_add_json(times, NULL,
                         census->times[i] ? timestamp_format(census->times[i], TIMESTAMP_RFC3339).text : NULL);
    cJSON *groups = cJSON_AddArrayToObject(document, "groups");
    for (size_t i = 0; i < display_rows(display, census->groups.count); i++)
        cJSON_AddItemToArray(groups, describe_group(census, &census->groups.items[i]));
    display_json(display, document);
}
