/* Maps each distinct key to a small id: 0, 1, 2 in order of insertion. It also serves as the project's hash map, with
 * the values in a vec that is indexed by id:
 *
 *     struct group *group = vec_at(&groups, interner_add(names, name));
 *
 * The table uses open addressing with linear probing. Its hash has a random seed, so input cannot be crafted to
 * collide. Ids never depend on the seed. */
#pragma once

#include "base/alloc.h"
#include "base/bytes.h"

#define INTERNER_NOT_FOUND UINT32_MAX

/* The bytes of a variable, for use as a key. A struct must have no padding. */
#define KEY_OF(variable) ((struct bytes){(const char *)&(variable), sizeof(variable)})

struct interner;

struct interner *interner_new(void);
void interner_free(struct interner *interner);
DEFINE_AUTO(interner, interner_free)

/* Returns the key's id. A new key is copied, and gets the next id. */
uint32_t interner_add(struct interner *interner, struct bytes key);

/* Like interner_add, but stores only a 128-bit hash. Use it for long keys that are never read back. */
uint32_t interner_add_hash(struct interner *interner, struct bytes key);

/* Returns the key's id, or INTERNER_NOT_FOUND. */
uint32_t interner_find(const struct interner *interner, struct bytes key);

/* The stored key. It is aligned for any scalar, followed by a NUL, and valid as long as the interner. */
struct bytes interner_key(const struct interner *interner, uint32_t id);

uint32_t interner_count(const struct interner *interner);

/* An unpredictable hash seed, made from the clock and the table's address. */
uint64_t interner_seed(const void *table);
