/* Reads typed values from YAML nodes. It keeps the first error, so the caller checks only once, at the end.
 * Each function takes NULL for a node that is missing, and then returns NULL, false, the default or the first choice.
 */
#pragma once

#include "parse/regex.h"
#include "parse/yaml.h"

struct yaml_reader {
    struct arena *arena;
    struct error *error; /* the caller returns or frees it */
};

/* Takes ownership of `err`, which may be NULL. */
void yaml_reader_fail(struct yaml_reader *in, struct error *err);

/* Checks that `map` has no keys but `keys`, which end in NULL. Returns true if it exists and there is no error yet. */
bool yaml_reader_map(struct yaml_reader *in, const struct yaml_node *map, const char *const *keys);

/* Like yaml_get, but a missing key is an error. */
const struct yaml_node *yaml_reader_required(struct yaml_reader *in, const struct yaml_node *map, const char *key);

const char *yaml_reader_text(struct yaml_reader *in, const struct yaml_node *node);

/* Text that must match `pattern`. `description` says that in words, for the error message. */
const char *yaml_reader_matching(struct yaml_reader *in, const struct yaml_node *node, const char *pattern,
                                 const char *description);

bool yaml_reader_boolean(struct yaml_reader *in, const struct yaml_node *node);
int64_t yaml_reader_number(struct yaml_reader *in, const struct yaml_node *node, int64_t min, int64_t max,
                           int64_t default_value);

/* Returns the text's index in `choices`, which end in NULL. */
size_t yaml_reader_choice(struct yaml_reader *in, const struct yaml_node *node, const char *const *choices);

/* The regex lives in the reader's arena. */
struct regex *yaml_reader_regex(struct yaml_reader *in, const struct yaml_node *node);
