/* Text heap profiles: those of gperftools (heap and growth) and Go, and jemalloc's. */
#include "formats/common/label.h"
#include "formats/legacy/legacy_text.h"

/* Objects and bytes in use, then objects and bytes ever allocated. */
#define COUNTS_PATTERN "%: % [%: %]"

struct legacy_heap_state {
    int64_t rate;        /* bytes from one sample to the next, on average */
    bool expects_totals; /* jemalloc only: a stack has been read, and its totals come next */
};

static void add_sample_types(struct profile *profile, const struct legacy_heap_state *heap, bool has_allocated) {
    if (has_allocated) {
        profile_add_type(profile, "alloc_objects", "count");
        profile_add_type(profile, "alloc_space", "bytes");
        profile_add_type(profile, "inuse_objects", "count");
        profile_add_type(profile, "inuse_space", "bytes");
    } else {
        profile_add_type(profile, "objects", "count");
        profile_add_type(profile, "space", "bytes");
    }
    profile->period_type.type = pool_add_string(profile->pool, bytes_of("space"));
    profile->period_type.unit = vec_last(&profile->types)->unit;
    profile->period = heap->rate;
    profile->kind = PROFILE_HEAP;
}

static bool has_allocation_totals(const int64_t *totals) {
    return (totals[2] && totals[2] != totals[0]) || (totals[3] && totals[3] != totals[1]);
}

static void add_sample(struct legacy_profile *legacy, const struct legacy_heap_state *heap, const int64_t *counts) {
    struct pool *pool = legacy->profile->pool;
    int64_t values[4];
    legacy_unsample(heap->rate, &counts[2], &values[0]);
    legacy_unsample(heap->rate, &counts[0], &values[2]);
    const int64_t *sized = counts[0] > 0 ? &counts[0] : &counts[2];
    struct label size = label_with_number(pool, "bytes", sized[1] / MAX(sized[0], 1));
    legacy_add_sample(legacy, pool_add_labels(pool, &size, 1), &values[4 - legacy->profile->types.count]);
}

static void heap_header(struct legacy_profile *legacy, struct bytes line, void *state) {
    struct legacy_heap_state *heap = state;
    int64_t totals[4] = {0};
    profile_text_scan(&line, "heap profile: " COUNTS_PATTERN " @", totals);
    struct bytes kind = bytes_cut(&line, '/');
    heap->rate = 1;
    if (bytes_ends_with(kind, "_v2"))
        bytes_to_int(line, &heap->rate);
    else if (bytes_is(kind, "heap") && bytes_to_int(line, &heap->rate))
        heap->rate /= 2; /* Go writes twice its rate */
    add_sample_types(legacy->profile, heap, bytes_starts_with(kind, "heap") && has_allocation_totals(totals));
}

static bool heap_line(struct legacy_profile *legacy, struct bytes line, void *state) {
    int64_t counts[4];
    if (!profile_text_scan(&line, COUNTS_PATTERN " @", counts) || !legacy_text_addresses(legacy, line))
        return false;
    add_sample(legacy, state, counts);
    return true;
}

static int heap_bid(struct bytes head) {
    int64_t totals[4];
    struct bytes line = profile_text_next_in_head(&head);
    return profile_text_scan(&line, "heap profile: " COUNTS_PATTERN " @", totals) ? BID_CERTAIN : BID_NO;
}

static struct error *heap_read(struct stream *in, struct sink *sink) {
    static const struct legacy_text_parser parser = {.header = heap_header, .line = heap_line};
    return legacy_text_read(in, sink, &parser, &(struct legacy_heap_state){0});
}

const struct format legacy_heap_format = {.name = "legacy heap profile", .bid = heap_bid, .read = heap_read};

static void jemalloc_header(struct legacy_profile *legacy, struct bytes line, void *state) {
    struct legacy_heap_state *heap = state;
    profile_text_scan(&line, "heap_v2/%", &heap->rate);
    add_sample_types(legacy->profile, heap, false);
}

/* Each "@ ADDRESSES" line is followed by its totals as "t*:", and then by a line for each thread. The totals of the
 * whole process come before the first stack. */
static bool jemalloc_line(struct legacy_profile *legacy, struct bytes line, void *state) {
    struct legacy_heap_state *heap = state;
    int64_t counts[5];
    if (bytes_consume(&line, "@")) {
        legacy->addresses.count = legacy_stack_start(legacy, legacy->sample_ends.count);
        heap->expects_totals = legacy_text_addresses(legacy, line);
        return heap->expects_totals;
    }
    if (!profile_text_scan(&line, "t*: " COUNTS_PATTERN, counts))
        return profile_text_scan(&line, "t%: " COUNTS_PATTERN, counts) || bytes_starts_with(line, "f:");
    if (heap->expects_totals) {
        add_sample(legacy, heap, counts);
    } else if (!legacy->sample_ends.count && has_allocation_totals(counts)) {
        legacy->profile->types.count = 0;
        add_sample_types(legacy->profile, heap, true);
    }
    heap->expects_totals = false;
    return true;
}

static int jemalloc_bid(struct bytes head) {
    int64_t rate = 0;
    struct bytes line = profile_text_next_in_head(&head);
    return profile_text_scan(&line, "heap_v2/%", &rate) ? BID_CERTAIN : BID_NO;
}

static struct error *jemalloc_read(struct stream *in, struct sink *sink) {
    static const struct legacy_text_parser parser = {.header = jemalloc_header, .line = jemalloc_line};
    return legacy_text_read(in, sink, &parser, &(struct legacy_heap_state){0});
}

const struct format legacy_jemalloc_format = {
    .name = "jemalloc heap profile",
    .bid = jemalloc_bid,
    .read = jemalloc_read,
};
