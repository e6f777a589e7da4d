#include "base/interner.h"

#include <time.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/arena.h"
#include "base/vec.h"

struct interner_slot {
    uint32_t hash;
    uint32_t id_plus_one; /* 0 marks an empty slot */
};

struct interner {
    struct arena *arena;
    VEC(struct bytes) keys;
    struct interner_slot *slots;
    uint32_t mask; /* the number of slots, a power of two, minus one */
    uint64_t seed;
};

uint64_t interner_seed(const void *table) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_nsec << 32 ^ (uintptr_t)table;
}

struct interner *interner_new(void) {
    struct interner *interner = xcalloc(1, sizeof *interner);
    interner->seed = interner_seed(interner);
    interner->arena = arena_new();
    interner->mask = 15;
    interner->slots = xcalloc(interner->mask + 1, sizeof *interner->slots);
    return interner;
}

void interner_free(struct interner *interner) {
    if (!interner)
        return;
    arena_free(interner->arena);
    vec_free(&interner->keys);
    free(interner->slots);
    free(interner);
}

static uint32_t hash_of(const struct interner *interner, struct bytes key) {
    return (uint32_t)XXH3_64bits_withSeed(key.data, key.length, interner->seed);
}

/* Returns the slot that holds `key`, or the empty one where it would go. */
static struct interner_slot *probe(const struct interner *interner, struct bytes key, uint32_t hash) {
    for (uint32_t index = hash;; index++) {
        struct interner_slot *slot = &interner->slots[index & interner->mask];
        if (!slot->id_plus_one)
            return slot;
        if (slot->hash == hash && bytes_equal(interner->keys.items[slot->id_plus_one - 1], key))
            return slot;
    }
}

static void grow_table(struct interner *interner) {
    AUTO_FREE struct interner_slot *old = interner->slots;
    size_t old_count = (size_t)interner->mask + 1;
    interner->mask = interner->mask * 2 + 1;
    interner->slots = xcalloc(old_count * 2, sizeof *old);
    for (size_t i = 0; i < old_count; i++) {
        if (!old[i].id_plus_one)
            continue;
        uint32_t index = old[i].hash;
        while (interner->slots[index & interner->mask].id_plus_one)
            index++;
        interner->slots[index & interner->mask] = old[i];
    }
}

uint32_t interner_add(struct interner *interner, struct bytes key) {
    uint32_t hash = hash_of(interner, key);
    struct interner_slot *slot = probe(interner, key, hash);
    if (slot->id_plus_one)
        return slot->id_plus_one - 1;
    uint32_t id = interner_count(interner);
    vec_push(&interner->keys, (struct bytes){arena_copy(interner->arena, key), key.length});
    *slot = (struct interner_slot){hash, id + 1};
    if (id > interner->mask / 4 * 3)
        grow_table(interner);
    return id;
}

uint32_t interner_add_hash(struct interner *interner, struct bytes key) {
    XXH128_hash_t hash = XXH3_128bits_withSeed(key.data, key.length, interner->seed);
    return interner_add(interner, KEY_OF(hash));
}

uint32_t interner_find(const struct interner *interner, struct bytes key) {
    uint32_t id_plus_one = probe(interner, key, hash_of(interner, key))->id_plus_one;
    return id_plus_one ? id_plus_one - 1 : INTERNER_NOT_FOUND;
}

struct bytes interner_key(const struct interner *interner, uint32_t id) {
    return interner->keys.items[id];
}

uint32_t interner_count(const struct interner *interner) {
    return (uint32_t)interner->keys.count;
}
