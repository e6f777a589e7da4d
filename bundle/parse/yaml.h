/* A YAML or JSON file that people write, as a tree in which every node knows where it stood. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

enum yaml_type { YAML_SCALAR, YAML_LIST, YAML_MAP };

struct yaml_node {
    enum yaml_type type;
    const char *text;         /* a scalar's; "" for the others */
    bool quoted;              /* so that "5" can be told from 5 */
    struct yaml_node **items; /* a list's items, or a map's values */
    struct yaml_node **keys;  /* a map's, all scalars */
    size_t count;
    const char *file;
    struct bytes source;   /* the whole file */
    unsigned line, column; /* from 1 */
};

/* Parses `content`, which `file` names in errors. An empty file gives an empty map. */
struct error *yaml_parse(struct arena *arena, const char *file, struct bytes content, struct yaml_node **root) MUST_USE;
struct error *yaml_load(struct arena *arena, const char *path, struct yaml_node **root) MUST_USE;

/* The value under `key`, or NULL. `map` may be NULL, or no map. */
struct yaml_node *yaml_get(const struct yaml_node *map, const char *key);

/* The scalar under `key`, or NULL. */
const char *yaml_text(const struct yaml_node *map, const char *key);

/* A list's items, where a lone value counts as a list of one and NULL as a list of none. */
size_t yaml_count(const struct yaml_node *list);
const struct yaml_node *yaml_item(const struct yaml_node *list, size_t index);

/* "file:line:column: message". */
struct error *yaml_error(const struct yaml_node *at, const char *format, ...) PRINTF_LIKE(2, 3) MUST_USE
    __attribute__((returns_nonnull));

/* Where the byte at `offset` of a scalar's text stands in the file, however that text was quoted or folded. */
struct yaml_node yaml_position_in(const struct yaml_node *scalar, size_t offset);

struct error *yaml_expect(const struct yaml_node *node, enum yaml_type type) MUST_USE;
struct error *yaml_boolean(const struct yaml_node *node, bool *value) MUST_USE;

/* Requires a map with no keys but `allowed`, which ends in NULL, and suggests what a wrong one was meant to be. */
struct error *yaml_check_keys(const struct yaml_node *map, const char *const *allowed) MUST_USE;
