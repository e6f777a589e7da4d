/* Names the bare addresses in profiles from the binaries that a user has at hand. */
#pragma once

#include "model/profile.h"

struct symbolizer;

bool symbolizer_can_read(const char *path);

struct error *symbolizer_open(const char *const *paths, size_t count, struct symbolizer **symbolizer) MUST_USE;
void symbolizer_free(struct symbolizer *symbolizer);
DEFINE_AUTO(symbolizer, symbolizer_free)

/* A mapping belongs to the binary with its build id or, where it has none, with its file's name. A program that
 * matches no mapping is taken for the profile's only program, or for the addresses that have no mapping.
 * The error says that a binary is another build than was profiled. It is then not used, and the others are. */
struct error *symbolizer_apply(struct symbolizer *symbolizer, struct profile *profile) MUST_USE;

/* The path of the binary with that build id, which then counts as used; or NULL. `symbolizer` may be NULL. */
const char *symbolizer_claim(struct symbolizer *symbolizer, const char *build_id);

/* Says which binaries have named nothing, other than those that were said to be another build; or NULL. */
struct error *symbolizer_unused(const struct symbolizer *symbolizer) MUST_USE;
