#include "engine/yaml_merge.h"

#include <string.h>

static void append(struct yaml_node *map, struct yaml_node *key, struct yaml_node *item) {
    map->keys[map->count] = key;
    map->items[map->count++] = item;
}

/* Appends the keys of `changes` from `*next` up to `end` that `base` lacks, and advances `*next`. */
static void append_new(struct yaml_node *merged, const struct yaml_node *base, const struct yaml_node *changes,
                       size_t *next, size_t end) {
    for (size_t i = *next; i < end; i++)
        if (!yaml_get(base, changes->keys[i]->text))
            append(merged, changes->keys[i], changes->items[i]);
    *next = MAX(*next, end);
}

struct yaml_node *yaml_merge(struct arena *arena, const struct yaml_node *base, const struct yaml_node *changes) {
    struct yaml_node *merged = arena_one(arena, struct yaml_node);
    *merged = *changes;
    if (!base || base->type != YAML_MAP || changes->type != YAML_MAP)
        return merged;
    merged->keys = arena_array(arena, struct yaml_node *, base->count + changes->count);
    merged->items = arena_array(arena, struct yaml_node *, base->count + changes->count);
    merged->count = 0;
    size_t next = 0;
    for (size_t i = 0; i < base->count; i++) {
        size_t changed = 0;
        while (changed < changes->count && strcmp(changes->keys[changed]->text, base->keys[i]->text) != 0)
            changed++;
        if (changed == changes->count) {
            append(merged, base->keys[i], base->items[i]);
            continue;
        }
        append_new(merged, base, changes, &next, changed);
        struct yaml_node *value = changes->items[changed];
        if (strcmp(base->keys[i]->text, "let") == 0)
            value = yaml_merge(arena, base->items[i], value);
        append(merged, changes->keys[changed], value);
    }
    append_new(merged, base, changes, &next, changes->count);
    return merged;
}
