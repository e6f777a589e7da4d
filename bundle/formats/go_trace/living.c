#include "formats/go_trace/living.h"

#include "base/limit.h"
#include "base/timestamp.h"

void living_init(struct living *living, struct arena *arena) {
    const uint64_t golden_ratio = 0x9e3779b97f4a7c15;
    uint64_t seed = (uint64_t)timestamp_now() ^ (uintptr_t)living;
    *living =
        (struct living){.arena = arena, .multiplier = (golden_ratio ^ (seed * golden_ratio >> 16)) | 1, .bits = 8};
    living->buckets = xcalloc((size_t)1 << living->bits, sizeof(struct goroutine *));
}

void living_free(struct living *living) {
    free(living->buckets);
}

static void link_in(struct living *living, struct goroutine *goroutine) {
    struct goroutine **bucket = living_bucket(living, goroutine->id);
    goroutine->next = *bucket;
    *bucket = goroutine;
}

static void double_buckets(struct living *living) {
    AUTO_FREE struct goroutine **old = living->buckets;
    size_t count = (size_t)1 << living->bits++;
    living->buckets = xcalloc(2 * count, sizeof(struct goroutine *));
    for (size_t i = 0; i < count; i++) {
        for (struct goroutine *goroutine; (goroutine = old[i]);) {
            old[i] = goroutine->next;
            link_in(living, goroutine);
        }
    }
}

struct goroutine *living_add(struct living *living, uint64_t id) {
    if (living->count == limit_value(LIMIT_ON_TRACE_GOROUTINES)) {
        living->full = true;
        return NULL;
    }
    if (++living->count >> (living->bits - 1))
        double_buckets(living);
    struct goroutine *goroutine = living->spare ? living->spare : arena_one(living->arena, struct goroutine);
    living->spare = goroutine->next;
    *goroutine = (struct goroutine){.id = id};
    link_in(living, goroutine);
    return goroutine;
}

void living_remove(struct living *living, struct goroutine *goroutine) {
    struct goroutine **link = living_bucket(living, goroutine->id);
    while (*link != goroutine)
        link = &(*link)->next;
    *link = goroutine->next;
    goroutine->next = living->spare;
    living->spare = goroutine;
    living->count--;
}
