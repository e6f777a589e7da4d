#include "model/fold.h"

#include "base/buffer.h"
#include "model/profile.h"

/* Each costs a pass over all keys, and what differs further on is usually masked already. */
enum { CLUSTERED_WORDS = 24 };

bool fold_has(const struct fold *fold, struct bytes key) {
    return fold->keys && interner_find(fold->keys, key) != INTERNER_ABSENT;
}

static bool is_better_example(const struct fold_count *held, const struct fold_count *offered, struct bytes example) {
    if (!held->example)
        return true;
    if (offered->first != held->first)
        return offered->first && (!held->first || offered->first < held->first);
    int order = strncmp(example.length ? example.data : "", held->example, example.length);
    if (order || strnlen(held->example, example.length + 1) > example.length)
        return order <= 0;
    return offered->file != held->file && strcmp(offered->file, held->file) < 0;
}

static void add_latencies(struct fold_count *held, const struct fold_count *count) {
    if (!held->latencies)
        held->latencies = xcalloc(1, sizeof *held->latencies);
    if (count->latencies)
        latency_merge(held->latencies, count->latencies);
    else
        latency_add(held->latencies, count->latency);
}

void fold_add(struct fold *fold, struct bytes key, struct fold_count count, struct bytes example) {
    if (!fold->keys)
        fold->keys = interner_new();
    struct fold_count *held = vec_at(&fold->counts, interner_add(fold->keys, key));
    if (is_better_example(held, &count, example)) {
        free(held->example);
        held->example = bytes_dup(example);
        held->file = count.file;
        held->first = count.first;
    }
    held->count += count.count;
    held->latency = profile_sum(held->latency, count.latency);
    if (count.latency > 0)
        add_latencies(held, &count);
    held->last = MAX(held->last, count.last);
}

void fold_absorb(struct fold *into, struct fold *from) {
    for (uint32_t id = 0; id < from->counts.count; id++)
        fold_add(into, interner_key(from->keys, id), from->counts.items[id], bytes_of(from->counts.items[id].example));
    fold_free(from);
}

/* Sets `wider` to `key` with FOLD_ANY for the word at `position`, if it has one there that may vary. */
static bool widen(struct bytes key, size_t position, const struct fold_likeness *likeness, struct buffer *wider) {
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
    buffer_add_text(wider, FOLD_ANY);
    buffer_add(wider, after);
    return true;
}

static void cluster_at(struct fold *fold, size_t position, const struct fold_likeness *likeness) {
    AUTO(interner) groups = interner_new();
    AUTO_VEC(size_t) sizes = {0};
    AUTO_FREE uint32_t *group_of = xcalloc(fold->counts.count, sizeof *group_of);
    AUTO_BUFFER wider = {0};
    bool any = false;
    for (uint32_t id = 0; id < fold->counts.count; id++) {
        bool widened = widen(interner_key(fold->keys, id), position, likeness, &wider);
        group_of[id] = widened ? interner_add(groups, buffer_bytes(&wider)) : INTERNER_ABSENT;
        any |= widened && ++*vec_at(&sizes, group_of[id]) >= likeness->variants;
    }
    if (!any)
        return;
    struct fold joined = {0};
    for (uint32_t id = 0; id < fold->counts.count; id++) {
        bool joins = group_of[id] < sizes.count && sizes.items[group_of[id]] >= likeness->variants;
        struct bytes key = joins ? interner_key(groups, group_of[id]) : interner_key(fold->keys, id);
        fold_add(&joined, key, fold->counts.items[id], bytes_of(fold->counts.items[id].example));
    }
    fold_free(fold);
    *fold = joined;
}

void fold_cluster(struct fold *fold, const struct fold_likeness *likeness) {
    for (size_t position = CLUSTERED_WORDS; position > 0 && fold->counts.count >= likeness->variants; position--)
        cluster_at(fold, position, likeness);
}

void fold_free(struct fold *fold) {
    vec_each(count, &fold->counts) {
        free(count->example);
        free(count->latencies);
    }
    vec_free(&fold->counts);
    interner_free(TAKE(fold->keys));
}
