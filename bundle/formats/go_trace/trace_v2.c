#include "formats/go_trace/trace_v2.h"

#include "base/limit.h"
#include "base/units.h"
#include "formats/go_trace/trace_v2_events.h"

enum { BATCH = 1, EXPERIMENTAL_BATCH = 49, END_OF_GENERATION = 52, FIRST_VERSION_WITH_END_MARK = 26 };
enum { STACKS = 2, STACK = 3, STRINGS = 4, STRING = 5, CPU_SAMPLES = 6, FREQUENCY = 8, SYNC = 50, CLOCKS = 51 };
enum { MAX_HEADER_BYTES = 42, MAX_BATCH_BYTES = 64 << 10 };

struct trace_batch_header {
    uint64_t type, generation, thread, ticks, length;
};

struct trace_section {
    size_t offset, length;
};

struct trace_generation {
    struct buffer data;
    VEC(struct trace_section) definitions; /* the batches of strings and of stacks */
    uint64_t number;                       /* 0 until its first batch */
    uint64_t first_ticks, frequency;
    uint64_t clock_ticks, clock_time; /* the same instant on the trace's clock and on the wall clock */
};

static void read_clocks(struct trace_generation *generation, struct cursor in, uint64_t ticks) {
    while (cursor_remaining(&in)) {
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

static void add_batch(struct trace_replay *replay, struct trace_generation *generation,
                      struct trace_batch_header header, struct bytes body) {
    if (!generation->number || header.ticks < generation->first_ticks)
        generation->first_ticks = header.ticks;
    generation->number = header.generation;
    if (header.type == EXPERIMENTAL_BATCH || !body.length || body.data[0] == CPU_SAMPLES)
        return;
    char first = body.data[0]; /* the first event says what kind of batch it is */
    if (first == FREQUENCY || first == SYNC) {
        read_clocks(generation, cursor_over(body), header.ticks);
        return;
    }
    bool has_definitions = first == STACKS || first == STRINGS;
    if (!has_definitions && replay->skip_events)
        return;
    if (has_definitions)
        vec_push(&generation->definitions, (struct trace_section){generation->data.length, body.length});
    else
        batch_merge_add_batch(&replay->merge, header.thread, header.ticks, generation->data.length, body.length);
    buffer_add(&generation->data, body);
}

/* Indexes one batch of strings or stacks, after its first byte. Returns false if it is damaged. */
static bool read_definition_batch(struct trace_dictionary *dictionary, struct cursor in, uint64_t type,
                                  uint64_t *max_string) {
    while (cursor_remaining(&in)) {
        if (cursor_little_endian(&in, 1) != type)
            return false;
        if (type == STACK) {
            uint64_t used = trace_dictionary_define_stack(dictionary, &in);
            *max_string = MAX(*max_string, used);
        } else {
            trace_dictionary_define_string(dictionary, &in);
        }
        if (in.overrun)
            return false;
    }
    return true;
}

/* Returns whether the strings and stacks are complete. Before Go 1.26, nothing else shows that a generation is. */
static bool read_definitions(struct trace_dictionary *dictionary, const struct trace_generation *generation) {
    trace_dictionary_start_generation(dictionary, buffer_bytes(&generation->data));
    uint64_t max_string = 0;
    bool has_stacks = false;
    vec_each(section, &generation->definitions) {
        struct cursor in = cursor_over((struct bytes){generation->data.data + section->offset, section->length});
        bool is_stacks = cursor_little_endian(&in, 1) == STACKS;
        if (!read_definition_batch(dictionary, in, is_stacks ? STACK : STRING, &max_string))
            return false;
        has_stacks = has_stacks || is_stacks;
    }
    return has_stacks && (!max_string || max_string < dictionary->string_table.count);
}

/* The runtime measures the clock's frequency again for each generation. */
static void set_clock(struct trace_replay *replay, const struct trace_generation *generation) {
    replay->base_time = replay->tick_ns > 0 ? trace_replay_time(replay, generation->first_ticks) : 0;
    replay->base_ticks = generation->first_ticks;
    replay->tick_ns = (double)SECOND / (double)generation->frequency;
    if (!replay->start && generation->clock_time)
        replay->start = MAX((int64_t)(generation->clock_time - trace_replay_time(replay, generation->clock_ticks)), 0);
}

static struct error *truncation_error(struct trace_replay *replay, struct stream *in) {
    replay->is_truncated = true;
    struct error *err = stream_error(in);
    if (err)
        return err;
    uint64_t size = stream_offset(in) + stream_peek(in, 0).length;
    return error_new("it is cut off after %s, inside a generation", units_size((double)size).text);
}

static struct error *replay_generation(struct trace_replay *replay, struct trace_generation *generation,
                                       struct stream *in) {
    if (!generation->number)
        return NULL;
    if (!generation->frequency || !read_definitions(&replay->dictionary, generation)) {
        if (!stream_peek(in, 1).length)
            return truncation_error(replay, in);
        return error_new("it is damaged: a generation lacks its clock or its stacks");
    }
    set_clock(replay, generation);
    struct error *err = trace_replay_run(replay, buffer_bytes(&generation->data), &trace_v2_events_decoder);
    buffer_set_length(&generation->data, 0);
    generation->definitions.count = 0;
    generation->number = 0;
    generation->frequency = 0;
    return err;
}

static struct trace_batch_header read_header(struct cursor *in) {
    struct trace_batch_header header = {.type = cursor_little_endian(in, 1)};
    if (header.type != BATCH && header.type != EXPERIMENTAL_BATCH)
        return header;
    if (header.type == EXPERIMENTAL_BATCH)
        cursor_bytes(in, 1); /* the experiment's id */
    header.generation = cursor_varint(in);
    header.thread = cursor_varint(in);
    header.ticks = cursor_varint(in);
    header.length = cursor_varint(in);
    return header;
}

/* Reads one batch, and first replays the current generation if this batch shows that it has ended. */
static struct error *read_batch(struct trace_replay *replay, struct trace_generation *generation, struct stream *in) {
    struct bytes ahead = stream_peek(in, MAX_HEADER_BYTES);
    struct cursor cursor = cursor_over(ahead);
    struct trace_batch_header header = read_header(&cursor);
    size_t header_length = ahead.length - cursor_remaining(&cursor);
    bool ends_in_header = cursor.overrun && ahead.length < MAX_HEADER_BYTES;
    if (ends_in_header)
        replay->is_truncated = true; /* even if the unfinished generation is reported as damaged below */
    bool is_valid = !cursor.overrun && header.generation && header.length <= MAX_BATCH_BYTES;
    bool has_end_marks = replay->version >= FIRST_VERSION_WITH_END_MARK;
    bool starts_generation = header.generation != generation->number && (is_valid || !has_end_marks);
    if (header.type == END_OF_GENERATION || starts_generation) {
        struct error *err = replay_generation(replay, generation, in);
        if (err || header.type == END_OF_GENERATION) {
            stream_skip(in, header_length);
            return err;
        }
    }
    if (ends_in_header)
        return truncation_error(replay, in);
    if (!is_valid)
        return error_new("it stops being a trace after %s", units_size((double)stream_offset(in)).text);
    stream_skip(in, header_length);
    struct bytes body = bytes_prefix(stream_peek(in, header.length), header.length);
    if (body.length < header.length)
        return truncation_error(replay, in);
    size_t batches = replay->merge.batches.count + generation->definitions.count;
    if (generation->data.length + batches * sizeof(struct trace_batch) > limit_value(LIMIT_PROFILE_SIZE))
        return limit_error(LIMIT_PROFILE_SIZE, "a generation is too large");
    add_batch(replay, generation, header, body);
    stream_skip(in, body.length);
    return NULL;
}

static struct error *read_generations(struct trace_replay *replay, struct trace_generation *generation,
                                      struct stream *in) {
    while (stream_peek(in, 1).length) {
        struct error *err = read_batch(replay, generation, in);
        if (err || (replay->stop_at_start && replay->start))
            return err;
    }
    if (generation->number && replay->version >= FIRST_VERSION_WITH_END_MARK)
        return truncation_error(replay, in);
    return replay_generation(replay, generation, in);
}

struct error *trace_v2_read(struct trace_replay *replay, struct stream *in) {
    struct trace_generation generation = {0};
    struct error *err = read_generations(replay, &generation, in);
    buffer_free(&generation.data);
    vec_free(&generation.definitions);
    return err ? err : stream_error(in);
}
