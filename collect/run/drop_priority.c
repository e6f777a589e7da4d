#include "run/drop_priority.h"

enum { RANK_DERIVED = 0, RANK_DEFAULT = 10, RANK_WATCH_METRICS = 17, RANK_TRIGGER = 99 };

/* The order of key files within a rank. That of another file is the number of trailing zero bits in its position. */
enum { ORDER_MIDDLE, ORDER_LAST, ORDER_FIRST, ORDER_AT_TRIGGER };

/* Added for the target that met a watch's condition, so that its files go last. */
enum { ORDER_TRIGGER_TARGET = 64 };

static const struct {
    const char *kind;
    int rank, key_file_rank;
} ranks[] = {
    {"trace", 1, 1},   {"included", 2, 2},   {"metrics", 3, 13},        {"record", 3, 14},
    {"mutex", 4, 12},  {"block", 4, 11},     {"system", 5, 15},         {"log", 6, 6},
    {"dump", 7, 7},    {"heap", 8, 17},      {"offcpu", 8, 16},         {"io", 8, 16},
    {"thread", 9, 18}, {"goroutine", 9, 18}, {"goroutineleak", 12, 12}, {"cpu", 16, 19},
};

struct file_series {
    size_t count;          /* without derived files */
    size_t before_trigger; /* how many of those */
    size_t next_position;
};

static uint32_t series_id(struct interner *names, const struct manifest_file *file) {
    AUTO_FREE char *name = xasprintf("%s %s", file->target, bytes_base_name(bytes_of(file->path)).data);
    return interner_add(names, bytes_of(name));
}

static int rank_of(const struct manifest_file *file, bool is_key_file) {
    if (file->derived)
        return RANK_DERIVED;
    if (bytes_ends_with(bytes_of(file->path), "trigger.json"))
        return RANK_TRIGGER;
    if (bytes_ends_with(bytes_of(file->path), "watch.prom"))
        return RANK_WATCH_METRICS;
    for (size_t i = 0; i < COUNT_OF(ranks); i++)
        if (strcmp(ranks[i].kind, file->kind) == 0)
            return is_key_file ? ranks[i].key_file_rank : ranks[i].rank;
    return RANK_DEFAULT;
}

/* `trigger` may be NULL. */
static struct drop_candidate make_candidate(const struct manifest_file *file, struct file_series *series,
                                            const struct manifest_trigger *trigger) {
    size_t position = series->next_position++;
    bool spans_trigger = trigger && series->before_trigger < series->count;
    size_t middle = spans_trigger ? series->before_trigger : series->count / 2;

    bool is_key_file = true;
    size_t order = 0;
    if (spans_trigger && position == middle) {
        order = ORDER_AT_TRIGGER;
    } else if (position == 0) {
        order = ORDER_FIRST;
    } else if (position == series->count - 1) {
        order = ORDER_LAST;
    } else if (position == middle) {
        order = ORDER_MIDDLE;
    } else {
        is_key_file = false;
        order = (size_t)__builtin_ctzl(position);
    }
    if (trigger && strcmp(trigger->target, file->target) == 0)
        order += ORDER_TRIGGER_TARGET;
    return (struct drop_candidate){.file = file, .rank = rank_of(file, is_key_file), .order = order};
}

/* Among equals, the largest file goes first. */
static int compare_candidates(const void *left, const void *right) {
    const struct drop_candidate *a = left, *b = right;
    if (a->rank != b->rank)
        return COMPARE(a->rank, b->rank);
    if (a->order != b->order)
        return COMPARE(a->order, b->order);
    return COMPARE(b->file->size, a->file->size);
}

drop_candidates drop_priority_sort(const struct manifest *manifest) {
    const struct manifest_trigger *trigger = manifest->trigger.cause ? &manifest->trigger : NULL;
    AUTO(interner) names = interner_new();
    AUTO_VEC(struct file_series) all_series = {0};
    vec_each(file, &manifest->files) {
        struct file_series *series = vec_at(&all_series, series_id(names, file));
        if (file->derived)
            continue;
        series->count++;
        if (trigger && file->start < trigger->time)
            series->before_trigger++;
    }
    drop_candidates candidates = {0};
    vec_each(file, &manifest->files) {
        struct file_series *series = vec_at(&all_series, series_id(names, file));
        vec_push(&candidates, make_candidate(file, series, trigger));
    }
    vec_sort(&candidates, compare_candidates);
    return candidates;
}
