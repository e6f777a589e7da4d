#include "report/index/batch_index.h"
#include "report/markdown.h"

static void put_bundle(FILE *out, const struct batch_index_bundle *bundle, const char *about) {
    fputs("- ", out);
    markdown_put_code(out, bundle->path);
    fputs(*about ? ": " : "", out);
    markdown_put(out, about);
    if (bundle->report)
        fprintf(out, " ([report](%s))", bundle->report);
    fputc('\n', out);
}

static void put_cause(FILE *out, const struct batch_index *index, const struct batch_index_cause *cause) {
    AUTO_BUFFER extent = {0};
    batch_index_add_cause_counts(&extent, index, cause);
    fprintf(out, "\n### %zu. ", (size_t)(cause - index->causes.items) + 1);
    markdown_put(out, cause->title);
    fprintf(out, "\n\n%s. Fingerprint: `%s`\n\n", buffer_text(&extent), cause->fingerprint);
    vec_each(member, &cause->bundles) {
        AUTO_BUFFER about = {0};
        batch_index_add_member(&about, index, cause, member);
        put_bundle(out, &index->bundles.items[member->bundle], buffer_text(&about));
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
    for (enum batch_index_group rest = 0; rest < BATCH_INDEX_GROUP_COUNT; rest++) {
        if (batch_index_count(index, rest))
            fprintf(terminal->out, "\n### %s: %zu\n\n", batch_index_group_name(rest), batch_index_count(index, rest));
        vec_each(bundle, &index->bundles)
            if (batch_index_is_in(bundle, rest))
                put_bundle(terminal->out, bundle, bundle->description);
    }
}
