#include "symbols/kallsyms.h"

#include "base/address_ranges.h"
#include "base/arena.h"

/* The file has no sizes. This limit keeps the last function before a gap from covering the whole gap. */
enum { MAX_FUNCTION_BYTES = 256 << 10 };

struct kallsyms {
    struct arena *arena;
    address_range_list ranges; /* each value is rank << 32 | index in `names` */
    VEC(const char *) names;
    uint64_t kernel_start;
};

/* "ffffffff81000000 T _text" */
static void add_line(struct kallsyms *list, struct bytes line) {
    uint64_t address = 0;
    if (!bytes_to_hex(bytes_word(&line), &address) || !address)
        return;
    struct bytes type = bytes_word(&line);
    struct bytes name = bytes_word(&line);
    if (type.length != 1 || !strchr("TtWw", type.data[0]) || !name.length)
        return;
    if (bytes_is(name, "_text"))
        list->kernel_start = address;
    /* Among aliases, prefer a name without a leading underscore. */
    uint64_t rank = name.data[0] == '_' ? 1 : 0;
    vec_push(&list->ranges,
             (struct address_range){address, address + MAX_FUNCTION_BYTES, rank << 32 | list->names.count});
    vec_push(&list->names, arena_copy(list->arena, name));
}

struct kallsyms *kallsyms_read(void) {
    struct kallsyms *list = xcalloc(1, sizeof *list);
    list->arena = arena_new();
    AUTO(stream) in = NULL;
    AUTO(error) err = stream_open("/proc/kallsyms", &in);
    if (err)
        return list;
    for (struct bytes line; stream_line(in, &line);)
        add_line(list, line);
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
    if (!list)
        return NULL;
    const struct address_range *range = address_ranges_find(&list->ranges, address);
    return range ? list->names.items[(uint32_t)range->value] : NULL;
}

uint64_t kallsyms_kernel_start(const struct kallsyms *list) {
    return list->kernel_start;
}
