/* The index as text. */
#include "report/index/batch_index.h"

/* A terminal shows this many bundles of each group. A pipe or a file gets all. */
enum { MAX_BUNDLES_SHOWN = 5 };

/* Prints the bundle at `position` in a list of `count`, or the note that ends a truncated list. */
static void print_bundle(const struct terminal *terminal, const struct batch_index_bundle *bundle,
                         const char *description, size_t position, size_t count) {
    size_t shown = terminal->is_tty && count > MAX_BUNDLES_SHOWN + 1 ? MAX_BUNDLES_SHOWN : count;
    const char *separator = "";
    if (bundle->failed)
        separator = ": ";
    else if (*description)
        separator = " · ";
    if (position < shown)
        terminal_wrap(terminal, STYLE_PLAIN, "     %s%s%s", bundle->path, separator, description);
    else if (position == shown)
        terminal_wrap(terminal, STYLE_DIM, "     and %zu more, which -o FILE lists", count - shown);
}

static void print_cause(const struct terminal *terminal, const struct batch_index *index,
                        const struct batch_index_cause *cause) {
    AUTO_BUFFER counts = {0};
    batch_index_add_cause_counts(&counts, index, cause);
    fputc('\n', terminal->out);
    terminal_wrap(terminal, STYLE_BOLD, "%zu. %s", (size_t)(cause - index->causes.items) + 1, cause->title);
    terminal_wrap(terminal, cause->severity == SEVERITY_CRITICAL ? STYLE_RED : STYLE_YELLOW, "   %s · fingerprint %s",
                  buffer_text(&counts), cause->fingerprint);
    for (size_t i = 0; i < cause->bundles.count; i++) {
        const struct batch_index_member *member = &cause->bundles.items[i];
        AUTO_BUFFER description = {0};
        batch_index_add_member(&description, index, cause, member);
        print_bundle(terminal, &index->bundles.items[member->bundle], buffer_text(&description), i,
                     cause->bundles.count);
    }
}

void batch_index_text_print(const struct batch_index *index, const struct terminal *terminal) {
    AUTO_BUFFER summary = {0};
    batch_index_add_summary(&summary, index);
    terminal_wrap(terminal, STYLE_PLAIN, "%s", buffer_text(&summary));
    vec_each(cause, &index->causes)
        print_cause(terminal, index, cause);
    for (enum batch_index_group group = 0; group < BATCH_INDEX_GROUP_COUNT; group++) {
        size_t count = batch_index_count(index, group);
        size_t position = 0;
        if (count) {
            fputc('\n', terminal->out);
            terminal_wrap(terminal, STYLE_BOLD, "%s: %zu", batch_index_group_name(group), count);
        }
        vec_each(bundle, &index->bundles)
            if (batch_index_is_in(bundle, group))
                print_bundle(terminal, bundle, bundle->description, position++, count);
    }
}
