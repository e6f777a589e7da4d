/* The HTML report: the page that web/ builds, with the evidence packed into it. The evidence is JSON, gzipped and in
 * base64, so no text from a bundle is ever parsed as markup. */
#include <nettle/base64.h>

#include "base/embedded_file.h"
#include "base/fixed_limits.h"
#include "io/gzip.h"
#include "report/html/html_data.h"
#include "report/overview.h"
#include "report/report_header.h"
#include "views/text/xml_escape.h"

extern const struct embedded_file built_in_page[];

/* The placeholders in the page for the text report and the evidence, in that order. */
#define TEXT_MARK "<!--text-->"
#define DATA_MARK "<!--data-->"

/* Returns the report in another format. The caller frees it. */
static char *print_to_string(void (*print)(const struct report *, const struct terminal *),
                             const struct report *report) {
    char *text = NULL;
    size_t length = 0;
    FILE *out = alloc_check(open_memstream(&text, &length));
    print(report, &(struct terminal){.out = out});
    return alloc_check(fclose(out) == 0 ? text : NULL);
}

static void add_phrase(cJSON *root, const char *key, report_text_writer *add, const struct diagnosis *diagnosis) {
    AUTO_BUFFER text = {0};
    add(&text, diagnosis);
    json_add_text(root, key, buffer_text(&text));
}

static void add_overview(cJSON *array, const struct diagnosis *diagnosis) {
    enum { MAX_ROWS = 10 };
    AUTO(arena) arena = arena_new();
    AUTO(overview) overview = overview_new(diagnosis);
    AUTO_FREE overview_lines lines = overview_describe(arena, overview, MAX_ROWS);
    vec_each(line, &lines) {
        cJSON *item = json_add_object(array);
        json_add_text(item, "label", line->label);
        json_add_text(item, "text", line->text);
    }
}

static void add_diagnosis(cJSON *root, const struct report *report) {
    const struct diagnosis *diagnosis = report->diagnosis;
    AUTO_FREE char *json = print_to_string(json_report_print, report);
    cJSON_AddRawToObject(root, "report", json);
    add_phrase(root, "heading", report_add_heading, diagnosis);
    cJSON *header = cJSON_AddObjectToObject(root, "occasion");
    for (const struct report_header_line *line = report_header_lines; line->label; line++)
        add_phrase(header, line->label, line->add, diagnosis);
    add_phrase(root, "verdictReason", report_add_verdict_reason, diagnosis);
    add_overview(cJSON_AddArrayToObject(root, "glance"), diagnosis);
    add_phrase(root, "fine", report_add_fine, diagnosis);
    add_phrase(root, "unchecked", report_add_unchecked, diagnosis);
    if (diagnosis->baseline) {
        add_phrase(root, "comparison", report_add_comparison, diagnosis);
        add_phrase(root, "uncompared", report_add_uncompared, diagnosis);
    }
    cJSON *in_bytes = cJSON_AddArrayToObject(root, "trendsInBytes");
    for (size_t i = 0; i < diagnosis->book->rule_count; i++) {
        const struct rule *rule = &diagnosis->book->rules[i];
        if (rule->trend && expr_type(rule->trend) == TYPE_SIZES)
            json_add_text(in_bytes, NULL, rule->id);
    }
}

static void add_files(cJSON *root, const struct bundle *bundle) {
    cJSON_AddNumberToObject(root, "fileCount", (double)bundle->members.count);
    cJSON *list = cJSON_AddArrayToObject(root, "files");
    for (size_t i = 0; i < MIN(bundle->members.count, MAX_PAGE_FILES); i++) {
        const struct member *member = &bundle->members.items[i];
        cJSON *file = json_add_object(list);
        json_add_text(file, "path", member->path);
        cJSON_AddNumberToObject(file, "size", (double)member->size);
        cJSON_AddNumberToObject(file, "time", html_data_time(member->time));
        json_add_text(file, "content", member->content ? member->content : "");
        json_add_text(file, "note", member->note ? member->note : "");
    }
}

static void add_target(struct html_data *data, cJSON *object, struct facts *facts) {
    const struct bundle_target *target = facts->target;
    html_data_set_facts(data, facts);
    json_add_text(object, "name", target->name);
    cJSON *absent = cJSON_AddArrayToObject(object, "absent");
    vec_each(missing, &target->absent) {
        cJSON *item = json_add_object(absent);
        json_add_text(item, "capture", missing->capture);
        json_add_text(item, "reason", missing->reason);
    }
    html_profiles_add(data, object);
    html_goroutines_add(data, object);
    html_timelines_add(data, object);
    html_logs_add(data, object);
    if (facts->baseline) {
        html_data_set_facts(data, facts->baseline);
        html_profiles_add(data, cJSON_AddObjectToObject(object, "baseline"));
    }
    html_data_set_facts(data, NULL);
}

static char *make_document(const struct report *report) {
    const struct bundle *bundle = report->diagnosis->bundle;
    AUTO(cJSON) root = alloc_check(cJSON_CreateObject());
    AUTO(interner) function_names = interner_new();
    struct html_data data = {.bundle = bundle, .function_names = function_names};
    json_add_text(root, "version", CPROF_VERSION);
    json_add_text(root, "indexLink", report->index_link ? report->index_link : "");
    add_diagnosis(root, report);
    add_files(root, bundle);
    data.names = cJSON_AddArrayToObject(root, "names");
    data.short_names = cJSON_AddArrayToObject(root, "shortNames");
    data.roles = cJSON_AddArrayToObject(root, "roles");
    cJSON *targets = cJSON_AddArrayToObject(root, "targets");
    for (size_t i = 0; i < bundle->targets.count; i++)
        add_target(&data, json_add_object(targets), report->diagnosis->facts[i]);
    return alloc_check(cJSON_PrintUnformatted(root));
}

static void print_document(FILE *out, const struct report *report) {
    AUTO_FREE char *document = make_document(report);
    AUTO_BUFFER compressed = {0};
    gzip_deflate(bytes_of(document), &compressed);
    size_t length = BASE64_ENCODE_RAW_LENGTH(compressed.length);
    AUTO_FREE char *encoded = xmalloc(length);
    base64_encode_raw(encoded, compressed.length, (const uint8_t *)compressed.data);
    fwrite(encoded, 1, length, out);
}

/* The text report is for the previews in ticket systems, which run no script. */
static void print_text(FILE *out, const struct report *report) {
    AUTO_FREE char *text = print_to_string(text_report_print, report);
    for (char *rest = text; rest;) {
        xml_escape_put(out, strsep(&rest, "\n"));
        fputc('\n', out);
    }
}

static void print_up_to(FILE *out, struct bytes *page, const char *mark) {
    size_t length = (size_t)bytes_find(*page, mark);
    fwrite(page->data, 1, length, out);
    *page = bytes_skip(*page, length + strlen(mark));
}

void html_report_print(const struct report *report, const struct terminal *terminal) {
    struct bytes page = built_in_page[0].content;
    print_up_to(terminal->out, &page, TEXT_MARK);
    print_text(terminal->out, report);
    print_up_to(terminal->out, &page, DATA_MARK);
    print_document(terminal->out, report);
    fwrite(page.data, 1, page.length, terminal->out);
}
