#include "views/display.h"

#include <math.h>

#include <inttypes.h>

#include "base/text.h"
#include "base/timestamp.h"
#include "facts/stacks/function_name.h"
#include "views/text/quantity.h"

size_t display_rows(const struct display *display, size_t count) {
    return display->limit ? MIN(display->limit, count) : count;
}

void display_omitted(const struct display *display, size_t count, const char *things) {
    size_t shown = display_rows(display, count);
    if (count == 0)
        terminal_wrap(display->terminal, STYLE_DIM, "No %s to show.", things);
    else if (shown < count)
        terminal_wrap(display->terminal, STYLE_DIM, "%zu of %s %s; -n 0 shows all.", shown,
                      units_number((double)count).text, things);
}

const char *display_name(const struct display *display, struct arena *arena, const char *function) {
    return display->full_names ? function : function_name_shorten(arena, function);
}

const char *display_span_name(const struct profile *profile) {
    return profile->span == PROFILE_WINDOW ? "window" : "snapshot";
}

static void add_time(struct buffer *line, const struct selected_profile *subject) {
    const struct profile *profile = subject->profile;
    if (subject->target_count == 1 && subject->count > 1 && subject->count == subject->available)
        buffer_printf(line, " · %zu windows", subject->count);
    else if (subject->target_count == 1 && subject->count > 1)
        buffer_printf(line, " · %zu of %zu windows", subject->count, subject->available);
    else if (subject->target_count == 1 && subject->available > 1)
        buffer_printf(line, " · %s %zu of %zu", display_span_name(profile), subject->position, subject->available);
    if (profile->time)
        buffer_printf(line, " · %s", timestamp_format(profile->time, TIMESTAMP_RFC3339).text);
    if (subject->base)
        buffer_printf(line, " · minus %s", subject->base);
}

static int64_t sum_of(const struct selected_profile *subject) {
    int64_t sum = 0;
    for (size_t i = 0; i < subject->profile->samples.count; i++)
        sum = wrapping_add(sum, profile_values(subject->profile, i)[subject->type]);
    return sum;
}

void display_add_total(struct buffer *line, const struct selected_profile *subject) {
    const struct profile *profile = subject->profile;
    const char *unit = profile_type_unit(profile, subject->type);
    struct quantity total = quantity_of(subject->total, unit);
    double seconds = timestamp_seconds(profile->duration);
    buffer_printf(line, "%s: %s", profile_type_name(profile, subject->type),
                  quantity_format(subject->total, unit).text);
    if (subject->base)
        buffer_add_text(line, subject->total_of_base ? " in the base" : " of differences");
    if (seconds > 0 && !subject->base && subject->target_count == 1) {
        buffer_printf(line, " in %s", units_duration(seconds).text);
        if (profile->kind == PROFILE_CPU && total.dimension == DIMENSION_TIME)
            buffer_printf(line, ", %.*f cores", total.value < seconds ? 2 : 1, total.value / seconds);
    }
    if (subject->filtered)
        buffer_printf(line, " · filters keep %s (%s)", quantity_format(sum_of(subject), unit).text,
                      quantity_percent(sum_of(subject), subject->total).text);
    else if (subject->base)
        buffer_printf(line, " · net change %s%s", sum_of(subject) > 0 ? "+" : "",
                      quantity_format(sum_of(subject), unit).text);
    for (size_t i = 0, listed = 0; i < profile->types.count; i++)
        if (i != subject->type)
            buffer_printf(line, "%s%s", listed++ ? ", " : " · also ", profile_type_name(profile, i));
}

void display_add_title(struct buffer *line, const struct selected_profile *subject) {
    enum profile_kind kind = subject->profile->kind;
    buffer_printf(line, "%s%sprofile", kind == PROFILE_OTHER ? "" : profile_kind_name(kind),
                  kind == PROFILE_OTHER ? "" : " ");
    if (subject->target_count > 1)
        buffer_printf(line, " of %zu targets", subject->target_count);
    else if (*subject->target)
        buffer_printf(line, " of %s", subject->target);
    add_time(line, subject);
}

void display_heading(const struct display *display, const struct selected_profile *subject) {
    AUTO_BUFFER line = {0};
    display_add_title(&line, subject);
    terminal_wrap(display->terminal, STYLE_BOLD, "%s", buffer_text(&line));
    buffer_set_length(&line, 0);
    display_add_total(&line, subject);
    terminal_wrap(display->terminal, STYLE_PLAIN, "%s", buffer_text(&line));
    fputc('\n', display->terminal->out);
}

const char *display_location(const struct display *display, struct arena *arena, const struct pool *pool,
                             const struct frame *frame) {
    struct bytes file = bytes_of(pool_string(pool, frame->file));
    if (!file.length)
        return "";
    return arena_printf(arena, "%s:%u", (display->full_names ? file : bytes_base_name(file)).data, frame->line);
}

void display_tsv_heading(const struct display *display, const struct selected_profile *subject) {
    AUTO_FREE char *line = xasprintf("# %s %s %" PRId64, profile_type_name(subject->profile, subject->type),
                                     profile_type_unit(subject->profile, subject->type), subject->total);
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
    AUTO_BUFFER visible = {0};
    text_add_escaped(&visible, bytes_of(text ? text : ""));
    json_add_text(parent, key, text ? buffer_text(&visible) : NULL);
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
