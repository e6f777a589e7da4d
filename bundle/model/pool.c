#include "model/pool.h"

#include "base/interner.h"
#include "base/vec.h"

struct pool {
    struct arena *arena;
    struct interner *strings, *functions, *mappings, *frames, *stacks, *labels;
    stack_id next_stack; /* the id after the one that pool_add_stack last returned */
};

struct pool *pool_new(void) {
    struct pool *pool = xmalloc(sizeof *pool);
    *pool = (struct pool){
        .arena = arena_new(),
        .strings = interner_new(),
        .functions = interner_new(),
        .mappings = interner_new(),
        .frames = interner_new(),
        .stacks = interner_new(),
        .labels = interner_new(),
    };
    pool_add_string(pool, bytes_of(""));
    pool_add_function(pool, bytes_of(""));
    pool_add_mapping(pool, (struct mapping){0});
    pool_add_frame(pool, (struct frame){0});
    pool_add_stack(pool, &(frame_id){0}, 0);
    pool_add_labels(pool, NULL, 0);
    return pool;
}

void pool_free(struct pool *pool) {
    if (!pool)
        return;
    arena_free(pool->arena);
    struct interner *all[] = {pool->strings, pool->functions, pool->mappings, pool->frames, pool->stacks, pool->labels};
    for (size_t i = 0; i < COUNT_OF(all); i++)
        interner_free(all[i]);
    free(pool);
}

struct arena *pool_arena(const struct pool *pool) {
    return pool->arena;
}

string_id pool_add_string(struct pool *pool, struct bytes text) {
    return interner_add(pool->strings, text);
}

function_id pool_add_function(struct pool *pool, struct bytes name) {
    return interner_add(pool->functions, name);
}

mapping_id pool_add_mapping(struct pool *pool, struct mapping mapping) {
    return interner_add(pool->mappings, KEY_OF(mapping));
}

frame_id pool_add_frame(struct pool *pool, struct frame frame) {
    return interner_add(pool->frames, KEY_OF(frame));
}

/* A snapshot usually lists its stacks in the same order as the one before, so trying the next id first saves a lookup.
 */
stack_id pool_add_stack(struct pool *pool, const frame_id *frames, size_t depth) {
    struct bytes key = {(const char *)frames, depth * sizeof *frames};
    stack_id id = pool->next_stack;
    if (id >= pool_stack_count(pool) || !bytes_equal(interner_key(pool->stacks, id), key))
        id = interner_add(pool->stacks, key);
    pool->next_stack = id + 1;
    return id;
}

static int by_key_then_value(const void *left, const void *right, void *pool) {
    const struct label *a = left;
    const struct label *b = right;
    if (a->key != b->key)
        return strcmp(pool_string(pool, a->key), pool_string(pool, b->key));
    if (a->text != b->text)
        return strcmp(pool_string(pool, a->text), pool_string(pool, b->text));
    return COMPARE(a->number, b->number);
}

labels_id pool_add_labels(struct pool *pool, struct label *labels, size_t count) {
    if (count > 1)
        qsort_r(labels, count, sizeof *labels, by_key_then_value, pool);
    return interner_add(pool->labels, (struct bytes){(const char *)labels, count * sizeof *labels});
}

frame_id pool_add_unnamed_frame(struct pool *pool, uint64_t address, mapping_id mapping) {
    struct bytes module = bytes_base_name(bytes_of(pool_string(pool, pool_mapping(pool, mapping)->file)));
    AUTO_FREE char *name = module.length ? xasprintf("[%.*s]", BYTES_ARG(module)) : xstrdup("<unknown>");
    return pool_add_frame(pool, (struct frame){.address = address,
                                               .function = pool_add_function(pool, bytes_of(name)),
                                               .mapping = mapping,
                                               .flags = FRAME_UNNAMED});
}

string_id pool_find_string(const struct pool *pool, const char *text) {
    uint32_t id = interner_find(pool->strings, bytes_of(text));
    return id == INTERNER_NOT_FOUND ? 0 : id;
}

bool pool_has_string(const struct pool *pool, const char *text) {
    return interner_find(pool->strings, bytes_of(text)) != INTERNER_NOT_FOUND;
}

bool pool_has_function(const struct pool *pool, const char *name) {
    return interner_find(pool->functions, bytes_of(name)) != INTERNER_NOT_FOUND;
}

const char *pool_string(const struct pool *pool, string_id id) {
    return interner_key(pool->strings, id).data;
}

struct bytes pool_string_bytes(const struct pool *pool, string_id id) {
    return interner_key(pool->strings, id);
}

const char *pool_function(const struct pool *pool, function_id id) {
    return interner_key(pool->functions, id).data;
}

const struct mapping *pool_mapping(const struct pool *pool, mapping_id id) {
    return (const void *)interner_key(pool->mappings, id).data;
}

const struct frame *pool_frame(const struct pool *pool, frame_id id) {
    return (const void *)interner_key(pool->frames, id).data;
}

struct stack pool_stack(const struct pool *pool, stack_id id) {
    struct bytes key = interner_key(pool->stacks, id);
    return (struct stack){(const void *)key.data, key.length / sizeof(frame_id)};
}

struct labels pool_labels(const struct pool *pool, labels_id id) {
    struct bytes key = interner_key(pool->labels, id);
    return (struct labels){(const void *)key.data, key.length / sizeof(struct label)};
}

const struct label *pool_find_label(const struct pool *pool, labels_id id, const char *key) {
    struct labels labels = pool_labels(pool, id);
    for (size_t i = 0; i < labels.count; i++)
        if (strcmp(pool_string(pool, labels.items[i].key), key) == 0)
            return &labels.items[i];
    return NULL;
}

const char *pool_label_text(const struct pool *pool, labels_id id, const char *key) {
    const struct label *label = pool_find_label(pool, id, key);
    return label ? pool_string(pool, label->text) : NULL;
}

int64_t pool_label_number(const struct pool *pool, labels_id id, const char *key) {
    const struct label *label = pool_find_label(pool, id, key);
    return label ? label->number : 0;
}

struct bytes pool_function_bytes(const struct pool *pool, function_id id) {
    return interner_key(pool->functions, id);
}

size_t pool_string_count(const struct pool *pool) {
    return interner_count(pool->strings);
}

size_t pool_mapping_count(const struct pool *pool) {
    return interner_count(pool->mappings);
}

size_t pool_labels_count(const struct pool *pool) {
    return interner_count(pool->labels);
}

size_t pool_function_count(const struct pool *pool) {
    return interner_count(pool->functions);
}

size_t pool_frame_count(const struct pool *pool) {
    return interner_count(pool->frames);
}

size_t pool_stack_count(const struct pool *pool) {
    return interner_count(pool->stacks);
}
