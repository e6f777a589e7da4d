#include "symbols/kallsyms.h"

#include "base/address_ranges.h"
#include "base/arena.h"

/* The kernel gives no sizes. Its last function before a gap must not claim all that lies in the gap. */
enum { MAX_FUNCTION_BYTES = 256 << 10 };

struct kallsyms {
    struct arena *arena;
    address_range_list ranges; /* to a rank, above a position in `names` */
    VEC(const char *) names;
    uint64_t kernel_start;
};

static struct kallsyms *list_new(void) {
    struct kallsyms *list = xcalloc(1, sizeof *list);
    list->arena = arena_new();
    return list;
}

static void add(struct kallsyms *list, uint64_t start, uint64_t size, uint64_t rank, struct bytes name) {
    vec_push(&list->ranges, (struct address_range){start, start + size, rank << 32 | list->names.count});
    vec_push(&list->names, arena_copy(list->arena, name));
}

struct kallsyms *kallsyms_read(void) {
    struct kallsyms *list = list_new();
    AUTO(stream) in = NULL;
    AUTO(error) err = stream_open("/proc/kallsyms", &in);
    for (struct bytes line; !err && stream_line(in, &line);) {
        uint64_t address = 0;
        if (!bytes_to_hex(bytes_word(&line), &address) || !address)
            continue;
        struct bytes type = bytes_word(&line), name = bytes_word(&line);
        if (type.length != 1 || !strchr("TtWw", type.data[0]) || !name.length)
            continue;
        if (bytes_is(name, "_text"))
            list->kernel_start = address;
        add(list, address, MAX_FUNCTION_BYTES, name.data[0] == '_', name);
    }
    address_ranges_sort(&list->ranges);
    return list;
}

void kallsyms_free(struct kallsyms *list) {
    if (!list)
        return;
    arena_free(list->arena);
    vec_free(&list->ranges);
    vec_free(&list->names);
    free(list);
}

const char *kallsyms_find(const struct kallsyms *list, uint64_t address) {
    const struct address_range *range = list ? address_ranges_find(&list->ranges, address) : NULL;
    return range ? list->names.items[(uint32_t)range->value] : NULL;
}

uint64_t kallsyms_kernel_start(const struct kallsyms *list) {
    return list->kernel_start;
}
