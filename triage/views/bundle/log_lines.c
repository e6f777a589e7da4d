#include "views/bundle/log_lines.h"

#include "base/text.h"
#include "redact/redact.h"

struct log_lines_file {
    const struct member *member;
    ptrdiff_t target;
    int64_t first, latest;
    size_t lines, to_skip, seen; /* of those that match */
    struct buffer pending;       /* what was read before the file's turn had come */
};

/* A line that waits to be merged with other targets'. */
struct merged_line {
    int64_t time;
    size_t position; /* in the order of reading */
    ptrdiff_t target;
    const char *text; /* as it is to be printed */
};

struct log_printer {
    const struct terminal *terminal;
    const struct bundle *bundle;
    struct log_query *query;
    struct log_lines_file *of_member;
    VEC(struct log_lines_file *) order;
    size_t next_to_print; /* the first in `order` that has not been printed in full */
    bool has_headings;    /* each file gets a heading */

    struct redact_filter *filter; /* one for all lines, because a secret may span several */
    struct buffer masked;

    struct arena *arena;
    VEC(struct merged_line) merged;
};

static bool count_line(void *context, const struct member *member, const struct log_line *line) {
    struct log_printer *reading = context;
    struct log_lines_file *file = &reading->of_member[member - reading->bundle->members.items];
    ptrdiff_t target = log_query_match(reading->query, member, line);

    if (target < 0)
        return true;
    if (file->lines++ == 0)
        vec_push(&reading->order, file);
    file->member = member;
    file->target = target;
    file->first = file->first ? file->first : line->time;
    return true;
}

static int by_target_and_time(const void *left, const void *right) {
    const struct log_lines_file *a = *(struct log_lines_file *const *)left;
    const struct log_lines_file *b = *(struct log_lines_file *const *)right;
    if (a->target != b->target)
        return COMPARE(a->target, b->target);
    return a->first != b->first ? COMPARE(a->first, b->first) : COMPARE(a, b);
}

/* A line is never cut, because its end often holds the error. Many loggers put tabs between the fields. */
static void add_line(struct buffer *out, const struct terminal *terminal, enum terminal_style style,
                     struct bytes text) {
    buffer_add_text(out, style ? terminal_style(terminal, style) : "");
    while (text.length) {
        text_add_escaped(out, bytes_cut(&text, '\t'));
        buffer_add_text(out, text.length ? "  " : "");
    }
    buffer_printf(out, "%s\n", style ? terminal_style(terminal, STYLE_PLAIN) : "");
}

/* Prints what is held, up to the first file that is still being read; or all of it. */
static void release(struct log_printer *reading, bool all) {
    for (; reading->next_to_print < reading->order.count; reading->next_to_print++) {
        struct log_lines_file *file = reading->order.items[reading->next_to_print];
        fputs(buffer_text(&file->pending), reading->terminal->out);
        buffer_free(&file->pending);
        if (!all && file->seen < file->lines && file->to_skip < file->lines)
            return;
    }
}

static struct error *take_masked(void *masked, struct bytes chunk) {
    buffer_add(masked, chunk);
    return NULL;
}

/* The result is borrowed until the next call. */
static struct bytes mask_line(struct log_printer *reading, struct bytes line) {
    buffer_set_length(&reading->masked, 0);
    error_free(redact_filter_write(reading->filter, line)); /* only the sink could fail */
    error_free(redact_filter_write(reading->filter, bytes_of("\n")));
    return bytes_prefix(buffer_bytes(&reading->masked), line.length);
}

static bool print_line(void *context, const struct member *member, const struct log_line *line) {
    struct log_printer *reading = context;
    struct log_lines_file *file = &reading->of_member[member - reading->bundle->members.items];
    /* A log in a folder may have grown since it was counted. */
    if (file->seen == file->lines || log_query_match(reading->query, member, line) < 0 || ++file->seen <= file->to_skip)
        return true;
    if (reading->has_headings && file->seen == file->to_skip + 1) {
        AUTO_FREE char *heading = xasprintf("==> %s <==", member->path);
        add_line(&file->pending, reading->terminal, STYLE_BOLD, bytes_of(heading));
    }
    add_line(&file->pending, reading->terminal, log_query_style(line->level), mask_line(reading, line->raw));
    release(reading, false);
    return reading->next_to_print < reading->order.count && !ferror(reading->terminal->out);
}

/* A line with no time stays after the line before it. */
static bool keep_line(void *context, const struct member *member, const struct log_line *line) {
    struct log_printer *reading = context;
    struct log_lines_file *file = &reading->of_member[member - reading->bundle->members.items];
    if (file->seen == file->lines || log_query_match(reading->query, member, line) < 0)
        return true;
    if (line->time)
        file->latest = line->time;
    if (++file->seen <= file->to_skip)
        return true;
    struct bytes masked = mask_line(reading, line->raw);
    AUTO_FREE char *named = xasprintf("%s  %.*s", member->target->name, BYTES_ARG(masked));
    AUTO_BUFFER text = {0};
    add_line(&text, reading->terminal, log_query_style(line->level), bytes_of(named));
    vec_push(&reading->merged, (struct merged_line){file->latest ? file->latest : file->first, reading->merged.count,
                                                    file->target, arena_copy(reading->arena, buffer_bytes(&text))});
    return true;
}

static int by_time(const void *left, const void *right) {
    const struct merged_line *a = left;
    const struct merged_line *b = right;
    if (a->time != b->time)
        return COMPARE(a->time, b->time);
    return a->target != b->target ? COMPARE(a->target, b->target) : COMPARE(a->position, b->position);
}

/* The last `shown` lines of all files are among the last `shown` of each, so only those are kept. */
static void print_merged(struct log_printer *reading, size_t shown) {
    AUTO(arena) arena = arena_new();
    reading->arena = arena;
    vec_each(file, &reading->order)
        (*file)->to_skip = (*file)->lines - MIN(shown, (*file)->lines);
    bundle_each_log_line(reading->bundle, keep_line, reading);
    vec_sort(&reading->merged, by_time);
    size_t count = reading->merged.count;
    for (size_t i = count - MIN(shown, count); i < count; i++)
        fputs(reading->merged.items[i].text, reading->terminal->out);
    vec_free(&reading->merged);
    reading->arena = NULL;
}

static void print_by_file(struct log_printer *reading, size_t to_skip) {
    vec_each(file, &reading->order) {
        (*file)->to_skip = MIN(to_skip, (*file)->lines);
        to_skip -= (*file)->to_skip;
    }
    bundle_each_log_line(reading->bundle, print_line, reading);
    release(reading, true);
}

void log_lines_print(const struct display *display, const struct bundle *bundle, struct log_query *query) {
    AUTO_FREE struct log_lines_file *files = xcalloc(bundle->members.count, sizeof *files);
    struct log_printer reading = {.terminal = display->terminal, .bundle = bundle, .query = query, .of_member = files};
    bundle_each_log_line(bundle, count_line, &reading);
    vec_sort(&reading.order, by_target_and_time);
    reading.has_headings = reading.order.count > 1;
    size_t lines = 0;
    vec_each(file, &reading.order)
        lines += (*file)->lines;
    size_t shown = display_rows(display, lines);
    AUTO(redactor) redactor = redactor_new();
    AUTO(redact_filter) filter = redact_text_filter_new(redactor, take_masked, &reading.masked);
    reading.filter = filter;
    if (lines && query->targets.count > 1)
        print_merged(&reading, shown);
    else if (lines)
        print_by_file(&reading, lines - shown);
    vec_free(&reading.order);
    buffer_free(&reading.masked);
    if (display->terminal->width)
        display_omitted(display, lines, "lines");
}
