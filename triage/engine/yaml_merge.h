/* Merges a later rule file's map into an earlier one's. */
#pragma once

#include "parse/yaml.h"

/* Returns `base`, which may be NULL, with the keys of `changes` replaced or added. The maps under "let" are merged key
 * by key. A name can only use those before it, so a new key is placed before the replaced keys that follow it in
 * `changes`. The result is allocated in `arena`, and borrows from both. */
struct yaml_node *yaml_merge(struct arena *arena, const struct yaml_node *base, const struct yaml_node *changes);
