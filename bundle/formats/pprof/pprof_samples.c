#include "formats/pprof/pprof_samples.h"

#include "model/function_totals.h"

enum { SHORT_RUN = 4, STACK_ROOM = 256 };

static void read_label(struct pprof_decoder *decoder, struct bytes message) {
    struct pprof_scalars fields = pprof_decoder_scalars(decoder, message);
    vec_push(&decoder->labels, (struct label){.key = pprof_decoder_string(decoder, fields.at[1]),
                                              .text = pprof_decoder_string(decoder, fields.at[2]),
                                              .number = (int64_t)fields.at[3],
                                              .unit = pprof_decoder_string(decoder, fields.at[4])});
}

/* Each of these returns the stack's new depth. */
static size_t add_location(struct pprof_decoder *decoder, uint64_t id, size_t depth) {
    size_t position = 0;
    if (!pprof_decoder_find(&decoder->location_ids, id, &position) || position >= decoder->locations.count) {
        pprof_decoder_fail(decoder, "a sample refers to a location that it does not hold");
        return depth;
    }
    struct pprof_location run = decoder->locations.items[position];
    if (depth + run.count > decoder->max_depth) {
        pprof_decoder_fail_limit(decoder, LIMIT_STACK_DEPTH, "a stack in it is too deep");
        return depth;
    }
    vec_extend(&decoder->stack, depth + run.count + STACK_ROOM);
    memcpy(decoder->stack.items + depth, decoder->frames.items + run.start, run.count * sizeof(frame_id));
    return depth + run.count;
}

/* This runs for every frame of every sample, and stops at whatever is unusual. Few locations have more than SHORT_RUN
 * frames, so that many are copied whatever the count, which spares a branch that can't be foreseen. */
static size_t add_usual_locations(const struct pprof_decoder *decoder, struct cursor *from, size_t depth) {
    const struct pprof_location *runs = decoder->locations.items;
    const frame_id *frames = decoder->frames.items;
    frame_id *stack = decoder->stack.items;
    size_t in_order = MIN(decoder->location_ids.in_order, decoder->locations.count);
    size_t room = MIN(decoder->stack.count, decoder->max_depth);
    struct cursor taken = *from;
    for (struct cursor in = taken; cursor_remaining(&in) && depth + SHORT_RUN <= room; taken.pos = in.pos) {
        uint64_t position = cursor_short_varint(&in) - 1;
        if (position >= in_order || runs[position].count > SHORT_RUN)
            break;
        memcpy(stack + depth, frames + runs[position].start, SHORT_RUN * sizeof *stack);
        depth += runs[position].count;
    }
    *from = taken;
    return depth;
}

static size_t add_locations(struct pprof_decoder *decoder, const struct protobuf_field *field, size_t depth) {
    if (field->type != PROTOBUF_BYTES)
        return add_location(decoder, field->value, depth);
    struct cursor in = cursor_over(field->body);
    for (depth = add_usual_locations(decoder, &in, depth); cursor_remaining(&in) && !decoder->err;) {
        uint64_t id = cursor_varint(&in);
        pprof_decoder_check_overrun(decoder, &in);
        depth = add_usual_locations(decoder, &in, add_location(decoder, id, depth));
    }
    return depth;
}

static void read_sample(struct pprof_decoder *decoder, struct bytes message, struct function_totals *totals) {
    decoder->values.count = decoder->labels.count = 0;
    size_t depth = 0;
    struct cursor in = cursor_over(message);
    for (struct protobuf_field field; protobuf_next(&in, &field);) {
        if (field.number == 1)
            depth = add_locations(decoder, &field, depth);
        else if (field.number == 2)
            pprof_decoder_repeated(decoder, &field, &decoder->values);
        else if (field.number == 3)
            read_label(decoder, field.body);
    }
    pprof_decoder_check_overrun(decoder, &in);
    if (decoder->values.count != decoder->profile->types.count)
        pprof_decoder_fail(decoder, "a sample's values don't match the sample types");
    if (!pprof_decoder_spend(decoder, depth))
        return;
    labels_id labels =
        decoder->labels.count ? pool_add_labels(decoder->pool, decoder->labels.items, decoder->labels.count) : 0;
    const int64_t *values = (const int64_t *)decoder->values.items;
    if (totals)
        function_totals_add(totals, decoder->stack.items, depth, labels, values);
    else
        profile_add_sample(decoder->profile, pool_add_stack(decoder->pool, decoder->stack.items, depth), labels,
                           values);
}

void pprof_samples_read(struct pprof_decoder *decoder, struct stream *source, struct bytes message) {
    enum { WORTH_RELEASING = 256 << 10 };
    AUTO(function_totals) totals = decoder->totals_only ? function_totals_new(decoder->profile) : NULL;
    vec_extend(&decoder->frames, decoder->frames.count + SHORT_RUN);
    struct cursor in = cursor_over(message);
    const uint8_t *spent = in.pos;
    size_t known = pool_stack_count(decoder->pool);
    for (struct protobuf_field field; !decoder->err && protobuf_next(&in, &field);
         pprof_decoder_check_memory(decoder)) {
        if (field.number == SAMPLE)
            read_sample(decoder, field.body, totals);
        if (field.number != STRING && in.pos - spent < WORTH_RELEASING)
            continue;
        if (field.number != STRING && pool_stack_count(decoder->pool) - known > decoder->profile->samples.count / 2)
            stream_release(source, (struct bytes){(const char *)spent, (size_t)(in.pos - spent)});
        spent = in.pos;
    }
}
