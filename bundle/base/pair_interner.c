#include "base/pair_interner.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

struct pair_slot {
    struct id_pair pair;
    uint32_t id_plus_one; /* 0 marks an empty slot */
};

struct pair_interner {
    struct pair_slot *slots;
    size_t mask; /* the number of slots, a power of two, minus one */
    uint32_t count;
    uint64_t seed;
};

struct pair_interner *pair_interner_new(void) {
    struct pair_interner *pairs = xmalloc(sizeof *pairs);
    *pairs = (struct pair_interner){
        .slots = xcalloc(16, sizeof(struct pair_slot)), .mask = 15, .seed = interner_seed(pairs)};
    return pairs;
}

void pair_interner_free(struct pair_interner *pairs) {
    if (pairs)
        free(pairs->slots);
    free(pairs);
}

/* Ids often arrive in sequence, so a few consecutive values of `second` hash to adjacent slots, in one cache line. */
static inline uint32_t hash_of(const struct pair_interner *pairs, struct id_pair pair) {
    enum { GROUP_SIZE = 4 };
    uint64_t group = (uint64_t)pair.first << 32 | pair.second / GROUP_SIZE;
    return (uint32_t)XXH3_64bits_withSeed(&group, sizeof group, pairs->seed) + pair.second % GROUP_SIZE;
}

/* Returns the slot that holds the pair, or the empty one where it would go. */
static inline struct pair_slot *probe(const struct pair_interner *pairs, struct id_pair pair, uint32_t hash) {
    for (size_t index = hash;; index++) {
        struct pair_slot *slot = &pairs->slots[index & pairs->mask];
        if (!slot->id_plus_one || memcmp(&slot->pair, &pair, sizeof pair) == 0)
            return slot;
    }
}

static void grow_table(struct pair_interner *pairs) {
    AUTO_FREE struct pair_slot *old = pairs->slots;
    size_t old_count = pairs->mask + 1;
    pairs->mask = pairs->mask * 2 + 1;
    pairs->slots = xcalloc(old_count * 2, sizeof *old);
    for (size_t i = 0; i < old_count; i++)
        if (old[i].id_plus_one)
            *probe(pairs, old[i].pair, hash_of(pairs, old[i].pair)) = old[i];
}

static inline uint32_t add(struct pair_interner *pairs, struct id_pair pair, uint32_t hash) {
    struct pair_slot *slot = probe(pairs, pair, hash);
    if (slot->id_plus_one)
        return slot->id_plus_one - 1;
    pairs->count++;
    *slot = (struct pair_slot){pair, pairs->count};
    if (pairs->count > pairs->mask / 2)
        grow_table(pairs);
    return pairs->count - 1;
}

uint32_t pair_interner_add(struct pair_interner *pairs, uint32_t first, uint32_t second) {
    struct id_pair pair = {first, second};
    return add(pairs, pair, hash_of(pairs, pair));
}

/* The first loop starts to fetch every slot, so the cache misses overlap. It keeps the hashes in `ids`. */
void pair_interner_add_all(struct pair_interner *pairs, const struct id_pair *keys, size_t count, uint32_t *ids) {
    for (size_t i = 0; i < count; i++) {
        ids[i] = hash_of(pairs, keys[i]);
        __builtin_prefetch(&pairs->slots[ids[i] & pairs->mask]);
    }
    for (size_t i = 0; i < count; i++)
        ids[i] = add(pairs, keys[i], ids[i]);
}

bool pair_interner_add_new(struct pair_interner *pairs, uint32_t first, uint32_t second) {
    uint32_t next_id = pairs->count;
    return pair_interner_add(pairs, first, second) == next_id;
}
