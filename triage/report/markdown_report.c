/* The Markdown report. It uses only headings, lists and code, because not every tracker has tables or <details>. */
#include "engine/fingerprint.h"
#include "report/markdown.h"
#include "report/overview.h"
#include "report/report_header.h"

enum { FULL_FINDINGS = 5, MAX_FINDINGS = 20, MAX_FRAMES = 12, MAX_CHANGES = 30, MAX_PROBLEMS = 10 };
enum { MAX_OTHER_TARGETS = 30, MAX_OVERVIEW_ROWS = 10 };

static void put_line(FILE *out, const char *prefix, const char *text) {
    if (!*text)
        return;
    fputs(prefix, out);
    markdown_put(out, text);
    fputc('\n', out);
}

static void put_paragraph(FILE *out, const char *prefix, report_text_writer *add, const struct diagnosis *diagnosis) {
    AUTO_BUFFER text = {0};
    add(&text, diagnosis);
    put_line(out, prefix, buffer_text(&text));
}

static void put_title(FILE *out, const struct report *report, const struct finding *finding) {
    AUTO_BUFFER title = {0};
    report_add_title(&title, report, finding);
    markdown_put(out, buffer_text(&title));
}

static void put_effects(FILE *out, const struct finding *cause) {
    for (const struct finding *effect = cause->effects; effect; effect = effect->next) {
        if (effect->severity > SEVERITY_INFO)
            put_line(out, "- With it: ", effect->title);
        put_effects(out, effect);
    }
}

/* Shows the innermost frames, or a window that ends just above the culprit. The framework's frames seldom matter. */
static void put_stack(FILE *out, const struct finding *finding) {
    size_t end = MIN(finding->stack.count, MAX_FRAMES);
    for (size_t i = 0; i < finding->stack.count; i++) {
        if (strcmp(finding->stack.items[i], finding->culprit) == 0) {
            end = MAX(end, MIN(finding->stack.count, i + 3));
            break;
        }
    }
    size_t start = end - MIN(end, MAX_FRAMES);
    AUTO_VEC(const char *) lines = {0};
    if (start > 0)
        vec_push(&lines, "…");
    for (size_t i = start; i < end; i++)
        vec_push(&lines, finding->stack.items[i]);
    if (end < finding->stack.count)
        vec_push(&lines, "…");
    if (lines.count) {
        fputs("\nStack, leaf first:\n", out);
        markdown_put_block(out, lines.items, lines.count);
    }
}

/* A link comes from a rule file, and never from a bundle. */
static void put_link(FILE *out, const char *link) {
    fputs("\n**Read:** ", out);
    if (bytes_starts_with(bytes_of(link), "https://") && !strpbrk(link, " <>\n\t"))
        fprintf(out, "<%s>", link);
    else
        markdown_put_code(out, link);
    fputc('\n', out);
}

static void put_details(FILE *out, const struct report *report, const struct finding *finding) {
    fputc('\n', out);
    for (size_t i = 0; i < finding->evidence_count; i++)
        put_line(out, "- ", finding->evidence[i].text);
    AUTO_BUFFER other_targets = {0};
    report_add_other_targets(&other_targets, finding, MAX_OTHER_TARGETS);
    put_line(out, "- ", buffer_text(&other_targets));
    put_effects(out, finding);
    fprintf(out, "- Fingerprint: `%s`\n", fingerprint_of(finding).text);
    put_line(out, "\n**Next:** ", finding->advice);
    if (finding->rule->link)
        put_link(out, finding->rule->link);
    if (finding->severity > SEVERITY_INFO || report_shows_leads(report->diagnosis))
        put_stack(out, finding);
    AUTO_BUFFER command = {0};
    report_add_command(&command, report, finding);
    if (command.length) {
        fputs("\nTo see it:\n", out);
        markdown_put_block(out, (const char *[]){buffer_text(&command)}, 1);
    }
}

static void put_omitted(FILE *out, size_t count, size_t shown, const char *command) {
    if (count > shown)
        fprintf(out, "- and %zu more, which `%s` lists\n", count - shown, command);
}

static void put_findings(FILE *out, const struct report *report) {
    size_t number = 0;
    for (const struct finding *finding = report->diagnosis->findings; finding; finding = finding->next) {
        number++;
        if (number > MAX_FINDINGS)
            continue;
        if (number == FULL_FINDINGS + 1)
            fputs("\n### Also\n\n", out);
        if (number <= FULL_FINDINGS)
            fprintf(out, "\n### %zu. ", number);
        else
            fputs("- ", out);
        put_title(out, report, finding);
        fprintf(out, " (%s)\n", rule_severity_name(finding->severity));
        if (number <= FULL_FINDINGS)
            put_details(out, report, finding);
    }
    put_omitted(out, number, MAX_FINDINGS, "--format json");
}

static void put_changes(FILE *out, const struct report *report) {
    put_paragraph(out, "\n### ", report_add_comparison, report->diagnosis);
    size_t count = 0;
    for (const struct finding *change = report->diagnosis->changes; change; change = change->next) {
        count++;
        if (count > MAX_CHANGES)
            continue;
        if (count == 1)
            fputc('\n', out);
        fputs("- ", out);
        put_title(out, report, change);
        fputc('\n', out);
    }
    put_omitted(out, count, MAX_CHANGES, "--format json");
    put_paragraph(out, "\n**Not compared:** ", report_add_uncompared, report->diagnosis);
}

static void put_overview(FILE *out, const struct diagnosis *diagnosis) {
    AUTO(arena) arena = arena_new();
    AUTO(overview) overview = overview_new(diagnosis);
    AUTO_FREE overview_lines lines = overview_describe(arena, overview, MAX_OVERVIEW_ROWS);
    if (lines.count)
        fputs("\n### At a glance\n\n", out);
    vec_each(line, &lines)
        put_line(out, arena_printf(arena, "- **%s:** ", line->label), line->text);
}

static void put_problems(FILE *out, const struct bundle *bundle) {
    if (bundle->problems.count)
        fputs("\n**Problems in the bundle:**\n\n", out);
    for (size_t i = 0; i < MIN(bundle->problems.count, MAX_PROBLEMS); i++) {
        fputs("- ", out);
        markdown_put_code(out, bundle->problems.items[i].file);
        put_line(out, *bundle->problems.items[i].file ? ": " : "", bundle->problems.items[i].message);
    }
    put_omitted(out, bundle->problems.count, MAX_PROBLEMS, "cprof-triage ls");
}

void markdown_report_print(const struct report *report, const struct terminal *terminal) {
    const struct diagnosis *diagnosis = report->diagnosis;
    FILE *out = terminal->out;
    put_paragraph(out, "## ", report_add_verdict, diagnosis);
    put_paragraph(out, "\n", report_add_heading, diagnosis);
    for (const struct report_header_line *line = report_header_lines; line->label; line++) {
        AUTO_FREE char *prefix = xasprintf("\n**%s:** ", line->label);
        put_paragraph(out, prefix, line->add, diagnosis);
    }
    put_findings(out, report);
    if (diagnosis->baseline)
        put_changes(out, report);
    put_overview(out, diagnosis);
    fputs("\n### Coverage\n", out);
    AUTO_BUFFER follow_up = {0};
    report_add_follow_up(&follow_up, report);
    if (follow_up.length) {
        fputs("\n**To settle it:**\n", out);
        markdown_put_block(out, (const char *[]){buffer_text(&follow_up)}, 1);
    }
    put_paragraph(out, "\n**Fine:** ", report_add_fine, diagnosis);
    put_paragraph(out, "\n**Not checked:** ", report_add_unchecked, diagnosis);
    put_problems(out, diagnosis->bundle);
    if (report->index_link)
        fprintf(out, "\n[All bundles](%s)\n", report->index_link);
}
