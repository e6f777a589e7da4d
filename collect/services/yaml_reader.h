/* Typed values from a document's nodes. The first error is kept, so that the caller checks once, at the end.
 * Each takes NULL for a node that is not there, and then gives NULL, false or the first choice. */
#pragma once

#include "parse/regex.h"
#include "parse/yaml.h"

struct yaml_reader {
    struct arena *arena;
    struct error *error; /* the caller's to return */
};

/* Takes `err` over, which may be NULL. */
void yaml_reader_fail(struct yaml_reader *in, struct error *err);

/* Whether `map` is there, and has no keys but these, which end in NULL. */
bool yaml_reader_map(struct yaml_reader *in, const struct yaml_node *map, const char *const *keys);

const struct yaml_node *yaml_reader_required(struct yaml_reader *in, const struct yaml_node *map, const char *key);

const char *yaml_reader_text(struct yaml_reader *in, const struct yaml_node *node);

/* Text that matches `pattern`, which `form` puts into words. */
const char *yaml_reader_matching(struct yaml_reader *in, const struct yaml_node *node, const char *pattern,
                                 const char *form);

bool yaml_reader_boolean(struct yaml_reader *in, const struct yaml_node *node);
int64_t yaml_reader_number(struct yaml_reader *in, const struct yaml_node *node, int64_t least, int64_t most,
                           int64_t otherwise);

/* The position among `choices`, which end in NULL. */
size_t yaml_reader_choice(struct yaml_reader *in, const struct yaml_node *node, const char *const *choices);

struct regex *yaml_reader_regex(struct yaml_reader *in, const struct yaml_node *node);
