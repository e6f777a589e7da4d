#include "symbols/address_space.h"

#include <time.h>
#include <unistd.h>

#include "base/fixed_limits.h"
#include "base/timestamp.h"
#include "symbols/jit_map.h"

enum { MAX_STACK_DEPTH = 4096 };

/* How often to check the JIT map for changes. Known addresses need this too, because new code can replace old. */
#define MIN_JIT_MAP_PERIOD (100 * MILLISECOND)
/* A large map that keeps changing is checked less often: the period is this many times the CPU time of an update. */
enum { JIT_MAP_PERIOD_PER_COST = 200 };
#define MAX_JIT_MAP_PERIOD (20 * SECOND)

struct address_space {
    struct modules *modules;
    pid_t pid;
    VEC(struct code_region) regions; /* sorted and disjoint */
    struct jit_map *jit_map;         /* NULL until one has been found */
    int64_t jit_map_read_at, jit_map_period;
};

struct address_space *address_space_new(struct modules *modules, pid_t pid) {
    struct address_space *space = xmalloc(sizeof *space);
    *space = (struct address_space){.modules = modules, .pid = pid};
    return space;
}

struct address_space *address_space_copy(const struct address_space *parent, pid_t pid) {
    struct address_space *space = address_space_new(parent->modules, pid);
    vec_each(region, &parent->regions)
        vec_push(&space->regions, *region);
    return space;
}

void address_space_free(struct address_space *space) {
    if (!space)
        return;
    jit_map_free(space->jit_map);
    vec_free(&space->regions);
    free(space);
}

size_t address_space_region_count(const struct address_space *space) {
    return space->regions.count;
}

/* The index of the first region that ends after `address`, by binary search. */
static size_t first_ending_after(const struct address_space *space, uint64_t address) {
    size_t low = 0;
    for (size_t high = space->regions.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (space->regions.items[middle].limit <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static struct code_region slice_region(struct code_region whole, uint64_t start, uint64_t limit) {
    whole.offset += start - whole.start;
    whole.start = start;
    whole.limit = limit;
    whole.module = 0;
    return whole;
}

void address_space_map(struct address_space *space, struct code_region region) {
    size_t count = space->regions.count;
    if (region.start >= region.limit || count >= MAX_CODE_MAPPINGS)
        return;
    /* The regions in [first, end) overlap the new one. They are replaced by it and by their parts outside it. */
    size_t first = first_ending_after(space, region.start);
    size_t end = first;
    while (end < count && space->regions.items[end].start < region.limit)
        end++;
    struct code_region pieces[3];
    size_t added = 0;
    if (first < end && space->regions.items[first].start < region.start)
        pieces[added++] = slice_region(space->regions.items[first], space->regions.items[first].start, region.start);
    pieces[added++] = region;
    if (first < end && space->regions.items[end - 1].limit > region.limit)
        pieces[added++] =
            slice_region(space->regions.items[end - 1], region.limit, space->regions.items[end - 1].limit);
    vec_extend(&space->regions, count + added);
    struct code_region *regions = space->regions.items;
    memmove(regions + first + added, regions + end, (count - end) * sizeof *regions);
    memcpy(regions + first, pieces, added * sizeof *regions);
    space->regions.count = count - (end - first) + added;
}

static void refresh_jit_map(struct address_space *space) {
    const struct module_finder *finder = modules_finder(space->modules);
    int64_t now = timestamp_now();
    if (!finder->open_jit_map || llabs(now - space->jit_map_read_at) < space->jit_map_period)
        return;
    bool is_first = !space->jit_map;
    clock_t start = clock();
    int fd = finder->open_jit_map(finder->context, space->pid);
    if (fd >= 0) {
        if (!space->jit_map)
            space->jit_map = jit_map_new();
        jit_map_update(space->jit_map, fd);
        close(fd);
    }
    /* The first read takes the whole file, so it says little about the cost of an update. */
    int64_t cost = is_first ? 0 : (clock() - start) * (SECOND / CLOCKS_PER_SEC);
    space->jit_map_read_at = now;
    space->jit_map_period = MIN(MAX(MIN_JIT_MAP_PERIOD, JIT_MAP_PERIOD_PER_COST * cost), MAX_JIT_MAP_PERIOD);
}

/* Appends a frame if the JIT map covers the address, and returns that entry; else NULL. */
static struct jit_code *add_jit_frame(struct address_space *space, const struct code_region *region, uint64_t address,
                                      frame_list *out) {
    refresh_jit_map(space);
    struct jit_code *code = space->jit_map ? jit_map_find(space->jit_map, address) : NULL;
    if (!code)
        return NULL;
    struct pool *pool = modules_pool(space->modules);
    struct frame frame = {.function = pool_add_function(pool, bytes_of(code->name)), .mapping = region->mapping};
    vec_push(out, pool_add_frame(pool, frame));
    return code;
}

/* What is needed to unwind from an address. */
struct resolved_address {
    struct code_site site;
    struct jit_code *code; /* NULL outside generated code */
};

static struct code_region *find_region(struct address_space *space, uint64_t address) {
    size_t index = first_ending_after(space, address);
    if (index == space->regions.count || address < space->regions.items[index].start)
        return NULL;
    return &space->regions.items[index];
}

/* Appends the frames for an address and fills in `location`. False if the address is not in mapped code. */
static bool add_frames(struct address_space *space, uint64_t address, struct resolved_address *location,
                       frame_list *out) {
    struct code_region *region = find_region(space, address);
    if (!region)
        return false;
    *location = (struct resolved_address){.site = modules_find_site(space->modules, space->pid, region, address)};
    if (!location->site.has_binary && !modules_is_file(space->modules, region))
        location->code = add_jit_frame(space, region, address, out);
    if (location->code)
        return true;
    struct stack frames = pool_stack(modules_pool(space->modules), location->site.frames);
    for (size_t i = 0; i < frames.depth; i++)
        vec_push(out, frames.frames[i]);
    return true;
}

/* A return address points after the call, which may be on another line or in another function. */
static uint64_t lookup_address(uint64_t address, bool is_return_address) {
    return is_return_address ? address - 1 : address;
}

bool address_space_symbolize(struct address_space *space, const uint64_t *addresses, size_t count, bool from_pc,
                             frame_list *out) {
    struct resolved_address location;
    for (size_t i = 0; i < count; i++)
        if (!add_frames(space, lookup_address(addresses[i], i > 0 || !from_pc), &location, out))
            return false;
    return true;
}

/* Appends the part of the kernel's call chain that lies beyond `last`. The chain has one entry for each frame
 * pointer, so counting the frame pointers from `first` to `last` in the stack copy gives the index to continue from. */
static void continue_with_chain(struct address_space *space, const struct unwind_state *first,
                                const struct unwind_state *last, const address_list *chain, frame_list *out) {
    uint64_t frame = 0, wanted = 0;
    if (!unwind_get(first, first->arch->frame_pointer, &frame) || !unwind_get(last, last->arch->frame_pointer, &wanted))
        return;
    size_t index = 1;
    for (; index < chain->count && frame != wanted; index++)
        if (!unwind_read(first, frame, &frame))
            return;
    if (index < chain->count)
        address_space_symbolize(space, chain->items + index, chain->count - index, false, out);
}

/* On arm64, PLT stubs and the vDSO have no CFI, and are mostly leaves without a frame record. Had such code made a
 * call, the link register would point back into it. So if it points into code that has CFI, that is the caller. */
static bool is_leaf_without_cfi(struct address_space *space, struct unwind_rules rules,
                                const struct unwind_state *state) {
    uint64_t link = 0;
    if (rules.frame || rules.frame_size || !unwind_unsaved_link_register(state, &link))
        return false;
    uint64_t call = lookup_address(link, true);
    struct code_region *region = find_region(space, call);
    return region && modules_find_site(space->modules, space->pid, region, call).rules.frame;
}

static enum unwind_outcome step(struct address_space *space, const struct resolved_address *location,
                                struct unwind_state *state) {
    struct jit_code *code = location->code;
    if (!code) {
        struct unwind_rules rules = location->site.rules;
        if (is_leaf_without_cfi(space, rules, state))
            rules.frameless = true;
        return unwind_step(state, rules);
    }
    const struct module_finder *finder = modules_finder(space->modules);
    if (code->needs_prologue && finder->read_memory) {
        char instructions[JIT_PROLOGUE_BYTES];
        size_t length = finder->read_memory(space->pid, code->start, instructions, sizeof instructions);
        jit_code_read_prologue(code, (struct bytes){instructions, length});
    }
    return jit_code_step(code, state);
}

bool address_space_unwind(struct address_space *space, struct unwind_state state, const address_list *chain,
                          frame_list *out) {
    const struct unwind_state first = state;
    for (size_t depth = 0; depth < MAX_STACK_DEPTH; depth++) {
        struct resolved_address location;
        if (!add_frames(space, lookup_address(state.pc, state.in_call), &location, out))
            return false;
        enum unwind_outcome outcome = step(space, &location, &state);
        if (outcome == UNWIND_STUCK && chain && unwind_has_frame_pointer(&state, location.site.rules))
            continue_with_chain(space, &first, &state, chain, out);
        if (outcome != UNWIND_STEPPED)
            return outcome == UNWIND_ROOT && location.site.has_binary;
    }
    return false;
}
