#include "report/index/batch_index.h"

/* A screen shows this many of each group's bundles, and a pipe or a file all. */
enum { SHOWN_BUNDLES = 5 };

static void print_bundle(const struct terminal *terminal, const struct batch_index_bundle *bundle, const char *about,
                         size_t position, size_t count) {
    size_t shown = terminal->is_tty && count > SHOWN_BUNDLES + 1 ? SHOWN_BUNDLES : count;
    if (position < shown)
        terminal_wrap(terminal, STYLE_PLAIN, "     %s%s%s", bundle->path,
                      bundle->failed ? ": "
                      : *about       ? " · "
                                     : "",
                      about);
    else if (position == shown)
        terminal_wrap(terminal, STYLE_DIM, "     and %zu more, which -o FILE lists", count - shown);
}

static void print_cause(const struct terminal *terminal, const struct batch_index *index,
                        const struct batch_index_cause *cause) {
    AUTO_BUFFER extent = {0};
    batch_index_add_cause_counts(&extent, index, cause);
    fputc('\n', terminal->out);
    terminal_wrap(terminal, STYLE_BOLD, "%zu. %s", (size_t)(cause - index->causes.items) + 1, cause->title);
    terminal_wrap(terminal, cause->severity == SEVERITY_CRITICAL ? STYLE_RED : STYLE_YELLOW, "   %s · fingerprint %s",
                  buffer_text(&extent), cause->fingerprint);
    for (size_t i = 0; i < cause->bundles.count; i++) {
        const struct batch_index_member *member = &cause->bundles.items[i];
        AUTO_BUFFER about = {0};
        batch_index_add_member(&about, index, cause, member);
        print_bundle(terminal, &index->bundles.items[member->bundle], buffer_text(&about), i, cause->bundles.count);
    }
}

void batch_index_text_print(const struct batch_index *index, const struct terminal *terminal) {
    AUTO_BUFFER summary = {0};
    batch_index_add_summary(&summary, index);
    terminal_wrap(terminal, STYLE_PLAIN, "%s", buffer_text(&summary));
    vec_each(cause, &index->causes)
        print_cause(terminal, index, cause);
    for (enum batch_index_group rest = 0; rest < BATCH_INDEX_GROUP_COUNT; rest++) {
        size_t count = batch_index_count(index, rest);
        size_t position = 0;
        if (count) {
            fputc('\n', terminal->out);
            terminal_wrap(terminal, STYLE_BOLD, "%s: %zu", batch_index_group_name(rest), count);
        }
        vec_each(bundle, &index->bundles)
            if (batch_index_is_in(bundle, rest))
                print_bundle(terminal, bundle, bundle->description, position++, count);
    }
}
