/* Gives each distinct key a small id: 0, 1, 2 in order of arrival. It is the project's hash map: keep the
 * values in a vec, by id. Hashes are seeded per process, so input can't be made to collide, and nothing
 * that a caller sees depends on the seed. */
#pragma once

#include "base/alloc.h"
#include "base/bytes.h"

#define INTERNER_NOT_FOUND UINT32_MAX

/* A variable as a key. A struct must have no padding. */
#define KEY_OF(variable) ((struct bytes){(const char *)&(variable), sizeof(variable)})

struct interner;

struct interner *interner_new(void);
void interner_free(struct interner *interner);
DEFINE_AUTO(interner, interner_free)

/* The key's id. A new key is copied, and its id is the count before it. */
uint32_t interner_add(struct interner *interner, struct bytes key);

/* The same for a long key that is never needed again: only its seeded 128-bit hash is kept. */
uint32_t interner_add_hash(struct interner *interner, struct bytes key);

/* The key's id, or INTERNER_NOT_FOUND. */
uint32_t interner_find(const struct interner *interner, struct bytes key);

/* The interner's copy: aligned for any scalar, followed by a NUL, and valid as long as the interner. */
struct bytes interner_key(const struct interner *interner, uint32_t id);

uint32_t interner_count(const struct interner *interner);

/* A seed for the hashes of a table, which no input can foresee. */
uint64_t interner_seed(const void *table);
