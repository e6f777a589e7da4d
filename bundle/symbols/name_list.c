#include "symbols/name_list.h"

#include "base/arena.h"
#include "base/ranges.h"

/* The kernel gives no sizes. Its last function before a gap must not claim all that lies in the gap. */
enum { LONGEST_KERNEL_FUNCTION = 256 << 10 };

struct name_list {
    struct arena *arena;
    range_list ranges; /* to a rank, above a position in `names` */
    VEC(const char *) names;
    uint64_t kernel_start;
};

static struct name_list *list_new(void) {
    struct name_list *list = xcalloc(1, sizeof *list);
    list->arena = arena_new();
    return list;
}

static void add(struct name_list *list, uint64_t start, uint64_t size, uint64_t rank, struct bytes name) {
    vec_push(&list->ranges, (struct range){start, start + size, rank << 32 | list->names.count});
    vec_push(&list->names, arena_copy(list->arena, name));
}

struct name_list *name_list_read_kernel(void) {
    struct name_list *list = list_new();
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
        add(list, address, LONGEST_KERNEL_FUNCTION, name.data[0] == '_', name);
    }
    ranges_sort(&list->ranges);
    return list;
}

void name_list_free(struct name_list *list) {
    if (!list)
        return;
    arena_free(list->arena);
    vec_free(&list->ranges);
    vec_free(&list->names);
    free(list);
}

const char *name_list_find(const struct name_list *list, uint64_t address) {
    const struct range *range = list ? ranges_find(&list->ranges, address) : NULL;
    return range ? list->names.items[(uint32_t)range->value] : NULL;
}

uint64_t name_list_kernel_start(const struct name_list *list) {
    return list->kernel_start;
}
