/* The index as Markdown. */
#include "report/index/batch_index.h"
#include "report/markdown.h"

static void put_bundle(FILE *out, const struct batch_index_bundle *bundle, const char *description) {
    fputs("- ", out);
    markdown_put_code(out, bundle->path);
    if (*description)
        fputs(": ", out);
    markdown_put(out, description);
    if (bundle->report)
        fprintf(out, " ([report](%s))", bundle->report);
    fputc('\n', out);
}

static void put_cause(FILE *out, const struct batch_index *index, const struct batch_index_cause *cause) {
    AUTO_BUFFER counts = {0};
    batch_index_add_cause_counts(&counts, index, cause);
    fprintf(out, "\n### %zu. ", (size_t)(cause - index->causes.items) + 1);
    markdown_put(out, cause->title);
    fprintf(out, "\n\n%s. Fingerprint: `%s`\n\n", buffer_text(&counts), cause->fingerprint);
    vec_each(member, &cause->bundles) {
        AUTO_BUFFER description = {0};
        batch_index_add_member(&description, index, cause, member);
        put_bundle(out, &index->bundles.items[member->bundle], buffer_text(&description));
    }
    if (*cause->advice) {
        fputs("\n**Next:** ", out);
        markdown_put(out, cause->advice);
        fputc('\n', out);
    }
}

void batch_index_markdown_print(const struct batch_index *index, const struct terminal *terminal) {
    AUTO_BUFFER summary = {0};
    batch_index_add_summary(&summary, index);
    fprintf(terminal->out, "## %s\n", buffer_text(&summary));
    vec_each(cause, &index->causes)
        put_cause(terminal->out, index, cause);
    for (enum batch_index_group group = 0; group < BATCH_INDEX_GROUP_COUNT; group++) {
        if (batch_index_count(index, group))
            fprintf(terminal->out, "\n### %s: %zu\n\n", batch_index_group_name(group), batch_index_count(index, group));
        vec_each(bundle, &index->bundles)
            if (batch_index_is_in(bundle, group))
                put_bundle(terminal->out, bundle, bundle->description);
    }
}
