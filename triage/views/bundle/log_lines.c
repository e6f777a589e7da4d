#include "views/bundle/log_lines.h"

#include "base/text.h"
#include "loader/bundle_load.h"
#include "redact/redact.h"

struct log_lines_file {
    const struct member *member;
    ptrdiff_t target;
    int64_t first_time, last_time;
    size_t lines, to_skip, seen; /* these count only matching lines */
    struct buffer pending;       /* output that must wait for earlier files */
};

struct merged_line {
    int64_t time;
    size_t position; /* in the order of reading */
    ptrdiff_t target;
    const char *text; /* ready to print */
};

struct log_printer {
    const struct terminal *terminal;
    const struct bundle *bundle;
    struct log_query *query;
    struct log_lines_file *of_member;
    VEC(struct log_lines_file *) order; /* the files with matching lines */
    size_t next_to_print;               /* the first in `order` that has not been printed in full */
    bool has_headings;

    struct redact_filter *filter; /* one for all lines, because a secret may span several */
    struct buffer masked;

    /* For merging several targets. */
    struct arena *arena;
    VEC(struct merged_line) merged;
};

static bool count_line(void *context, const struct member *member, const struct log_line *line) {
    struct log_printer *printer = context;
    struct log_lines_file *file = &printer->of_member[member - printer->bundle->members.items];
    ptrdiff_t target = log_query_match(printer->query, member, line);

    if (target < 0)
        return true;
    if (file->lines == 0)
        vec_push(&printer->order, file);
    file->lines++;
    file->member = member;
    file->target = target;
    if (!file->first_time)
        file->first_time = line->time;
    return true;
}

static int by_target_and_time(const void *left, const void *right) {
    const struct log_lines_file *a = *(struct log_lines_file *const *)left;
    const struct log_lines_file *b = *(struct log_lines_file *const *)right;
    if (a->target != b->target)
        return COMPARE(a->target, b->target);
    if (a->first_time != b->first_time)
        return COMPARE(a->first_time, b->first_time);
    return COMPARE(a, b);
}

/* A line is never truncated, because its end often has the error. Tabs between fields become two spaces. */
static void add_line(struct buffer *out, const struct terminal *terminal, enum terminal_style style,
                     struct bytes text) {
    if (style != STYLE_PLAIN)
        buffer_add_text(out, terminal_style(terminal, style));
    while (text.length) {
        text_add_escaped(out, bytes_cut(&text, '\t'));
        if (text.length)
            buffer_add_text(out, "  ");
    }
    if (style != STYLE_PLAIN)
        buffer_add_text(out, terminal_style(terminal, STYLE_PLAIN));
    buffer_add_byte(out, '\n');
}

/* Prints the pending output up to the first file that is still being read, or with `all` everything. */
static void flush_files(struct log_printer *printer, bool all) {
    for (; printer->next_to_print < printer->order.count; printer->next_to_print++) {
        struct log_lines_file *file = printer->order.items[printer->next_to_print];
        terminal_flush(printer->terminal, &file->pending);
        if (!all && file->seen < file->lines && file->to_skip < file->lines)
            return;
        buffer_free(&file->pending);
    }
}

static struct error *append_masked(void *masked, struct bytes chunk) {
    buffer_add(masked, chunk);
    return NULL;
}

/* The result is borrowed until the next call. */
static struct bytes mask_line(struct log_printer *printer, struct bytes line) {
    buffer_set_length(&printer->masked, 0);
    error_free(redact_filter_write(printer->filter, line)); /* only the sink could fail */
    error_free(redact_filter_write(printer->filter, bytes_of("\n")));
    return bytes_prefix(buffer_bytes(&printer->masked), line.length);
}

static bool print_line(void *context, const struct member *member, const struct log_line *line) {
    struct log_printer *printer = context;
    struct log_lines_file *file = &printer->of_member[member - printer->bundle->members.items];
    /* A log in a folder may have grown since its lines were counted. */
    if (file->seen == file->lines || log_query_match(printer->query, member, line) < 0)
        return true;
    file->seen++;
    if (file->seen <= file->to_skip)
        return true;
    if (printer->has_headings && file->seen == file->to_skip + 1) {
        AUTO_FREE char *heading = xasprintf("==> %s <==", member->path);
        add_line(&file->pending, printer->terminal, STYLE_BOLD, bytes_of(heading));
    }
    add_line(&file->pending, printer->terminal, log_query_style(line->level), mask_line(printer, line->raw));
    flush_files(printer, false);
    return printer->next_to_print < printer->order.count && !ferror(printer->terminal->out);
}

/* A line without a time gets that of the line before it. */
static bool keep_line(void *context, const struct member *member, const struct log_line *line) {
    struct log_printer *printer = context;
    struct log_lines_file *file = &printer->of_member[member - printer->bundle->members.items];
    if (file->seen == file->lines || log_query_match(printer->query, member, line) < 0)
        return true;
    if (line->time)
        file->last_time = line->time;
    file->seen++;
    if (file->seen <= file->to_skip)
        return true;
    struct bytes masked = mask_line(printer, line->raw);
    AUTO_FREE char *prefixed = xasprintf("%s  %.*s", member->target->name, BYTES_ARG(masked));
    AUTO_BUFFER text = {0};
    add_line(&text, printer->terminal, log_query_style(line->level), bytes_of(prefixed));
    vec_push(&printer->merged,
             (struct merged_line){file->last_time ? file->last_time : file->first_time, printer->merged.count,
                                  file->target, arena_copy(printer->arena, buffer_bytes(&text))});
    return true;
}

static int by_time(const void *left, const void *right) {
    const struct merged_line *a = left;
    const struct merged_line *b = right;
    if (a->time != b->time)
        return COMPARE(a->time, b->time);
    if (a->target != b->target)
        return COMPARE(a->target, b->target);
    return COMPARE(a->position, b->position);
}

/* The last `shown` lines of all files are among the last `shown` of each, so only those are kept. */
static void print_merged(struct log_printer *printer, size_t shown) {
    AUTO(arena) arena = arena_new();
    printer->arena = arena;
    vec_each(file, &printer->order)
        (*file)->to_skip = (*file)->lines - MIN(shown, (*file)->lines);
    bundle_each_log_line(printer->bundle, keep_line, printer);
    vec_sort(&printer->merged, by_time);
    size_t count = printer->merged.count;
    for (size_t i = count - MIN(shown, count); i < count; i++)
        fputs(printer->merged.items[i].text, printer->terminal->out);
    vec_free(&printer->merged);
    printer->arena = NULL;
}

static void print_by_file(struct log_printer *printer, size_t to_skip) {
    vec_each(file, &printer->order) {
        (*file)->to_skip = MIN(to_skip, (*file)->lines);
        to_skip -= (*file)->to_skip;
    }
    bundle_each_log_line(printer->bundle, print_line, printer);
    flush_files(printer, true);
}

void log_lines_print(const struct display *display, const struct bundle *bundle, struct log_query *query) {
    AUTO_FREE struct log_lines_file *files = xcalloc(bundle->members.count, sizeof *files);
    struct log_printer printer = {.terminal = display->terminal, .bundle = bundle, .query = query, .of_member = files};
    bundle_each_log_line(bundle, count_line, &printer);
    vec_sort(&printer.order, by_target_and_time);
    printer.has_headings = printer.order.count > 1;
    size_t lines = 0;
    vec_each(file, &printer.order)
        lines += (*file)->lines;
    size_t shown = display_rows(display, lines);
    AUTO(redactor) redactor = redactor_new();
    AUTO(redact_filter) filter = redact_text_filter_new(redactor, append_masked, &printer.masked);
    printer.filter = filter;
    if (lines && query->targets.count > 1)
        print_merged(&printer, shown);
    else if (lines)
        print_by_file(&printer, lines - shown);
    vec_free(&printer.order);
    buffer_free(&printer.masked);
    if (display->terminal->width)
        display_omitted(display, lines, "lines");
}
