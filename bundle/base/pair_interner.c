#include "base/pair_interner.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

struct pair_slot {
    uint32_t first, second;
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

/* Returns the slot that holds the pair, or the empty one where it would go. */
static inline struct pair_slot *probe(const struct pair_interner *pairs, uint32_t first, uint32_t second) {
    /* Ids often arrive in sequence, so a few consecutive values of `second` hash to adjacent slots, in one cache line.
     */
    enum { GROUP_SIZE = 4 };
    uint64_t key = (uint64_t)first << 32 | second / GROUP_SIZE;
    uint64_t start = XXH3_64bits_withSeed(&key, sizeof key, pairs->seed) * GROUP_SIZE + second % GROUP_SIZE;
    for (uint64_t index = start;; index++) {
        struct pair_slot *slot = &pairs->slots[index & pairs->mask];
        if (!slot->id_plus_one || (slot->first == first && slot->second == second))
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
            *probe(pairs, old[i].first, old[i].second) = old[i];
}

uint32_t pair_interner_add(struct pair_interner *pairs, uint32_t first, uint32_t second) {
    struct pair_slot *slot = probe(pairs, first, second);
    if (slot->id_plus_one)
        return slot->id_plus_one - 1;
    pairs->count++;
    *slot = (struct pair_slot){first, second, pairs->count};
    if (pairs->count > pairs->mask / 2)
        grow_table(pairs);
    return pairs->count - 1;
}

bool pair_interner_add_new(struct pair_interner *pairs, uint32_t first, uint32_t second) {
    uint32_t next_id = pairs->count;
    return pair_interner_add(pairs, first, second) == next_id;
}

uint32_t pair_interner_find(const struct pair_interner *pairs, uint32_t first, uint32_t second) {
    return probe(pairs, first, second)->id_plus_one - 1; /* an empty slot gives INTERNER_NOT_FOUND */
}
