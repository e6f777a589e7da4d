/* Parses a YAML or JSON configuration file into a tree. Every node has its position, for error messages. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

enum yaml_type { YAML_SCALAR, YAML_LIST, YAML_MAP };

struct yaml_node {
    enum yaml_type type;
    const char *text;         /* of a scalar; "" for a list or a map */
    bool quoted;              /* distinguishes "5" from 5 */
    struct yaml_node **items; /* a list's items, or a map's values */
    struct yaml_node **keys;  /* a map's keys, which are all scalars */
    size_t count;
    const char *file;
    struct bytes source;   /* the whole file */
    unsigned line, column; /* from 1 */
};

/* `file` is the name to use in error messages. Empty content gives an empty map. */
struct error *yaml_parse(struct arena *arena, const char *file, struct bytes content, struct yaml_node **root) MUST_USE;
struct error *yaml_load(struct arena *arena, const char *path, struct yaml_node **root) MUST_USE;

/* The value under `key`. It is NULL if there is none, or if `map` is NULL or not a map. */
struct yaml_node *yaml_get(const struct yaml_node *map, const char *key);

/* The scalar under `key`, or NULL. */
const char *yaml_text(const struct yaml_node *map, const char *key);

/* These iterate over a list. A single value counts as a list of one, and NULL or an empty value as an empty list. */
size_t yaml_count(const struct yaml_node *list);
const struct yaml_node *yaml_item(const struct yaml_node *list, size_t index);

/* An error of the form "file:line:column: message". */
struct error *yaml_error(const struct yaml_node *node, const char *format, ...) PRINTF_LIKE(2, 3) MUST_USE
    __attribute__((returns_nonnull));

/* A copy of `scalar` whose position is that of the byte at `offset` in its text, allowing for quoting and folding. */
struct yaml_node yaml_position_in(const struct yaml_node *scalar, size_t offset);

struct error *yaml_expect(const struct yaml_node *node, enum yaml_type type) MUST_USE;
struct error *yaml_boolean(const struct yaml_node *node, bool *value) MUST_USE;

/* Checks that `map` is a map whose keys are all in `allowed`, which ends with NULL. The error suggests a spelling. */
struct error *yaml_check_keys(const struct yaml_node *map, const char *const *allowed) MUST_USE;
