/* A lock-free, set-associative hash set of addresses, so it stays consistent after a fork and in a signal handler. A
 * zeroed one is empty. An address is only ever added or removed by the thread that owns its memory. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

enum { ADDRESS_SET_BITS = 14, ADDRESS_SET_WAYS = 16 };

struct address_set {
    _Atomic uint16_t occupied[1 << ADDRESS_SET_BITS]; /* a bit for each way; most calls of free read only this */
    _Atomic uintptr_t ways[ADDRESS_SET_WAYS][1 << ADDRESS_SET_BITS];
};

/* Fibonacci hashing. */
static inline unsigned address_set_bucket(const void *address) {
    return (unsigned)((uintptr_t)address * 0x9e3779b97f4a7c15ULL >> (64 - ADDRESS_SET_BITS));
}

/* A bit for each way that may hold the address. */
static inline unsigned address_set_candidates(struct address_set *set, const void *address) {
    return atomic_load_explicit(&set->occupied[address_set_bucket(address)], memory_order_relaxed);
}

/* False if its bucket is full. */
static inline bool address_set_add(struct address_set *set, const void *address) {
    unsigned bucket = address_set_bucket(address);
    for (unsigned way = 0; way < ADDRESS_SET_WAYS; way++) {
        uint16_t bit = (uint16_t)(1U << way);
        uint16_t before = atomic_fetch_or(&set->occupied[bucket], bit);
        if (before & bit)
            continue;
        set->ways[way][bucket] = (uintptr_t)address;
        return true;
    }
    return false;
}

/* False if it was not there. */
static inline bool address_set_remove(struct address_set *set, const void *address) {
    if (!address)
        return false;
    unsigned bucket = address_set_bucket(address);
    for (unsigned left = address_set_candidates(set, address); left; left &= left - 1) {
        int way = __builtin_ctz(left);
        if (set->ways[way][bucket] != (uintptr_t)address)
            continue;
        set->ways[way][bucket] = 0;
        atomic_fetch_and(&set->occupied[bucket], (uint16_t) ~(1U << way));
        return true;
    }
    return false;
}
