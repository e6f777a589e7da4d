/* The index as an HTML page, with no script and no external resource. */
#include "report/index/batch_index.h"
#include "views/text/xml_escape.h"

enum { MAX_EXPANDED_BUNDLES = 20 };

static const char head[] =
    "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
    "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
    "<style>\n"
    ":root { color-scheme: light dark }\n"
    "body { font: 15px/1.5 system-ui, sans-serif; max-width: 60rem; margin: 2rem auto; padding: 0 1rem;"
    " overflow-wrap: anywhere }\n"
    "h1 { font-size: 1.4rem } h2 { font-size: 1.05rem; margin: 0 } p, ul { margin: .3rem 0 }\n"
    "section { margin: 1rem 0; padding: .7rem 1rem; border-left: 4px solid #888; border-radius: 4px;"
    " background: #8881 }\n"
    ".critical { border-color: #d33 } .warning { border-color: #d90 }\n"
    "summary { cursor: pointer } small { opacity: .75 }\n"
    "</style>\n";

static void put_element(FILE *out, const char *name, const char *text) {
    if (!*text)
        return;
    fprintf(out, "<%s>", name);
    xml_escape_put(out, text);
    fprintf(out, "</%s>\n", name);
}

static void put_bundle(FILE *out, const struct batch_index_bundle *bundle, const char *description) {
    fputs("<li>", out);
    if (bundle->report)
        fprintf(out, "<a href=\"%s\">", bundle->report);
    xml_escape_put(out, bundle->path);
    if (bundle->report)
        fputs("</a>", out);
    fputc(' ', out);
    put_element(out, "small", description);
    fputs("</li>\n", out);
}

static void open_list(FILE *out, const char *summary, size_t count) {
    fprintf(out, "<details%s><summary>%s</summary><ul>\n", count <= MAX_EXPANDED_BUNDLES ? " open" : "", summary);
}

static void put_cause(FILE *out, const struct batch_index *index, const struct batch_index_cause *cause) {
    AUTO_BUFFER counts = {0};
    batch_index_add_cause_counts(&counts, index, cause);
    fprintf(out, "<section id=\"%s\" class=\"%s\">\n", cause->fingerprint, rule_severity_name(cause->severity));
    put_element(out, "h2", cause->title);
    put_element(out, "code", cause->culprit);
    put_element(out, "p", cause->advice);
    open_list(out, buffer_text(&counts), cause->bundles.count);
    vec_each(member, &cause->bundles) {
        AUTO_BUFFER description = {0};
        batch_index_add_member(&description, index, cause, member);
        put_bundle(out, &index->bundles.items[member->bundle], buffer_text(&description));
    }
    fprintf(out, "</ul></details>\n<small>Fingerprint <code>%s</code></small>\n</section>\n", cause->fingerprint);
}

void batch_index_html_print(const struct batch_index *index, const struct terminal *terminal) {
    FILE *out = terminal->out;
    AUTO_BUFFER summary = {0};
    batch_index_add_summary(&summary, index);
    fputs(head, out);
    put_element(out, "title", buffer_text(&summary));
    put_element(out, "h1", buffer_text(&summary));
    vec_each(cause, &index->causes)
        put_cause(out, index, cause);
    for (enum batch_index_group group = 0; group < BATCH_INDEX_GROUP_COUNT; group++) {
        size_t count = batch_index_count(index, group);
        if (count == 0)
            continue;
        AUTO_FREE char *name = xasprintf("<b>%s: %zu</b>", batch_index_group_name(group), count);
        fputs("<section>\n", out);
        open_list(out, name, count);
        vec_each(bundle, &index->bundles)
            if (batch_index_is_in(bundle, group))
                put_bundle(out, bundle, bundle->description);
        fputs("</ul></details>\n</section>\n", out);
    }
    fputs("</html>\n", out);
}
