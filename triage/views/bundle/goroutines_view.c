#include "views/bundle/goroutines_view.h"

#include <math.h>

#include "base/timestamp.h"
#include "base/units.h"
#include "views/text/sparkline.h"
#include "views/text/table.h"

enum { SPARKLINE_WIDTH = 16 };

static void add_count(struct buffer *line, const double *counts, size_t snapshots) {
    double last = counts[snapshots - 1];
    buffer_printf(line, "%s goroutine%s", units_number(last).text, last == 1 ? "" : "s");
    if (snapshots > 1)
        buffer_printf(line, " %s", sparkline_of(counts, snapshots, SPARKLINE_WIDTH).text);
    if (last != counts[0])
        buffer_printf(line, " %s%s", last > counts[0] ? "+" : "", units_number(last - counts[0]).text);
}

static void print_heading(const struct display *display, const char *target, const struct goroutine_groups *grouped) {
    AUTO_BUFFER line = {0};
    int64_t first = grouped->times[0];
    int64_t last = grouped->times[grouped->snapshot_count - 1];
    buffer_add_text(&line, "goroutines");
    if (*target)
        buffer_printf(&line, " of %s", target);
    if (grouped->snapshot_count > 1)
        buffer_printf(&line, " · %zu snapshots", grouped->snapshot_count);
    if (first > 0 && last > first)
        buffer_printf(&line, " in %s", units_duration(timestamp_seconds(last - first)).text);
    if (first)
        buffer_printf(&line, " · %s", timestamp_format(first, TIMESTAMP_RFC3339).text);
    terminal_wrap(display->terminal, STYLE_BOLD, "%s", buffer_text(&line));
    buffer_set_length(&line, 0);
    add_count(&line, grouped->totals, grouped->snapshot_count);
    if (!grouped->dump)
        buffer_add_text(&line, " · no dump, so no waits or creators");
    else if (grouped->dump->time && grouped->dump->time != last)
        buffer_printf(&line, " · waits as of %s", timestamp_format(grouped->dump->time, TIMESTAMP_CLOCK).text);
    terminal_wrap(display->terminal, STYLE_PLAIN, "%s", buffer_text(&line));
}

static void print_stack(const struct display *display, const struct pool *pool,
                        const struct goroutine_stack_group *group, size_t max_depth) {
    static const struct table_column columns[] = {
        {.align_left = true, .shrinks = true, .truncate = TRUNCATE_MIDDLE},
        {.align_left = true, .shrinks = true, .truncate = TRUNCATE_START},
    };
    AUTO(table) table = table_new(columns, COUNT_OF(columns));
    struct arena *arena = table_arena(table);
    size_t hidden = 0;
    if (max_depth && group->stack.depth > max_depth + 1)
        hidden = group->stack.depth - max_depth;
    for (size_t i = 0; i < group->stack.depth; i++) {
        /* Three quarters of the frames shown are from the leaf's end. */
        if (hidden && i == max_depth - max_depth / 4) {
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

void goroutines_view_print(const struct display *display, const char *target, const struct goroutine_groups *grouped,
                           size_t max_depth) {
    print_heading(display, target, grouped);
    for (size_t i = 0; i < display_rows(display, grouped->groups.count); i++) {
        const struct goroutine_stack_group *group = &grouped->groups.items[i];
        AUTO_BUFFER line = {0};
        add_count(&line, group->counts, grouped->snapshot_count);
        if (*group->state)
            buffer_printf(&line, " · %s", group->state);
        if (group->wait_minutes > 0)
            buffer_printf(&line, " · longest wait %s", units_duration((double)group->wait_minutes * 60).text);
        fputc('\n', display->terminal->out);
        terminal_wrap(display->terminal, STYLE_BOLD, "%s", buffer_text(&line));
        print_stack(display, grouped->pool, group, max_depth);
    }
    display_omitted(display, grouped->groups.count, "groups");
}

/* Returns the group as raw JSON. The cJSON nodes of all groups together would take ten times the memory. */
static cJSON *describe_group(const struct goroutine_groups *grouped, const struct goroutine_stack_group *group) {
    AUTO(cJSON) object = alloc_check(cJSON_CreateObject());
    cJSON_AddNumberToObject(object, "count", group->last_count);
    cJSON_AddItemToObject(object, "counts", cJSON_CreateDoubleArray(group->counts, (int)grouped->snapshot_count));
    display_add_json(object, "state", *group->state ? group->state : NULL);
    cJSON_AddNumberToObject(object, "longest_wait_s", grouped->dump ? (double)group->wait_minutes * 60 : NAN);
    display_add_json(object, "creator", *group->creator ? group->creator : NULL);
    cJSON *stack = cJSON_AddArrayToObject(object, "stack");
    for (size_t i = 0; i < group->stack.depth; i++) {
        const struct frame *frame = pool_frame(grouped->pool, group->stack.frames[i]);
        cJSON *entry = json_add_object(stack);
        display_add_json(entry, "function", pool_function(grouped->pool, frame->function));
        display_add_json(entry, "file", pool_string(grouped->pool, frame->file));
        cJSON_AddNumberToObject(entry, "line", frame->line);
    }
    AUTO_FREE char *text = alloc_check(cJSON_PrintUnformatted(object));
    return cJSON_CreateRaw(text);
}

void goroutines_view_print_json(const struct display *display, const char *target,
                                const struct goroutine_groups *grouped) {
    AUTO(cJSON) document = cJSON_CreateObject();
    display_add_json(document, "target", target);
    cJSON *times = cJSON_AddArrayToObject(document, "times");
    for (size_t i = 0; i < grouped->snapshot_count; i++)
        display_add_time(times, NULL, grouped->times[i]);
    cJSON *groups = cJSON_AddArrayToObject(document, "groups");
    for (size_t i = 0; i < display_rows(display, grouped->groups.count); i++)
        cJSON_AddItemToArray(groups, describe_group(grouped, &grouped->groups.items[i]));
    display_json(display, document);
}
