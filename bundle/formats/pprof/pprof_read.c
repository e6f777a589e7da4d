/* Decodes straight into the model, because protobuf-c's unpacked message takes eight times the file's size.
 * Fields may come in any order, so the message is walked once for each layer: strings, then what refers to them. */
#include "formats/pprof/pprof_samples.h"
#include "io/gzip.h"
#include "model/wait_marker.h"

enum { GROWTH_GRACE_BYTES = 64 << 10, MAX_TYPES_FOR_TOTALS = 8 };

static void id_map_add(struct pprof_decoder *decoder, struct pprof_id_map *ids, uint64_t id) {
    size_t position = 0;
    if (id == 0)
        pprof_decoder_fail(decoder, "a function, location or mapping has the reserved id 0");
    else if (pprof_decoder_find(ids, id, &position))
        pprof_decoder_fail(decoder, "two functions, locations or mappings have the same id");
    else if (!ids->others && id == ids->count + 1)
        ids->in_order++;
    else
        interner_add(ids->others = ids->others ? ids->others : interner_new(), KEY_OF(id));
    ids->count++;
}

static struct value_type read_value_type(struct pprof_decoder *decoder, struct bytes message) {
    struct pprof_scalars fields = pprof_decoder_scalars(decoder, message);
    return (struct value_type){pprof_decoder_string(decoder, fields.at[1]),
                               pprof_decoder_string(decoder, fields.at[2])};
}

static void read_mapping(struct pprof_decoder *decoder, struct bytes message) {
    struct pprof_scalars fields = pprof_decoder_scalars(decoder, message);
    struct mapping mapping = {fields.at[2], fields.at[3], fields.at[4], pprof_decoder_string(decoder, fields.at[5]),
                              pprof_decoder_string(decoder, fields.at[6])};
    id_map_add(decoder, &decoder->mapping_ids, fields.at[1]);
    vec_push(&decoder->mappings, pool_add_mapping(decoder->pool, mapping));
}

static void read_function(struct pprof_decoder *decoder, struct bytes message) {
    struct pprof_scalars fields = pprof_decoder_scalars(decoder, message);
    struct bytes name = pprof_decoder_text(decoder, fields.at[2]);
    id_map_add(decoder, &decoder->function_ids, fields.at[1]);
    vec_push(&decoder->functions,
             (struct frame){
                 .function =
                     pool_add_function(decoder->pool, name.length ? name : pprof_decoder_text(decoder, fields.at[3])),
                 .file = pprof_decoder_string(decoder, fields.at[4]),
                 .start_line = (uint32_t)fields.at[5],
             });
}

static void add_unnamed_frame(struct pprof_decoder *decoder, struct frame place) {
    struct pool *pool = decoder->pool;
    const char *file = pool_string(pool, pool_mapping(pool, place.mapping)->file);
    bool affordable = !decoder->err && pprof_decoder_spend(decoder, strlen(file));
    frame_id id = affordable ? pool_add_unnamed_frame(pool, place.address, place.mapping) : 0;
    vec_push(&decoder->frames, decoder->totals_only ? pool_frame(pool, id)->function : id);
}

static void add_line(struct pprof_decoder *decoder, struct bytes message, struct frame place) {
    struct pprof_scalars fields = pprof_decoder_scalars(decoder, message);
    size_t position = 0;
    if (!pprof_decoder_find(&decoder->function_ids, fields.at[1], &position) || position >= decoder->functions.count) {
        pprof_decoder_fail(decoder, "it refers to a function that it does not hold");
        return;
    }
    struct frame frame = decoder->functions.items[position];
    frame.address = place.address;
    frame.mapping = place.mapping;
    frame.flags = place.flags;
    frame.line = (uint32_t)fields.at[2];
    if (frame.function)
        vec_push(&decoder->frames, decoder->totals_only ? frame.function : pool_add_frame(decoder->pool, frame));
    else
        add_unnamed_frame(decoder, place);
}

static void read_location(struct pprof_decoder *decoder, struct bytes message) {
    struct pprof_scalars fields = pprof_decoder_scalars(decoder, message);
    struct frame place = {.address = fields.at[3], .flags = FRAME_INLINED};
    size_t position = 0;
    if (pprof_decoder_find(&decoder->mapping_ids, fields.at[2], &position) && position < decoder->mappings.count)
        place.mapping = decoder->mappings.items[position];

    size_t start = decoder->frames.count;
    struct bytes line = {0}; /* held back, because all lines but the last are inlined */
    struct cursor in = cursor_over(message);
    for (struct protobuf_field field; protobuf_next(&in, &field);) {
        if (field.number != 4)
            continue;
        if (line.data)
            add_line(decoder, line, place);
        line = field.body;
    }
    place.flags = 0;
    if (line.data)
        add_line(decoder, line, place);
    else
        add_unnamed_frame(decoder, place);
    id_map_add(decoder, &decoder->location_ids, fields.at[1]);
    vec_push(&decoder->locations, (struct pprof_location){(uint32_t)start, (uint32_t)(decoder->frames.count - start)});
}

static void read_comments(struct pprof_decoder *decoder, const struct protobuf_field *field) {
    decoder->numbers.count = 0;
    pprof_decoder_repeated(decoder, field, &decoder->numbers);
    vec_each(index, &decoder->numbers)
        vec_push(&decoder->profile->comments, pprof_decoder_string(decoder, *index));
}

static void read_field(struct pprof_decoder *decoder, const struct protobuf_field *field) {
    struct profile *profile = decoder->profile;
    switch (field->number) {
    case STRING:
        vec_push(&decoder->strings, field->body);
        if (bytes_is(field->body, LABEL_WAIT_KIND))
            decoder->totals_only = false; /* wait_marker_restore needs the stacks */
        break;
    case SAMPLE_TYPE:
        vec_push(&profile->types, read_value_type(decoder, field->body));
        if (profile->types.count > MAX_SAMPLE_TYPES)
            pprof_decoder_fail(decoder, "it has more sample types than the limit");
        break;
    case MAPPING:
        read_mapping(decoder, field->body);
        break;
    case LOCATION:
        read_location(decoder, field->body);
        break;
    case FUNCTION:
        read_function(decoder, field->body);
        break;
    case DROP_FRAMES:
        profile->drop_frames = pprof_decoder_string(decoder, field->value);
        break;
    case KEEP_FRAMES:
        profile->keep_frames = pprof_decoder_string(decoder, field->value);
        break;
    case TIME:
        if (profile->time)
            pprof_decoder_fail(decoder, "it is several profiles in a row; give them as separate files");
        profile->time = MAX((int64_t)field->value, 0);
        break;
    case DURATION:
        profile->duration = MAX((int64_t)field->value, 0);
        break;
    case PERIOD_TYPE:
        profile->period_type = read_value_type(decoder, field->body);
        break;
    case PERIOD:
        profile->period = (int64_t)field->value;
        break;
    case COMMENT:
        read_comments(decoder, field);
        break;
    case DEFAULT_TYPE:
        decoder->default_type = field->value;
        break;
    default:
        break;
    }
}

static int pass_of_field(uint64_t field) {
    return field == STRING || field == TIME ? 0 : field == LOCATION ? 2 : field == SAMPLE ? 3 : 1;
}

/* Stacks may yet be pruned, and it takes their count to tell a mutex profile from a block profile. */
static bool needs_stacks(const struct profile *profile) {
    bool needed = profile->drop_frames || profile->types.count > MAX_TYPES_FOR_TOTALS ||
                  profile_kind_of_type(pool_string(profile->pool, profile->period_type.type)) == PROFILE_BLOCK;
    for (size_t type = 0; type < profile->types.count; type++)
        needed |= profile_kind_of_type(profile_type_name(profile, type)) == PROFILE_BLOCK;
    return needed;
}

static void decode(struct pprof_decoder *decoder, struct stream *source, struct bytes message) {
    for (int layer = 0; layer < pass_of_field(SAMPLE); layer++) {
        decoder->totals_only &= !needs_stacks(decoder->profile);
        struct cursor in = cursor_over(message);
        for (struct protobuf_field field; !decoder->err && protobuf_next(&in, &field);
             pprof_decoder_check_memory(decoder))
            if (pass_of_field(field.number) == layer)
                read_field(decoder, &field);
        if (in.overrun)
            pprof_decoder_fail(decoder, "it ends inside a record");
    }
    struct profile *profile = decoder->profile;
    if (profile->types.count == 0)
        pprof_decoder_fail(decoder, "it has no sample types");
    pprof_samples_read(decoder, source, message);
    string_id preferred = pprof_decoder_string(decoder, decoder->default_type);
    profile->default_type = profile->types.count - 1;
    for (size_t i = profile->types.count; preferred && i-- > 0;)
        if (profile->types.items[i].type == preferred)
            profile->default_type = i;
}

static void decoder_free(struct pprof_decoder *decoder) {
    interner_free(decoder->mapping_ids.others);
    interner_free(decoder->function_ids.others);
    interner_free(decoder->location_ids.others);
    void *tables[] = {decoder->strings.items,   decoder->mappings.items, decoder->functions.items,
                      decoder->locations.items, decoder->frames.items,   decoder->numbers.items,
                      decoder->values.items,    decoder->stack.items,    decoder->labels.items,
                      decoder->string_ids.items};
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        free(tables[i]);
}

struct error *pprof_decoder_read(struct stream *in, struct pool *pool, bool totals_do, struct profile **profile) {
    AUTO(stream) inflated = gzip_has_magic(stream_peek(in, 3)) ? gzip_inflate(in) : NULL;
    struct bytes message;
    struct error *err = stream_read_all_within(LIMIT_PROFILE_SIZE, inflated ? inflated : in, &message);
    if (err)
        return err;
    AUTO(profile) decoded = profile_new(pool);
    struct pprof_decoder decoder = {.profile = decoded,
                                    .pool = pool,
                                    .totals_only = totals_do,
                                    .max_depth = limit_value(LIMIT_STACK_DEPTH),
                                    .budget =
                                        limit_value(LIMIT_PROFILE_GROWTH) * (message.length + GROWTH_GRACE_BYTES)};
    decode(&decoder, inflated ? inflated : in, message);
    decoder_free(&decoder);
    AUTO(error) fault = decoder.err;
    if (fault)
        return error_new("the profile can't be used, because %s", error_message(fault));
    profile_classify(decoded);
    *profile = TAKE(decoded);
    return NULL;
}

struct error *pprof_read(struct stream *in, struct pool *pool, struct profile **profile) {
    return pprof_decoder_read(in, pool, false, profile);
}
