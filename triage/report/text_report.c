/* The text report. To fit it on one screen, it is rendered at ever lower levels of detail until it is short enough. */
#include "base/text.h"
#include "report/overview.h"
#include "report/report_header.h"
#include "views/text/sparkline.h"

enum {
    DEFAULT_WIDTH = 100,
    MAX_WIDTH = 120,
    DEFAULT_HEIGHT = 36,
    MIN_HEIGHT = 24,
    TREND_WIDTH = 12,
    MAX_OTHER_TARGETS = 4
};

/* How many of each thing are shown. */
struct detail_level {
    size_t full_findings, titles, evidence, changes, problems;
    size_t lines;         /* of one paragraph */
    size_t overview_rows; /* of processes, and of events; with 0, only the overview's first line is shown */
};

static const struct detail_level detail_levels[] = {
    {3, 8, 10, 12, 3, 6, 5}, {3, 8, 10, 12, 3, 6, 3}, {2, 8, 10, 10, 3, 5, 3}, {2, 8, 10, 10, 3, 5, 1},
    {2, 6, 4, 8, 2, 4, 1},   {1, 6, 10, 8, 2, 4, 1},  {1, 4, 4, 6, 1, 3, 1},   {1, 4, 4, 6, 1, 3, 0},
    {1, 3, 3, 4, 1, 2, 0},   {1, 2, 2, 2, 1, 2, 0},   {1, 1, 2, 1, 1, 1, 0},
};

struct text_page {
    const struct report *report;
    const struct terminal *terminal;
    size_t width;
    const struct detail_level *level;
    const struct overview *overview;
};

/* Prints `label` and the escaped text, wrapped at spaces and indented to the end of the label. A long word is not
 * broken, so that a name or an address can be copied. Returns the width of the last line, which is not ended. */
static size_t print_wrapped(const struct text_page *page, const char *label, const char *text, size_t width) {
    FILE *out = page->terminal->out;
    AUTO_BUFFER escaped = {0};
    text_add_escaped(&escaped, bytes_of(text));
    size_t indent = strlen(label);
    size_t column = indent;
    size_t lines = 1;
    fputs(label, out);
    struct bytes rest = buffer_bytes(&escaped);
    for (struct bytes word = bytes_word(&rest); word.length; word = bytes_word(&rest)) {
        size_t word_width = terminal_columns(word);
        if (column > indent) {
            size_t end = column + 1 + word_width;
            size_t ellipsis_width = rest.length ? 1 : 0;
            if (lines == page->level->lines && end + ellipsis_width > width) {
                fputs("…", out);
                return column + 1;
            }
            if (end > width) {
                fprintf(out, "\n%*s", (int)indent, "");
                lines++;
                column = indent;
            } else {
                fputc(' ', out);
                column++;
            }
        }
        fwrite(word.data, 1, word.length, out);
        column += word_width;
    }
    return column;
}

static void print_paragraph(const struct text_page *page, enum terminal_style style, const char *label,
                            const char *text) {
    if (!*text)
        return;
    FILE *out = page->terminal->out;
    if (style != STYLE_PLAIN)
        fputs(terminal_style(page->terminal, style), out);
    print_wrapped(page, label, text, page->width);
    if (style != STYLE_PLAIN)
        fputs(terminal_style(page->terminal, STYLE_PLAIN), out);
    fputc('\n', out);
}

static void print_phrase(const struct text_page *page, enum terminal_style style, const char *label,
                         report_text_writer *add) {
    AUTO_BUFFER text = {0};
    add(&text, page->report->diagnosis);
    print_paragraph(page, style, label, buffer_text(&text));
}

static void print_omitted(const struct text_page *page, size_t count, size_t shown) {
    if (count > shown)
        fprintf(page->terminal->out, "   and %zu more, which --format markdown lists\n", count - shown);
}

static enum terminal_style style_of(enum severity severity) {
    if (severity == SEVERITY_CRITICAL)
        return STYLE_RED;
    return severity == SEVERITY_WARNING ? STYLE_YELLOW : STYLE_DIM;
}

static void print_title(const struct text_page *page, size_t number, const struct finding *finding) {
    const struct terminal *terminal = page->terminal;
    const char *severity = rule_severity_name(finding->severity);
    AUTO_FREE char *label = xasprintf("%zu. ", number);
    AUTO_BUFFER title = {0};
    report_add_title(&title, page->report, finding);
    if (finding->trend.count > 2)
        buffer_printf(&title, " %s", sparkline_of(finding->trend.items, finding->trend.count, TREND_WIDTH).text);
    size_t room = page->width - MIN(page->width, strlen(severity) + 2);
    fputs(terminal_style(terminal, STYLE_BOLD), terminal->out);
    size_t column = print_wrapped(page, label, buffer_text(&title), room);
    fprintf(terminal->out, "%s%*s%s%s%s\n", terminal_style(terminal, STYLE_PLAIN), (int)(room - MIN(room, column) + 2),
            "", terminal_style(terminal, style_of(finding->severity)), severity, terminal_style(terminal, STYLE_PLAIN));
}

static void add_effects(struct buffer *out, const struct finding *cause) {
    for (const struct finding *effect = cause->effects; effect; effect = effect->next) {
        if (effect->severity > SEVERITY_INFO)
            buffer_printf(out, "%s%s", out->length ? "; " : "", effect->title);
        add_effects(out, effect);
    }
}

/* A command is not wrapped, so that it can be copied. */
static void print_command(const struct text_page *page, const char *label, const char *command) {
    struct terminal unwrapped = *page->terminal;
    unwrapped.width = 0;
    if (*command)
        terminal_line(&unwrapped, STYLE_CYAN, "%s%s", label, command);
}

static void print_details(const struct text_page *page, const struct finding *finding) {
    for (size_t i = 0; i < MIN(finding->evidence_count, page->level->evidence); i++)
        print_paragraph(page, STYLE_PLAIN, "   ", finding->evidence[i].text);
    AUTO_BUFFER text = {0};
    report_add_other_targets(&text, finding, MAX_OTHER_TARGETS);
    print_paragraph(page, STYLE_PLAIN, "   ", buffer_text(&text));
    if (finding->severity == SEVERITY_INFO && !finding->rule->link && !report_shows_leads(page->report->diagnosis))
        return;
    buffer_set_length(&text, 0);
    add_effects(&text, finding);
    print_paragraph(page, STYLE_PLAIN, "   With: ", buffer_text(&text));
    print_paragraph(page, STYLE_PLAIN, "   Next: ", finding->advice);
    if (finding->rule->link)
        print_paragraph(page, STYLE_CYAN, "   Read: ", finding->rule->link);
    buffer_set_length(&text, 0);
    report_add_command(&text, page->report, finding);
    print_command(page, "   See:  ", buffer_text(&text));
}

static void print_findings(const struct text_page *page) {
    const struct finding *first = page->report->diagnosis->findings;
    size_t number = 0;
    for (const struct finding *finding = first; finding; finding = finding->next) {
        number++;
        if (number > page->level->titles)
            continue;
        bool is_minor = finding->severity < first->severity && finding->severity == SEVERITY_INFO;
        if (number <= page->level->full_findings + 1)
            fputc('\n', page->terminal->out);
        print_title(page, number, finding);
        if (number <= page->level->full_findings && !is_minor)
            print_details(page, finding);
    }
    print_omitted(page, number, page->level->titles);
}

static void print_changes(const struct text_page *page) {
    fputc('\n', page->terminal->out);
    print_phrase(page, STYLE_BOLD, "", report_add_comparison);
    size_t count = 0;
    for (const struct finding *change = page->report->diagnosis->changes; change; change = change->next) {
        count++;
        if (count > page->level->changes)
            continue;
        AUTO_BUFFER title = {0};
        report_add_title(&title, page->report, change);
        AUTO_BUFFER line = {0};
        buffer_add_text(&line, "   ");
        /* Truncation must keep a title's numbers, which most topics put at the end. */
        const char *topic = report_topic(change->rule);
        bool numbers_first = strcmp(topic, "logs") == 0 || strcmp(topic, "cpu") == 0;
        terminal_add_truncated(&line, buffer_bytes(&title), page->width - line.length,
                               numbers_first ? TRUNCATE_END : TRUNCATE_MIDDLE);
        terminal_put(page->terminal, STYLE_PLAIN, buffer_bytes(&line));
    }
    print_omitted(page, count, page->level->changes);
    print_phrase(page, STYLE_DIM, "   Not compared: ", report_add_uncompared);
}

static void print_overview(const struct text_page *page) {
    AUTO(arena) arena = arena_new();
    AUTO_FREE overview_lines lines = overview_describe(arena, page->overview, MAX(page->level->overview_rows, 1));
    if (lines.count == 0)
        return;
    size_t count = page->level->overview_rows ? lines.count : 1;
    fputc('\n', page->terminal->out);
    if (page->level->overview_rows)
        print_paragraph(page, STYLE_BOLD, "", "At a glance");
    for (size_t i = 0; i < count; i++) {
        const struct overview_line *line = &lines.items[i];
        bool repeats = i > 0 && strcmp(line->label, line[-1].label) == 0;
        print_paragraph(page, STYLE_PLAIN, arena_printf(arena, "   %-10s", repeats ? "" : line->label), line->text);
    }
}

static void print_unchecked(const struct text_page *page) {
    const char *label = "Not checked: ";
    AUTO_BUFFER text = {0};
    report_add_unchecked_briefly(&text, page->report->diagnosis, page->width - MIN(page->width, strlen(label)));
    print_paragraph(page, STYLE_DIM, label, buffer_text(&text));
}

static void print_problems(const struct text_page *page) {
    const struct bundle *bundle = page->report->diagnosis->bundle;
    for (size_t i = 0; i < MIN(bundle->problems.count, page->level->problems); i++) {
        const struct problem *problem = &bundle->problems.items[i];
        AUTO_FREE char *line = xasprintf("%s%s%s", problem->file, *problem->file ? ": " : "", problem->message);
        print_paragraph(page, STYLE_YELLOW, "Problem: ", line);
    }
    if (bundle->problems.count > page->level->problems)
        fprintf(page->terminal->out, "         and %zu more, which `cprof-triage ls` lists\n",
                bundle->problems.count - page->level->problems);
}

static void print_page(const struct text_page *page) {
    static const enum terminal_style styles[] = {[VERDICT_INSUFFICIENT] = STYLE_YELLOW,
                                                 [VERDICT_HEALTHY] = STYLE_GREEN,
                                                 [VERDICT_WARNING] = STYLE_YELLOW,
                                                 [VERDICT_CRITICAL] = STYLE_RED};
    print_phrase(page, STYLE_PLAIN, "", report_add_heading);
    for (const struct report_header_line *line = report_header_lines; line->label; line++) {
        AUTO_FREE char *label = xasprintf("%s: ", line->label);
        print_phrase(page, STYLE_PLAIN, label, line->add);
    }
    print_phrase(page, styles[page->report->diagnosis->verdict], "", report_add_verdict);
    print_findings(page);
    if (page->report->diagnosis->baseline)
        print_changes(page);
    print_overview(page);
    fputc('\n', page->terminal->out);
    print_phrase(page, STYLE_PLAIN, "Missing: ", report_add_missing);
    AUTO_BUFFER follow_up = {0};
    report_add_follow_up(&follow_up, page->report);
    print_command(page, "To settle it: ", buffer_text(&follow_up));
    print_phrase(page, STYLE_PLAIN, "Fine: ", report_add_fine);
    print_unchecked(page);
    print_problems(page);
}

/* Returns the page's height on the screen, where a long command takes several lines. */
static size_t height_of(struct text_page page) {
    AUTO_FREE char *text = NULL;
    size_t length = 0;
    struct terminal in_memory = {.out = alloc_check(open_memstream(&text, &length))};
    size_t screen_width = MAX(page.width, page.terminal->width);
    page.terminal = &in_memory;
    print_page(&page);
    fclose(in_memory.out);
    size_t lines = 0;
    for (struct bytes rest = {text, length}; rest.length;) {
        size_t columns = terminal_columns(bytes_cut(&rest, '\n'));
        lines += MAX((columns + screen_width - 1) / screen_width, 1);
    }
    return lines;
}

void text_report_print(const struct report *report, const struct terminal *terminal) {
    AUTO(overview) overview = overview_new(report->diagnosis);
    struct text_page page = {report, terminal, DEFAULT_WIDTH, detail_levels, overview};
    if (terminal->width)
        page.width = MIN(terminal->width, MAX_WIDTH);
    size_t max_height = DEFAULT_HEIGHT;
    if (terminal->height)
        max_height = MAX(terminal->height, MIN_HEIGHT) - 1; /* the shell's prompt takes a line */
    const struct detail_level *lowest = &detail_levels[COUNT_OF(detail_levels) - 1];
    while (page.level < lowest && height_of(page) > max_height)
        page.level++;
    print_page(&page);
}
