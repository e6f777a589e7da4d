/* From Go 1.22 on, a trace is a run of generations of about a second. Each has its own strings and stacks, at its end,
 * so one generation at a time is held in memory. A flight recorder's snapshot is the last few of them. */
#include "base/limit.h"
#include "base/units.h"
#include "formats/go_trace/replay.h"

enum { BATCH = 1, EXPERIMENTAL_BATCH = 49, END_OF_GENERATION = 52, FIRST_WITH_END = 26 };
enum { STACKS = 2, STACK = 3, STRINGS = 4, STRING = 5, CPU_SAMPLES = 6, FREQUENCY = 8, SYNC = 50, CLOCKS = 51 };
enum { LONGEST_HEADER = 42, LONGEST_BATCH = 64 << 10 };

struct header {
    uint64_t type, generation, thread, ticks, length;
};

struct section {
    size_t offset, length;
};

struct generation {
    struct buffer data;
    VEC(struct section) definitions; /* the batches of strings and of stacks */
    uint64_t number;                 /* 0 until its first batch */
    uint64_t first_ticks, frequency;
    uint64_t clock_ticks, clock_time; /* one moment, by the trace's clock and by the wall's */
};

static void read_clocks(struct generation *generation, struct cursor in, uint64_t ticks) {
    while (cursor_left(&in)) {
        uint64_t type = cursor_little_endian(&in, 1);
        if (type == FREQUENCY) {
            generation->frequency = cursor_varint(&in);
        } else if (type == CLOCKS) {
            generation->clock_ticks = ticks + cursor_varint(&in);
            cursor_varint(&in); /* the monotonic clock */
            generation->clock_time = cursor_varint(&in) * SECOND;
            generation->clock_time += cursor_varint(&in);
        }
    }
}

static void add_batch(struct replay *replay, struct generation *generation, struct header header, struct bytes body) {
    generation->first_ticks = generation->number ? MIN(generation->first_ticks, header.ticks) : header.ticks;
    generation->number = header.generation;
    int first = body.length ? body.data[0] : CPU_SAMPLES;
    if (header.type == EXPERIMENTAL_BATCH || first == CPU_SAMPLES)
        return;
    if (first == FREQUENCY || first == SYNC) {
        read_clocks(generation, cursor_over(body), header.ticks);
        return;
    }
    if (first == STACKS || first == STRINGS)
        vec_push(&generation->definitions, (struct section){generation->data.length, body.length});
    else
        lanes_add_batch(&replay->lanes, header.thread, header.ticks, generation->data.length, body.length);
    buffer_add(&generation->data, body);
}

/* Whether they are whole. Before Go 1.26, nothing else shows that a generation is. */
static bool read_definitions(struct dictionary *dictionary, const struct generation *generation) {
    dictionary_open(dictionary, buffer_bytes(&generation->data));
    uint64_t highest = 0;
    bool has_stacks = false;
    vec_each(section, &generation->definitions) {
        struct cursor in = cursor_over((struct bytes){generation->data.data + section->offset, section->length});
        bool stacks = cursor_little_endian(&in, 1) == STACKS;
        has_stacks |= stacks;
        while (cursor_left(&in) && !in.overrun) {
            if (cursor_little_endian(&in, 1) != (stacks ? STACK : STRING))
                return false;
            uint64_t used = 0;
            if (stacks)
                used = dictionary_define_stack(dictionary, &in);
            else
                dictionary_define_string(dictionary, &in);
            highest = MAX(highest, used);
        }
        if (in.overrun)
            return false;
    }
    return has_stacks && (!highest || highest < dictionary->string_table.count);
}

/* The clock's frequency is measured anew for each generation. */
static void set_clock(struct replay *replay, const struct generation *generation) {
    replay->base_time = replay->tick > 0 ? replay_time(replay, generation->first_ticks) : 0;
    replay->base_ticks = generation->first_ticks;
    replay->tick = (double)SECOND / (double)generation->frequency;
    if (!replay->start && generation->clock_time)
        replay->start = MAX((int64_t)(generation->clock_time - replay_time(replay, generation->clock_ticks)), 0);
}

static struct error *cut_off(struct stream *in) {
    struct error *err = stream_error(in);
    uint64_t size = stream_offset(in) + stream_peek(in, 0).length;
    return err ? err : error_new("it is cut off after %s, inside a generation", units_size((double)size).text);
}

static struct error *play(struct replay *replay, struct generation *generation, struct stream *in) {
    if (!generation->number)
        return NULL;
    if (!generation->frequency || !read_definitions(&replay->dictionary, generation))
        return stream_peek(in, 1).length ? error_new("it is damaged: a generation lacks its clock or its stacks")
                                         : cut_off(in);
    set_clock(replay, generation);
    struct error *err = replay_run(replay, buffer_bytes(&generation->data), &events_dialect);
    buffer_set_length(&generation->data, 0);
    generation->definitions.count = generation->number = generation->frequency = 0;
    return err;
}

static struct header read_header(struct cursor *in) {
    struct header header = {.type = cursor_little_endian(in, 1)};
    if (header.type != BATCH && header.type != EXPERIMENTAL_BATCH)
        return header;
    cursor_bytes(in, header.type == EXPERIMENTAL_BATCH);
    header.generation = cursor_varint(in);
    header.thread = cursor_varint(in);
    header.ticks = cursor_varint(in);
    header.length = cursor_varint(in);
    return header;
}

static struct error *read_batch(struct replay *replay, struct generation *generation, struct stream *in) {
    struct bytes ahead = stream_peek(in, LONGEST_HEADER);
    struct cursor cursor = cursor_over(ahead);
    struct header header = read_header(&cursor);
    size_t header_length = ahead.length - cursor_left(&cursor);
    bool sound = !cursor.overrun && header.generation && header.length <= LONGEST_BATCH;
    bool ends = header.type == END_OF_GENERATION ||
                (header.generation != generation->number && (sound || replay->version < FIRST_WITH_END));
    struct error *err = ends ? play(replay, generation, in) : NULL;
    if (err || header.type == END_OF_GENERATION) {
        stream_skip(in, header_length);
        return err;
    }
    if (!sound)
        return cursor.overrun && ahead.length < LONGEST_HEADER
                   ? cut_off(in)
                   : error_new("it stops being a trace after %s", units_size((double)stream_offset(in)).text);
    stream_skip(in, header_length);
    struct bytes body = bytes_prefix(stream_peek(in, header.length), header.length);
    if (body.length < header.length)
        return cut_off(in);
    size_t batches = replay->lanes.batches.count + generation->definitions.count;
    if (generation->data.length + batches * sizeof(struct lane_batch) > limit_value(LIMIT_ON_PROFILE_SIZE))
        return limit_error(LIMIT_ON_PROFILE_SIZE, "a generation is too large");
    add_batch(replay, generation, header, body);
    stream_skip(in, body.length);
    return NULL;
}

struct error *generations_read(struct replay *replay, struct stream *in) {
    struct generation generation = {0};
    struct error *err = NULL;
    while (!err && stream_peek(in, 1).length)
        err = read_batch(replay, &generation, in);
    if (!err)
        err = generation.number && replay->version >= FIRST_WITH_END ? cut_off(in) : play(replay, &generation, in);
    buffer_free(&generation.data);
    vec_free(&generation.definitions);
    return err ? err : stream_error(in);
}
