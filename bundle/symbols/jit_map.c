#include "symbols/jit_map.h"

#include <sys/stat.h>
#include <unistd.h>

#include "base/address_ranges.h"
#include "base/arena.h"
#include "base/fixed_limits.h"

/* The last bytes that were read are kept, to tell a file that has grown from one that was rewritten. */
enum { TAIL_BYTES = 4096 };

struct jit_map {
    struct arena *arena;
    VEC(struct jit_code) codes;
    address_range_list ranges; /* each value is an index in `codes` */

    struct stat file; /* at the last update */
    char tail[TAIL_BYTES];
    size_t tail_length;
};

struct jit_map *jit_map_new(void) {
    struct jit_map *map = xcalloc(1, sizeof *map);
    map->arena = arena_new();
    return map;
}

static void release(struct jit_map *map) {
    arena_free(map->arena);
    vec_free(&map->codes);
    vec_free(&map->ranges);
}

void jit_map_free(struct jit_map *map) {
    if (!map)
        return;
    release(map);
    free(map);
}

/* Appends the parts of `older`, from `*next` on, that lie in [start, limit). Advances `*next` past the ranges that
 * end by `limit`. */
static void add_visible_parts(address_range_list *out, const address_range_list *older, size_t *next, uint64_t start,
                              uint64_t limit) {
    for (; *next < older->count && older->items[*next].start < limit; ++*next) {
        struct address_range old = older->items[*next];
        struct address_range slice = {MAX(old.start, start), MIN(old.limit, limit), old.value};
        if (slice.start < slice.limit)
            vec_push(out, slice);
        if (old.limit > limit)
            return;
    }
}

/* Merges two sorted, disjoint lists into one, in which `newer` hides `older`. It frees both. */
static address_range_list overlay(address_range_list older, address_range_list newer) {
    address_range_list out = {0};
    size_t next_older = 0;
    uint64_t gap_start = 0;
    vec_each(range, &newer) {
        add_visible_parts(&out, &older, &next_older, gap_start, range->start);
        vec_push(&out, *range);
        gap_start = range->limit;
    }
    add_visible_parts(&out, &older, &next_older, gap_start, UINT64_MAX);
    vec_free(&older);
    vec_free(&newer);
    return out;
}

/* A merge sort in which later entries hide earlier ones. `count` is at least 1. */
static address_range_list flatten(const struct address_range *entries, size_t count) { /* NOLINT(misc-no-recursion) */
    if (count == 1) {
        address_range_list single = {0};
        vec_push(&single, entries[0]);
        return single;
    }
    size_t half = count / 2;
    return overlay(flatten(entries, half), flatten(entries + half, count - half));
}

void jit_map_add(struct jit_map *map, struct stream *lines) {
    AUTO_FREE address_range_list entries = {0};
    for (struct bytes line; stream_line(lines, &line);) {
        uint64_t start = 0, size = 0;
        bool has_range = bytes_to_hex(bytes_word(&line), &start) && bytes_to_hex(bytes_word(&line), &size);
        struct bytes name = bytes_trim(line);
        if (!has_range || start + size <= start || !name.length)
            continue;
        vec_push(&entries, (struct address_range){start, start + size, map->codes.count});
        vec_push(&map->codes, jit_code_new(map->arena, start, name));
    }
    if (entries.count)
        map->ranges = overlay(map->ranges, flatten(entries.items, entries.count));
}

struct jit_map_slice {
    int fd;
    off_t offset, end;
};

/* It stops at `end`, because the writer could extend the file as fast as we read. */
static struct error *read_slice(void *state, char *into, size_t capacity, size_t *length) {
    struct jit_map_slice *slice = state;
    ssize_t got = pread(slice->fd, into, MIN(capacity, (size_t)(slice->end - slice->offset)), slice->offset);
    *length = (size_t)MAX(got, 0);
    slice->offset += (off_t)*length;
    return NULL;
}

static size_t read_tail(int fd, off_t end, char tail[TAIL_BYTES]) {
    off_t length = MIN(end, TAIL_BYTES);
    ssize_t got = pread(fd, tail, (size_t)length, end - length);
    return (size_t)MAX(got, 0);
}

static bool has_only_grown(const struct jit_map *map, int fd, const struct stat *file) {
    if (file->st_ino != map->file.st_ino || file->st_size <= map->file.st_size)
        return false;
    char tail[TAIL_BYTES];
    struct bytes now = {tail, read_tail(fd, map->file.st_size, tail)};
    return bytes_equal(now, (struct bytes){map->tail, map->tail_length});
}

static bool is_unchanged(const struct stat *before, const struct stat *now) {
    return before->st_ino == now->st_ino && before->st_size == now->st_size && before->st_mtime == now->st_mtime;
}

void jit_map_update(struct jit_map *map, int fd) {
    struct stat file;
    if (fstat(fd, &file) != 0 || is_unchanged(&map->file, &file))
        return;
    bool is_too_large = (size_t)file.st_size > MAX_JIT_MAP_BYTES;
    if (is_too_large || !has_only_grown(map, fd, &file)) {
        release(map);
        *map = (struct jit_map){.arena = arena_new()};
    }
    if (is_too_large)
        return;

    /* A last line that was only half written is read again. */
    ptrdiff_t last_newline = bytes_find_last((struct bytes){map->tail, map->tail_length}, '\n');
    off_t unfinished = (off_t)map->tail_length - (last_newline + 1);
    struct jit_map_slice slice = {fd, map->file.st_size - unfinished, file.st_size};
    static const struct stream_source source = {.read = read_slice};
    AUTO(stream) lines = stream_new(&source, &slice);
    jit_map_add(map, lines);
    map->file = file;
    map->tail_length = read_tail(fd, file.st_size, map->tail);
}

struct jit_code *jit_map_find(const struct jit_map *map, uint64_t address) {
    const struct address_range *range = address_ranges_find(&map->ranges, address);
    return range ? &map->codes.items[range->value] : NULL;
}
