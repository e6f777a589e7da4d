#include "views/display.h"

#include <inttypes.h>
#include <math.h>

#include "base/text.h"
#include "base/timestamp.h"
#include "facts/stacks/function_name.h"
#include "views/text/quantity.h"

size_t display_rows(const struct display *display, size_t count) {
    return display->limit ? MIN(display->limit, count) : count;
}

void display_omitted(const struct display *display, size_t count, const char *noun) {
    size_t shown = display_rows(display, count);
    if (count == 0)
        terminal_wrap(display->terminal, STYLE_DIM, "No %s to show.", noun);
    else if (shown < count)
        terminal_wrap(display->terminal, STYLE_DIM, "%zu of %s %s; -n 0 shows all.", shown,
                      units_number((double)count).text, noun);
}

const char *display_name(const struct display *display, struct arena *arena, const char *function) {
    if (display->full_names)
        return function;
    return function_name_shorten(arena, function);
}

struct timestamp_text display_time(int64_t time, enum timestamp_style style) {
    if (time)
        return timestamp_format(time, style);
    return (struct timestamp_text){""};
}

const char *display_span_name(const struct profile *profile) {
    return profile->span == PROFILE_WINDOW ? "window" : "snapshot";
}

static int64_t sum_of_values(const struct selected_profile *selected) {
    int64_t sum = 0;
    for (size_t i = 0; i < selected->profile->samples.count; i++)
        sum = wrapping_add(sum, profile_values(selected->profile, i)[selected->type]);
    return sum;
}

static void add_duration(struct buffer *line, const struct selected_profile *selected) {
    const struct profile *profile = selected->profile;
    double seconds = timestamp_seconds(profile->duration);
    if (seconds <= 0)
        return;
    buffer_printf(line, " in %s", units_duration(seconds).text);
    struct quantity total = quantity_of(selected->total, profile_type_unit(profile, selected->type));
    if (profile->kind == PROFILE_CPU && total.dimension == DIMENSION_TIME) {
        int decimals = total.value < seconds ? 2 : 1;
        buffer_printf(line, ", %.*f cores", decimals, total.value / seconds);
    }
}

void display_add_total(struct buffer *line, const struct selected_profile *selected) {
    const struct profile *profile = selected->profile;
    const char *unit = profile_type_unit(profile, selected->type);
    buffer_printf(line, "%s: %s", profile_type_name(profile, selected->type),
                  quantity_format(selected->total, unit).text);
    if (selected->base)
        buffer_add_text(line, selected->total_of_base ? " in the base" : " of differences");
    else if (selected->target_count == 1)
        add_duration(line, selected);

    int64_t sum = sum_of_values(selected);
    if (selected->filtered)
        buffer_printf(line, " · filters keep %s (%s)", quantity_format(sum, unit).text,
                      quantity_percent(sum, selected->total).text);
    else if (selected->base)
        buffer_printf(line, " · net change %s%s", sum > 0 ? "+" : "", quantity_format(sum, unit).text);

    const char *separator = " · also ";
    for (size_t i = 0; i < profile->types.count; i++) {
        if (i == selected->type)
            continue;
        buffer_printf(line, "%s%s", separator, profile_type_name(profile, i));
        separator = ", ";
    }
}

/* Appends which of one target's windows or snapshots are shown. */
static void add_position(struct buffer *line, const struct selected_profile *selected) {
    if (selected->count > 1 && selected->count == selected->available)
        buffer_printf(line, " · %zu windows", selected->count);
    else if (selected->count > 1)
        buffer_printf(line, " · %zu of %zu windows", selected->count, selected->available);
    else if (selected->available > 1)
        buffer_printf(line, " · %s %zu of %zu", display_span_name(selected->profile), selected->position,
                      selected->available);
}

void display_add_title(struct buffer *line, const struct selected_profile *selected) {
    const struct profile *profile = selected->profile;
    if (profile->kind != PROFILE_OTHER)
        buffer_printf(line, "%s ", profile_kind_name(profile->kind));
    buffer_add_text(line, "profile");
    if (selected->target_count > 1)
        buffer_printf(line, " of %zu targets", selected->target_count);
    else if (*selected->target)
        buffer_printf(line, " of %s", selected->target);
    if (selected->target_count == 1)
        add_position(line, selected);
    if (profile->time)
        buffer_printf(line, " · %s", timestamp_format(profile->time, TIMESTAMP_RFC3339).text);
    if (selected->base)
        buffer_printf(line, " · minus %s", selected->base);
}

void display_heading(const struct display *display, const struct selected_profile *selected) {
    AUTO_BUFFER line = {0};
    display_add_title(&line, selected);
    terminal_wrap(display->terminal, STYLE_BOLD, "%s", buffer_text(&line));
    buffer_set_length(&line, 0);
    display_add_total(&line, selected);
    terminal_wrap(display->terminal, STYLE_PLAIN, "%s", buffer_text(&line));
    fputc('\n', display->terminal->out);
}

const char *display_location(const struct display *display, struct arena *arena, const struct pool *pool,
                             const struct frame *frame) {
    struct bytes file = bytes_of(pool_string(pool, frame->file));
    if (!file.length)
        return "";
    if (!display->full_names)
        file = bytes_base_name(file);
    return arena_printf(arena, "%s:%u", file.data, frame->line);
}

void display_tsv_heading(const struct display *display, const struct selected_profile *selected) {
    AUTO_FREE char *line = xasprintf("# %s %s %" PRId64, profile_type_name(selected->profile, selected->type),
                                     profile_type_unit(selected->profile, selected->type), selected->total);
    display_fields(display, line);
}

void display_field_list(const struct display *display, const char *const *fields) {
    AUTO_BUFFER line = {0};
    for (; *fields; fields++) {
        text_add_escaped(&line, bytes_of(*fields));
        buffer_add_byte(&line, fields[1] ? '\t' : '\n');
    }
    fputs(buffer_text(&line), display->terminal->out);
}

void display_add_json(cJSON *parent, const char *key, const char *text) {
    AUTO_BUFFER escaped = {0};
    if (text)
        text_add_escaped(&escaped, bytes_of(text));
    json_add_text(parent, key, text ? buffer_text(&escaped) : NULL);
}

void display_add_time(cJSON *parent, const char *key, int64_t time) {
    json_add_text(parent, key, time ? timestamp_format(time, TIMESTAMP_RFC3339).text : NULL);
}

void display_add_measure(cJSON *object, const char *key, double number) {
    if (!isfinite(number)) {
        cJSON_AddNullToObject(object, key);
        return;
    }
    char digits[32];
    snprintf(digits, sizeof digits, "%.6g", number);
    cJSON_AddNumberToObject(object, key, fabs(number) < 1e6 ? strtod(digits, NULL) : round(number));
}

void display_json(const struct display *display, const cJSON *document) {
    AUTO_FREE char *text = alloc_check(cJSON_PrintUnformatted(document));
    fprintf(display->terminal->out, "%s\n", text);
}
