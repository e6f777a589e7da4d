/* From a bundle on: the facts, the built-in rules and every report. */
#include "engine/testing/expectations.h"
#include "fuzz.h"
#include "report/report.h"

typedef void report_printer(const struct report *report, const struct terminal *terminal);

static char *printed(report_printer *print, const struct diagnosis *diagnosis) {
    char *text = NULL;
    size_t length = 0;
    struct terminal terminal = {.out = open_memstream(&text, &length), .width = 80};
    print(&(struct report){.diagnosis = diagnosis, .inputs = {(const char *[]){"bundle.tar.gz"}, 1}}, &terminal);
    fclose(terminal.out);
    fuzz_require(strlen(text) == length);
    return text;
}

void fuzz_triage(const struct bundle *bundle, const struct bundle *baseline, const struct yaml_node *test) {
    static struct rulebook *book;
    fuzz_require(book || fuzz_accepted(rulebook_load(NULL, 0, &book)));
    AUTO(diagnosis) diagnosis = diagnosis_compare(book, bundle, baseline, report_add_short_name);
    AUTO_FREE expectation_failures unmet = {0};
    if (test)
        fuzz_accepted(expectations_check(test, diagnosis, &unmet));

    AUTO_FREE char *text = printed(text_report_print, diagnosis);
    AUTO_FREE char *markdown = printed(markdown_report_print, diagnosis);
    AUTO_FREE char *json = printed(json_report_print, diagnosis);
    AUTO(cJSON) document = cJSON_Parse(json);
    fuzz_require(fuzz_is_plain(text));
    fuzz_require(fuzz_is_plain(markdown));
    fuzz_require(fuzz_is_plain(json) && json_text(document, "verdict"));
    if (!test)
        free(printed(html_report_print, diagnosis));
}
