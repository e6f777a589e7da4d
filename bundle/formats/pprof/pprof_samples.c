#include "formats/pprof/pprof_samples.h"

#include "model/function_totals.h"

enum { MAX_FAST_FRAMES = 4, STACK_SLACK = 256 };

static void read_label(struct pprof_decoder *decoder, struct bytes message) {
    struct pprof_scalars fields = pprof_decoder_scalars(decoder, message);
    vec_push(&decoder->labels, (struct label){.key = pprof_decoder_string(decoder, fields.values[SAMPLE_LABEL_KEY]),
                                              .text = pprof_decoder_string(decoder, fields.values[SAMPLE_LABEL_TEXT]),
                                              .number = (int64_t)fields.values[SAMPLE_LABEL_NUMBER],
                                              .unit = pprof_decoder_string(decoder, fields.values[SAMPLE_LABEL_UNIT])});
}

/* Appends a location's frames to the stack. This and the next two functions return the stack's new depth. */
static size_t add_location(struct pprof_decoder *decoder, uint64_t id, size_t depth) {
    size_t index = 0;
    if (!pprof_decoder_find(&decoder->location_ids, id, &index) || index >= decoder->locations.count) {
        pprof_decoder_fail(decoder, "a sample refers to a location that it does not hold");
        return depth;
    }
    struct pprof_location location = decoder->locations.items[index];
    if (depth + location.count > decoder->max_depth) {
        pprof_decoder_fail_limit(decoder, LIMIT_STACK_DEPTH, "a stack in it is too deep");
        return depth;
    }
    vec_extend(&decoder->stack, depth + location.count + STACK_SLACK);
    memcpy(decoder->stack.items + depth, decoder->frames.items + location.start, location.count * sizeof(frame_id));
    return depth + location.count;
}

/* The fast path, which runs for every frame of every sample. It stops at anything unusual. Few locations have more than
 * MAX_FAST_FRAMES frames, so it always copies that many, which avoids an unpredictable branch. */
static size_t add_simple_locations(const struct pprof_decoder *decoder, struct cursor *from, size_t depth) {
    const struct pprof_location *locations = decoder->locations.items;
    const frame_id *frames = decoder->frames.items;
    frame_id *stack = decoder->stack.items;
    size_t in_order = MIN(decoder->location_ids.in_order, decoder->locations.count);
    size_t max_depth = MIN(decoder->stack.count, decoder->max_depth);
    struct cursor consumed = *from;
    for (struct cursor in = consumed; cursor_remaining(&in) && depth + MAX_FAST_FRAMES <= max_depth;
         consumed.pos = in.pos) {
        uint64_t index = cursor_short_varint(&in) - 1;
        if (index >= in_order || locations[index].count > MAX_FAST_FRAMES)
            break;
        memcpy(stack + depth, frames + locations[index].start, MAX_FAST_FRAMES * sizeof *stack);
        depth += locations[index].count;
    }
    *from = consumed;
    return depth;
}

static size_t add_locations(struct pprof_decoder *decoder, const struct protobuf_field *field, size_t depth) {
    if (field->type != PROTOBUF_BYTES)
        return add_location(decoder, field->value, depth);
    struct cursor in = cursor_over(field->body);
    for (;;) {
        depth = add_simple_locations(decoder, &in, depth);
        if (!cursor_remaining(&in) || decoder->err)
            return depth;
        uint64_t id = cursor_varint(&in);
        pprof_decoder_check_overrun(decoder, &in);
        depth = add_location(decoder, id, depth);
    }
}

static void read_sample(struct pprof_decoder *decoder, struct bytes message, struct function_totals *totals) {
    decoder->values.count = 0;
    decoder->labels.count = 0;
    size_t depth = 0;
    struct cursor in = cursor_over(message);
    for (struct protobuf_field field; protobuf_next(&in, &field);) {
        if (field.number == SAMPLE_LOCATION_ID)
            depth = add_locations(decoder, &field, depth);
        else if (field.number == SAMPLE_VALUE)
            pprof_decoder_repeated(decoder, &field, &decoder->values);
        else if (field.number == SAMPLE_LABEL)
            read_label(decoder, field.body);
    }
    pprof_decoder_check_overrun(decoder, &in);
    if (decoder->values.count != decoder->profile->types.count)
        pprof_decoder_fail(decoder, "a sample's values don't match the sample types");
    if (!pprof_decoder_spend(decoder, depth))
        return;
    labels_id labels = 0;
    if (decoder->labels.count)
        labels = pool_add_labels(decoder->pool, decoder->labels.items, decoder->labels.count);
    const int64_t *values = (const int64_t *)decoder->values.items;
    if (totals)
        function_totals_add(totals, decoder->stack.items, depth, labels, values);
    else
        profile_add_sample(decoder->profile, pool_add_stack(decoder->pool, decoder->stack.items, depth), labels,
                           values);
}

/* A bundle keeps many profiles, so they get no spare capacity. Each value takes at least a byte of the message. */
static void reserve_samples(const struct pprof_decoder *decoder, struct bytes message) {
    struct profile *profile = decoder->profile;
    size_t value_count = decoder->sample_count * profile->types.count;
    if (decoder->err || decoder->totals_only || value_count > message.length)
        return;
    AUTO(error) too_large = memory_limit_check((value_count + decoder->sample_count) * sizeof(int64_t));
    if (too_large)
        return;
    vec_reserve(&profile->samples, decoder->sample_count);
    vec_reserve(&profile->values, value_count);
}

void pprof_samples_read(struct pprof_decoder *decoder, struct stream *source, struct bytes message) {
    enum { MIN_RELEASE_BYTES = 256 << 10 };
    AUTO(function_totals) totals = decoder->totals_only ? function_totals_new(decoder->profile) : NULL;
    vec_extend(&decoder->frames, decoder->frames.count + MAX_FAST_FRAMES);
    reserve_samples(decoder, message);
    struct cursor in = cursor_over(message);
    const uint8_t *unreleased = in.pos;
    size_t initial_stacks = pool_stack_count(decoder->pool);
    for (struct protobuf_field field; !decoder->err && protobuf_next(&in, &field);
         pprof_decoder_check_memory(decoder)) {
        if (field.number == PPROF_SAMPLE)
            read_sample(decoder, field.body, totals);
        if (field.number != PPROF_STRING && in.pos - unreleased < MIN_RELEASE_BYTES)
            continue;
        if (field.number != PPROF_STRING &&
            pool_stack_count(decoder->pool) - initial_stacks > decoder->profile->samples.count / 2)
            stream_release(source, (struct bytes){(const char *)unreleased, (size_t)(in.pos - unreleased)});
        unreleased = in.pos;
    }
}
