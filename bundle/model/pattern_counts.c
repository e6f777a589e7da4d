#include "model/pattern_counts.h"

#include "base/buffer.h"
#include "model/profile.h"

/* Each costs a pass over all keys, and what differs further on is usually masked already. */
enum { CLUSTERED_WORDS = 24 };

bool pattern_counts_has(const struct pattern_counts *fold, struct bytes key) {
    return fold->keys && interner_find(fold->keys, key) != INTERNER_NOT_FOUND;
}

static bool is_better_example(const struct pattern_count *held, const struct pattern_count *offered,
                              struct bytes example) {
    if (!held->example)
        return true;
    if (offered->first != held->first)
        return offered->first && (!held->first || offered->first < held->first);
    int order = strncmp(example.length ? example.data : "", held->example, example.length);
    if (order || strnlen(held->example, example.length + 1) > example.length)
        return order <= 0;
    return offered->file != held->file && strcmp(offered->file, held->file) < 0;
}

static void add_latencies(struct pattern_count *held, const struct pattern_count *count) {
    if (!held->latencies)
        held->latencies = xcalloc(1, sizeof *held->latencies);
    if (count->latencies)
        latency_histogram_merge(held->latencies, count->latencies);
    else
        latency_histogram_add(held->latencies, count->latency);
}

void pattern_counts_add(struct pattern_counts *fold, struct bytes key, struct pattern_count count,
                        struct bytes example) {
    if (!fold->keys)
        fold->keys = interner_new();
    struct pattern_count *held = vec_at(&fold->counts, interner_add(fold->keys, key));
    if (is_better_example(held, &count, example)) {
        free(held->example);
        held->example = bytes_dup(example);
        held->file = count.file;
        held->first = count.first;
    }
    held->count += count.count;
    held->latency = wrapping_add(held->latency, count.latency);
    if (count.latency > 0)
        add_latencies(held, &count);
    held->last = MAX(held->last, count.last);
}

void pattern_counts_merge(struct pattern_counts *into, struct pattern_counts *from) {
    for (uint32_t id = 0; id < from->counts.count; id++)
        pattern_counts_add(into, interner_key(from->keys, id), from->counts.items[id],
                           bytes_of(from->counts.items[id].example));
    pattern_counts_free(from);
}

/* Sets `wider` to `key` with PATTERN_WILDCARD for the word at `position`, if it has one there that may vary. */
static bool widen(struct bytes key, size_t position, const struct cluster_options *likeness, struct buffer *wider) {
    struct bytes rest = key;
    for (size_t i = 0; i < position && rest.length; i++)
        bytes_cut(&rest, likeness->separator);
    struct bytes before = bytes_prefix(key, key.length - rest.length);
    struct bytes word = bytes_cut(&rest, likeness->separator);
    struct bytes after = bytes_skip(key, before.length + word.length);
    if (word.length == 0 || !likeness->may_vary(before, word, after))
        return false;
    buffer_set_length(wider, 0);
    buffer_add(wider, before);
    buffer_add_text(wider, PATTERN_WILDCARD);
    buffer_add(wider, after);
    return true;
}

static void cluster_at(struct pattern_counts *fold, size_t position, const struct cluster_options *likeness) {
    AUTO(interner) groups = interner_new();
    AUTO_VEC(size_t) sizes = {0};
    AUTO_FREE uint32_t *group_of = xcalloc(fold->counts.count, sizeof *group_of);
    AUTO_BUFFER wider = {0};
    bool any = false;
    for (uint32_t id = 0; id < fold->counts.count; id++) {
        bool widened = widen(interner_key(fold->keys, id), position, likeness, &wider);
        group_of[id] = widened ? interner_add(groups, buffer_bytes(&wider)) : INTERNER_NOT_FOUND;
        any |= widened && ++*vec_at(&sizes, group_of[id]) >= likeness->min_variants;
    }
    if (!any)
        return;
    struct pattern_counts joined = {0};
    for (uint32_t id = 0; id < fold->counts.count; id++) {
        bool joins = group_of[id] < sizes.count && sizes.items[group_of[id]] >= likeness->min_variants;
        struct bytes key = joins ? interner_key(groups, group_of[id]) : interner_key(fold->keys, id);
        pattern_counts_add(&joined, key, fold->counts.items[id], bytes_of(fold->counts.items[id].example));
    }
    pattern_counts_free(fold);
    *fold = joined;
}

void pattern_counts_cluster(struct pattern_counts *fold, const struct cluster_options *likeness) {
    for (size_t position = CLUSTERED_WORDS; position > 0 && fold->counts.count >= likeness->min_variants; position--)
        cluster_at(fold, position, likeness);
}

void pattern_counts_free(struct pattern_counts *fold) {
    vec_each(count, &fold->counts) {
        free(count->example);
        free(count->latencies);
    }
    vec_free(&fold->counts);
    interner_free(TAKE(fold->keys));
}
