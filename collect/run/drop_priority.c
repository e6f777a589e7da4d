#include "run/drop_priority.h"

#include "base/interner.h"

enum { RANK_DERIVED = 0, RANK_OF_OTHERS = 10, RANK_OF_FIGURES = 17, RANK_OF_TRIGGER = 99 };

/* Within a rank. A spare file's order is below 64. */
enum { ORDER_MIDDLE, ORDER_LAST, ORDER_FIRST, ORDER_AT_TRIGGER, ORDER_OF_SUSPECT = 64 };

/* The first, the middle and the last of a series carry its trend. The others are spare. In a watch, the one at the
 * trigger stands for the middle. */
static const struct {
    const char *kind;
    int spare, key;
} ranks[] = {
    {"trace", 1, 1},   {"included", 2, 2},   {"metrics", 3, 13},        {"record", 3, 14},
    {"mutex", 4, 12},  {"block", 4, 11},     {"system", 5, 15},         {"log", 6, 6},
    {"dump", 7, 7},    {"heap", 8, 17},      {"offcpu", 8, 16},         {"io", 8, 16},
    {"thread", 9, 18}, {"goroutine", 9, 18}, {"goroutineleak", 12, 12}, {"cpu", 16, 19},
};

struct file_series {
    size_t count, seen;
    size_t before; /* the trigger */
};

static struct file_series *sequence_of(struct interner *names, struct file_series *all, const cJSON *entry) {
    const char *path = json_text(entry, "path");
    AUTO_FREE char *name = xasprintf("%s %s", json_text(entry, "target"), bytes_base_name(bytes_of(path)).data);
    return &all[interner_add(names, bytes_of(name))];
}

static int rank_of(const cJSON *entry, bool is_key) {
    if (cJSON_IsTrue(json_at(entry, "derived")))
        return RANK_DERIVED;
    if (bytes_ends_with(bytes_of(json_text(entry, "path")), "trigger.json"))
        return RANK_OF_TRIGGER;
    if (bytes_ends_with(bytes_of(json_text(entry, "path")), "watch.prom"))
        return RANK_OF_FIGURES;
    for (size_t i = 0; i < COUNT_OF(ranks); i++)
        if (strcmp(ranks[i].kind, json_text(entry, "kind")) == 0)
            return is_key ? ranks[i].key : ranks[i].spare;
    return RANK_OF_OTHERS;
}

static int min_useful_first(const void *left, const void *right) {
    const struct drop_candidate *a = left, *b = right;
    if (a->rank != b->rank)
        return COMPARE(a->rank, b->rank);
    return a->order != b->order ? COMPARE(a->order, b->order)
                                : COMPARE(json_number(b->entry, "size"), json_number(a->entry, "size"));
}

/* Every second one goes first, then every second of the rest. The target that met a condition loses its own last. */
static struct drop_candidate worth_of(const cJSON *entry, struct file_series *sequence, const cJSON *trigger) {
    size_t place = sequence->seen++;
    bool has_trigger = trigger && sequence->before < sequence->count;
    size_t middle = has_trigger ? sequence->before : sequence->count / 2;
    bool is_key = place == 0 || place == middle || place == sequence->count - 1;
    size_t order = !is_key                          ? (size_t)__builtin_ctzl(place)
                   : has_trigger && place == middle ? ORDER_AT_TRIGGER
                   : place == 0                     ? ORDER_FIRST
                   : place == sequence->count - 1   ? ORDER_LAST
                                                    : ORDER_MIDDLE;
    if (trigger && strcmp(json_text(trigger, "target"), json_text(entry, "target")) == 0)
        order += ORDER_OF_SUSPECT;
    return (struct drop_candidate){.entry = entry, .rank = rank_of(entry, is_key), .order = order};
}

/* The manifest's times sort as text. */
static void count_file(const cJSON *entry, struct file_series *sequence, const cJSON *trigger) {
    if (cJSON_IsTrue(json_at(entry, "derived")))
        return;
    sequence->count++;
    sequence->before += trigger && strcmp(json_text(entry, "start"), json_text(trigger, "time")) < 0;
}

drop_candidates drop_priority_sort(const cJSON *manifest) {
    const cJSON *files = json_at(manifest, "files"), *trigger = json_at(manifest, "trigger"), *entry;
    AUTO(interner) names = interner_new();
    AUTO_FREE struct file_series *all = xcalloc((size_t)cJSON_GetArraySize(files), sizeof *all);
    cJSON_ArrayForEach(entry, files)
        count_file(entry, sequence_of(names, all, entry), trigger);
    drop_candidates list = {0};
    cJSON_ArrayForEach(entry, files)
        vec_push(&list, worth_of(entry, sequence_of(names, all, entry), trigger));
    vec_sort(&list, min_useful_first);
    return list;
}
