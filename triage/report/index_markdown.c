#include "report/index.h"
#include "report/markdown.h"

static void put_bundle(FILE *out, const struct index_bundle *bundle, const char *about) {
    fputs("- ", out);
    markdown_put_code(out, bundle->path);
    fputs(*about ? ": " : "", out);
    markdown_put(out, about);
    if (bundle->report)
        fprintf(out, " ([report](%s))", bundle->report);
    fputc('\n', out);
}

static void put_cause(FILE *out, const struct index *index, const struct index_cause *cause) {
    AUTO_BUFFER extent = {0};
    index_add_extent(&extent, index, cause);
    fprintf(out, "\n### %zu. ", (size_t)(cause - index->causes.items) + 1);
    markdown_put(out, cause->title);
    fprintf(out, "\n\n%s. Fingerprint: `%s`\n\n", buffer_text(&extent), cause->fingerprint);
    vec_each(member, &cause->bundles) {
        AUTO_BUFFER about = {0};
        index_add_member(&about, index, cause, member);
        put_bundle(out, &index->bundles.items[member->bundle], buffer_text(&about));
    }
    if (*cause->advice) {
        fputs("\n**Next:** ", out);
        markdown_put(out, cause->advice);
        fputc('\n', out);
    }
}

void index_markdown_print(const struct index *index, const struct terminal *terminal) {
    AUTO_BUFFER summary = {0};
    index_add_summary(&summary, index);
    fprintf(terminal->out, "## %s\n", buffer_text(&summary));
    vec_each(cause, &index->causes)
        put_cause(terminal->out, index, cause);
    for (enum index_rest rest = 0; rest < INDEX_REST_COUNT; rest++) {
        if (index_count(index, rest))
            fprintf(terminal->out, "\n### %s: %zu\n\n", index_rest_name(rest), index_count(index, rest));
        vec_each(bundle, &index->bundles)
            if (index_is_in(bundle, rest))
                put_bundle(terminal->out, bundle, bundle->about);
    }
}
