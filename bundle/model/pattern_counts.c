#include "model/pattern_counts.h"

#include "base/buffer.h"

/* Each position costs a pass over all keys, and what varies further on is usually a wildcard already. */
enum { MAX_CLUSTERED_POSITION = 24 };

bool pattern_counts_has(const struct pattern_counts *table, struct bytes key) {
    return table->keys && interner_find(table->keys, key) != INTERNER_NOT_FOUND;
}

/* Prefers the earliest line. Ties go by text and then by file, so that the order of arrival does not matter. */
static bool is_better_example(const struct pattern_count *entry, const struct pattern_count *added,
                              struct bytes example) {
    if (!entry->example)
        return true;
    if (added->first != entry->first)
        return added->first && (!entry->first || added->first < entry->first);
    int order = strncmp(example.length ? example.data : "", entry->example, example.length);
    if (order)
        return order < 0;
    bool is_shorter = strnlen(entry->example, example.length + 1) > example.length;
    if (is_shorter)
        return true;
    return added->file != entry->file && strcmp(added->file, entry->file) < 0;
}

static void add_latencies(struct pattern_count *entry, const struct pattern_count *added) {
    if (!entry->latencies)
        entry->latencies = xcalloc(1, sizeof *entry->latencies);
    if (added->latencies)
        latency_histogram_merge(entry->latencies, added->latencies);
    else
        latency_histogram_add(entry->latencies, added->latency);
}

void pattern_counts_add(struct pattern_counts *table, struct bytes key, struct pattern_count count,
                        struct bytes example) {
    if (!table->keys)
        table->keys = interner_new();
    struct pattern_count *entry = vec_at(&table->counts, interner_add(table->keys, key));
    if (is_better_example(entry, &count, example)) {
        free(entry->example);
        entry->example = bytes_dup(example);
        entry->file = count.file;
        entry->first = count.first;
    }
    entry->count += count.count;
    entry->latency = wrapping_add(entry->latency, count.latency);
    if (count.latency > 0)
        add_latencies(entry, &count);
    entry->last = MAX(entry->last, count.last);
}

static void add_entry(struct pattern_counts *table, struct bytes key, const struct pattern_count *entry) {
    pattern_counts_add(table, key, *entry, bytes_of(entry->example));
}

void pattern_counts_merge(struct pattern_counts *into, struct pattern_counts *from) {
    for (uint32_t id = 0; id < from->counts.count; id++)
        add_entry(into, interner_key(from->keys, id), &from->counts.items[id]);
    pattern_counts_free(from);
}

/* Sets `out` to `key` with a wildcard for the word at `position`. Fails if there is no such word, or it may not vary.
 */
static bool mask_word(struct bytes key, size_t position, const struct cluster_options *options, struct buffer *out) {
    struct bytes rest = key;
    for (size_t i = 0; i < position && rest.length; i++)
        bytes_cut(&rest, options->separator);
    struct bytes before = bytes_prefix(key, key.length - rest.length);
    struct bytes word = bytes_cut(&rest, options->separator);
    struct bytes after = bytes_skip(key, before.length + word.length);
    if (word.length == 0)
        return false;
    if (options->may_vary && !options->may_vary(before, word, after))
        return false;
    buffer_set_length(out, 0);
    buffer_add(out, before);
    buffer_add_text(out, PATTERN_WILDCARD);
    buffer_add(out, after);
    return true;
}

static void cluster_at(struct pattern_counts *table, size_t position, const struct cluster_options *options) {
    AUTO(interner) groups = interner_new();
    AUTO_VEC(size_t) group_sizes = {0};
    AUTO_FREE uint32_t *group_of_key = xcalloc(table->counts.count, sizeof *group_of_key);
    AUTO_BUFFER masked = {0};
    size_t max_group_size = 0;
    for (uint32_t id = 0; id < table->counts.count; id++) {
        group_of_key[id] = INTERNER_NOT_FOUND;
        if (!mask_word(interner_key(table->keys, id), position, options, &masked))
            continue;
        group_of_key[id] = interner_add(groups, buffer_bytes(&masked));
        size_t *size = vec_at(&group_sizes, group_of_key[id]);
        *size += 1;
        max_group_size = MAX(max_group_size, *size);
    }
    if (max_group_size < options->min_variants)
        return;

    struct pattern_counts clustered = {0};
    for (uint32_t id = 0; id < table->counts.count; id++) {
        uint32_t group = group_of_key[id];
        struct bytes key = interner_key(table->keys, id);
        if (group < group_sizes.count && group_sizes.items[group] >= options->min_variants)
            key = interner_key(groups, group);
        add_entry(&clustered, key, &table->counts.items[id]);
    }
    pattern_counts_free(table);
    *table = clustered;
}

void pattern_counts_cluster(struct pattern_counts *table, const struct cluster_options *options) {
    for (size_t position = MAX_CLUSTERED_POSITION; position > 0; position--) {
        if (table->counts.count < options->min_variants)
            return;
        cluster_at(table, position, options);
    }
}

void pattern_counts_free(struct pattern_counts *table) {
    vec_each(entry, &table->counts) {
        free(entry->example);
        free(entry->latencies);
    }
    vec_free(&table->counts);
    interner_free(TAKE(table->keys));
}
