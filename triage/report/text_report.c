#include "base/text.h"
#include "report/overview.h"
#include "report/report_header.h"
#include "views/text/sparkline.h"

enum { DEFAULT_WIDTH = 100, WIDEST = 120, DEFAULT_HEIGHT = 36, LOWEST = 24, TREND_WIDTH = 12, MAX_SHARERS = 4 };

/* How much is shown. The report takes the first of `plans` with which it fits. */
struct detail_level {
    size_t full_findings, titles, evidence, changes, problems;
    size_t lines;         /* that one paragraph may take */
    size_t overview_rows; /* of processes, and of events; 0 leaves only the glance's first line */
};

static const struct detail_level plans[] = {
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

/* Prints untrusted text after `label`, wrapped at spaces to stand under its own start. A long word is not broken,
 * so that a name or an address can be copied. It returns the columns that the last line takes, which is left open. */
static size_t print_wrapped(const struct text_page *page, const char *label, const char *text, size_t width) {
    AUTO_BUFFER visible = {0};
    text_add_escaped(&visible, bytes_of(text));
    size_t indent = strlen(label);
    size_t column = indent;
    size_t lines = 1;
    fputs(label, page->terminal->out);
    for (struct bytes rest = buffer_bytes(&visible), word; (word = bytes_word(&rest)).length;) {
        size_t length = terminal_columns(word);
        if (column > indent && lines == page->level->lines && column + 1 + length + (rest.length ? 1 : 0) > width) {
            fputs("…", page->terminal->out);
            return column + 1;
        }
        if (column > indent && column + 1 + length > width) {
            lines++;
            fprintf(page->terminal->out, "\n%*s", (int)indent, "");
            column = indent;
        }
        fprintf(page->terminal->out, "%s%.*s", column > indent ? " " : "", BYTES_ARG(word));
        column += length + (column > indent);
    }
    return column;
}

static void print_paragraph(const struct text_page *page, enum terminal_style style, const char *label,
                            const char *text) {
    if (!*text)
        return;
    fputs(style == STYLE_PLAIN ? "" : terminal_style(page->terminal, style), page->terminal->out);
    print_wrapped(page, label, text, page->width);
    fprintf(page->terminal->out, "%s\n", style == STYLE_PLAIN ? "" : terminal_style(page->terminal, STYLE_PLAIN));
}

static void print_wording(const struct text_page *page, enum terminal_style style, const char *label,
                          report_text_writer *add) {
    AUTO_BUFFER text = {0};
    add(&text, page->report->diagnosis);
    print_paragraph(page, style, label, buffer_text(&text));
}

static void print_rest(const struct text_page *page, size_t count, size_t shown) {
    if (count > shown)
        fprintf(page->terminal->out, "   and %zu more, which --format markdown lists\n", count - shown);
}

static enum terminal_style style_of(enum severity severity) {
    return severity == SEVERITY_CRITICAL ? STYLE_RED : severity == SEVERITY_WARNING ? STYLE_YELLOW : STYLE_DIM;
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

/* A command stays on one line, to be copied. */
static void print_command(const struct text_page *page, const char *label, const char *command) {
    struct terminal endless = *page->terminal;
    endless.width = 0;
    if (*command)
        terminal_line(&endless, STYLE_CYAN, "%s%s", label, command);
}

static void print_details(const struct text_page *page, const struct finding *finding) {
    for (size_t i = 0; i < MIN(finding->evidence_count, page->level->evidence); i++)
        print_paragraph(page, STYLE_PLAIN, "   ", finding->evidence[i].text);
    AUTO_BUFFER text = {0};
    report_add_other_targets(&text, finding, MAX_SHARERS);
    print_paragraph(page, STYLE_PLAIN, "   ", buffer_text(&text));
    if (finding->severity == SEVERITY_INFO && !finding->rule->link && !report_shows_leads(page->report->diagnosis))
        return;
    buffer_set_length(&text, 0);
    add_effects(&text, finding);
    print_paragraph(page, STYLE_PLAIN, "   With: ", buffer_text(&text));
    print_paragraph(page, STYLE_PLAIN, "   Next: ", finding->advice);
    print_paragraph(page, STYLE_CYAN, "   Read: ", finding->rule->link ? finding->rule->link : "");
    buffer_set_length(&text, 0);
    report_add_command(&text, page->report, finding);
    print_command(page, "   See:  ", buffer_text(&text));
}

static void print_findings(const struct text_page *page) {
    const struct finding *first = page->report->diagnosis->findings;
    size_t number = 0;
    for (const struct finding *finding = first; finding; finding = finding->next) {
        if (++number > page->level->titles)
            continue;
        bool aside = finding->severity < first->severity && finding->severity == SEVERITY_INFO;
        if (number <= page->level->full_findings + 1)
            fputc('\n', page->terminal->out);
        print_title(page, number, finding);
        if (number <= page->level->full_findings && !aside)
            print_details(page, finding);
    }
    print_rest(page, number, page->level->titles);
}

static void print_changes(const struct text_page *page) {
    fputc('\n', page->terminal->out);
    print_wording(page, STYLE_BOLD, "", report_add_comparison);
    size_t count = 0;
    for (const struct finding *change = page->report->diagnosis->changes; change; change = change->next) {
        AUTO_BUFFER title = {0};
        report_add_title(&title, page->report, change);
        AUTO_BUFFER line = {0};
        buffer_add_text(&line, "   ");
        /* Most titles end in their numbers. */
        const char *topic = report_topic(change->rule);
        bool numbers_first = strcmp(topic, "logs") == 0 || strcmp(topic, "cpu") == 0;
        terminal_add_truncated(&line, buffer_bytes(&title), page->width - line.length,
                               numbers_first ? TRUNCATE_END : TRUNCATE_MIDDLE);
        if (++count <= page->level->changes)
            terminal_put(page->terminal, STYLE_PLAIN, buffer_bytes(&line));
    }
    print_rest(page, count, page->level->changes);
    print_wording(page, STYLE_DIM, "   Not compared: ", report_add_uncompared);
}

static void print_glance(const struct text_page *page) {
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
    print_wording(page, STYLE_PLAIN, "", report_add_heading);
    for (const struct report_header_line *line = report_header_lines; line->label; line++) {
        AUTO_FREE char *label = xasprintf("%s: ", line->label);
        print_wording(page, STYLE_PLAIN, label, line->add);
    }
    print_wording(page, styles[page->report->diagnosis->verdict], "", report_add_verdict);
    print_findings(page);
    if (page->report->diagnosis->baseline)
        print_changes(page);
    print_glance(page);
    fputc('\n', page->terminal->out);
    print_wording(page, STYLE_PLAIN, "Missing: ", report_add_missing);
    AUTO_BUFFER follow_up = {0};
    report_add_follow_up(&follow_up, page->report);
    print_command(page, "To settle it: ", buffer_text(&follow_up));
    print_wording(page, STYLE_PLAIN, "Fine: ", report_add_fine);
    print_unchecked(page);
    print_problems(page);
}

/* The lines that the page takes on a screen, where a command that is too long is folded. */
static size_t height_of(struct text_page page) {
    AUTO_FREE char *text = NULL;
    size_t length = 0;
    struct terminal draft = {.out = alloc_check(open_memstream(&text, &length))};
    size_t screen = MAX(page.width, page.terminal->width);
    page.terminal = &draft;
    print_page(&page);
    fclose(draft.out);
    size_t lines = 0;
    for (struct bytes rest = {text, length}; rest.length;) {
        size_t columns = terminal_columns(bytes_cut(&rest, '\n'));
        lines += columns ? (columns + screen - 1) / screen : 1;
    }
    return lines;
}

void text_report_print(const struct report *report, const struct terminal *terminal) {
    AUTO(overview) glance = overview_new(report->diagnosis);
    struct text_page page = {report, terminal, terminal->width ? MIN(terminal->width, WIDEST) : DEFAULT_WIDTH, plans,
                             glance};
    size_t room = terminal->height ? MAX(terminal->height, LOWEST) - 1 : DEFAULT_HEIGHT; /* the prompt takes one */
    while (page.level + 1 < plans + COUNT_OF(plans) && height_of(page) > room)
        page.level++;
    print_page(&page);
}
