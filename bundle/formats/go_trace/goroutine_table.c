#include "formats/go_trace/goroutine_table.h"

#include "base/limit.h"
#include "base/timestamp.h"

void goroutine_table_init(struct goroutine_table *table, struct arena *arena) {
    const uint64_t golden_ratio = 0x9e3779b97f4a7c15;
    uint64_t seed = (uint64_t)timestamp_now() ^ (uintptr_t)table;
    *table = (struct goroutine_table){
        .arena = arena, .multiplier = (golden_ratio ^ (seed * golden_ratio >> 16)) | 1, .bits = 8};
    table->buckets = xcalloc((size_t)1 << table->bits, sizeof(struct trace_goroutine *));
}

void goroutine_table_free(struct goroutine_table *table) {
    free(table->buckets);
}

static void insert_into_bucket(struct goroutine_table *table, struct trace_goroutine *goroutine) {
    struct trace_goroutine **bucket = goroutine_table_bucket(table, goroutine->id);
    goroutine->next = *bucket;
    *bucket = goroutine;
}

static void double_buckets(struct goroutine_table *table) {
    AUTO_FREE struct trace_goroutine **old = table->buckets;
    size_t old_count = (size_t)1 << table->bits;
    table->bits++;
    table->buckets = xcalloc(2 * old_count, sizeof(struct trace_goroutine *));
    for (size_t i = 0; i < old_count; i++) {
        while (old[i]) {
            struct trace_goroutine *goroutine = old[i];
            old[i] = goroutine->next;
            insert_into_bucket(table, goroutine);
        }
    }
}

struct trace_goroutine *goroutine_table_add(struct goroutine_table *table, uint64_t id) {
    if (table->count == limit_value(LIMIT_TRACE_GOROUTINES)) {
        table->over_limit = true;
        return NULL;
    }
    table->count++;
    if (2 * table->count >= (size_t)1 << table->bits)
        double_buckets(table);
    struct trace_goroutine *goroutine = table->free_list;
    if (!goroutine)
        goroutine = arena_one(table->arena, struct trace_goroutine);
    table->free_list = goroutine->next;
    *goroutine = (struct trace_goroutine){.id = id};
    insert_into_bucket(table, goroutine);
    return goroutine;
}

void goroutine_table_remove(struct goroutine_table *table, struct trace_goroutine *goroutine) {
    struct trace_goroutine **link = goroutine_table_bucket(table, goroutine->id);
    while (*link != goroutine)
        link = &(*link)->next;
    *link = goroutine->next;
    goroutine->next = table->free_list;
    table->free_list = goroutine;
    table->count--;
}
