#include "formats/go_trace/goroutine_table.h"

#include "base/limit.h"
#include "base/timestamp.h"

void goroutine_table_init(struct goroutine_table *living, struct arena *arena) {
    const uint64_t golden_ratio = 0x9e3779b97f4a7c15;
    uint64_t seed = (uint64_t)timestamp_now() ^ (uintptr_t)living;
    *living = (struct goroutine_table){
        .arena = arena, .multiplier = (golden_ratio ^ (seed * golden_ratio >> 16)) | 1, .bits = 8};
    living->buckets = xcalloc((size_t)1 << living->bits, sizeof(struct trace_goroutine *));
}

void goroutine_table_free(struct goroutine_table *living) {
    free(living->buckets);
}

static void insert_into_bucket(struct goroutine_table *living, struct trace_goroutine *goroutine) {
    struct trace_goroutine **bucket = goroutine_table_bucket(living, goroutine->id);
    goroutine->next = *bucket;
    *bucket = goroutine;
}

static void double_buckets(struct goroutine_table *living) {
    AUTO_FREE struct trace_goroutine **old = living->buckets;
    size_t count = (size_t)1 << living->bits++;
    living->buckets = xcalloc(2 * count, sizeof(struct trace_goroutine *));
    for (size_t i = 0; i < count; i++) {
        for (struct trace_goroutine *goroutine; (goroutine = old[i]);) {
            old[i] = goroutine->next;
            insert_into_bucket(living, goroutine);
        }
    }
}

struct trace_goroutine *goroutine_table_add(struct goroutine_table *living, uint64_t id) {
    if (living->count == limit_value(LIMIT_TRACE_GOROUTINES)) {
        living->over_limit = true;
        return NULL;
    }
    if (++living->count >> (living->bits - 1))
        double_buckets(living);
    struct trace_goroutine *goroutine =
        living->free_list ? living->free_list : arena_one(living->arena, struct trace_goroutine);
    living->free_list = goroutine->next;
    *goroutine = (struct trace_goroutine){.id = id};
    insert_into_bucket(living, goroutine);
    return goroutine;
}

void goroutine_table_remove(struct goroutine_table *living, struct trace_goroutine *goroutine) {
    struct trace_goroutine **link = goroutine_table_bucket(living, goroutine->id);
    while (*link != goroutine)
        link = &(*link)->next;
    *link = goroutine->next;
    goroutine->next = living->free_list;
    living->free_list = goroutine;
    living->count--;
}
