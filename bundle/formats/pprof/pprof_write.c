/* Writes a profile in pprof's format, with only the mappings, functions, locations and strings that its samples use. */
#include "base/interner.h"
#include "formats/pprof/pprof.h"
#include "io/gzip.h"
#include "profile.pb-c.h"

/* Each table of the message has an interner beside it, in which an entry's id is its position. */
struct pprof_encoder {
    const struct pool *pool;
    struct arena *arena;
    struct interner *strings, *mapping_keys, *function_keys, *location_keys;
    VEC(Pprof__Mapping *) mappings;
    VEC(Pprof__Function *) functions;
    VEC(Pprof__Location *) locations;
};

static int64_t add_text(struct pprof_encoder *encoder, const char *text) {
    return interner_add(encoder->strings, bytes_of(text));
}

static int64_t add_string(struct pprof_encoder *encoder, string_id id) {
    return add_text(encoder, pool_string(encoder->pool, id));
}

static Pprof__ValueType *add_value_type(struct pprof_encoder *encoder, struct value_type type) {
    Pprof__ValueType *out = arena_one(encoder->arena, Pprof__ValueType);
    pprof__value_type__init(out);
    out->type = add_string(encoder, type.type);
    out->unit = add_string(encoder, type.unit);
    return out;
}

static uint64_t add_mapping(struct pprof_encoder *encoder, const struct frame *frame) {
    if (!frame->mapping)
        return 0;
    size_t index = interner_add(encoder->mapping_keys, KEY_OF(frame->mapping));
    Pprof__Mapping **slot = vec_at(&encoder->mappings, index);
    if (!*slot) {
        const struct mapping *mapping = pool_mapping(encoder->pool, frame->mapping);
        Pprof__Mapping *out = *slot = arena_one(encoder->arena, Pprof__Mapping);
        pprof__mapping__init(out);
        out->id = index + 1;
        out->memory_start = mapping->start;
        out->memory_limit = mapping->limit;
        out->file_offset = mapping->offset;
        out->filename = add_string(encoder, mapping->file);
        out->build_id = add_string(encoder, mapping->build_id);
    }
    /* Without this, pprof goes looking for the binary. */
    if (!(frame->flags & FRAME_UNNAMED))
        (*slot)->has_functions = true;
    return index + 1;
}

static uint64_t add_function(struct pprof_encoder *encoder, const struct frame *frame) {
    uint32_t key[] = {frame->function, frame->file, frame->start_line};
    size_t index = interner_add(encoder->function_keys, KEY_OF(key));
    if (index == encoder->functions.count) {
        Pprof__Function *out = arena_one(encoder->arena, Pprof__Function);
        pprof__function__init(out);
        out->id = index + 1;
        /* With no system name, pprof shows the name as it is, instead of trying to demangle it. */
        out->name = add_text(encoder, pool_function(encoder->pool, frame->function));
        out->filename = add_string(encoder, frame->file);
        out->start_line = frame->start_line;
        vec_push(&encoder->functions, out);
    }
    return index + 1;
}

/* A location is a frame with those that were inlined into it. */
static uint64_t add_location(struct pprof_encoder *encoder, const frame_id *frames, size_t count) {
    size_t index = interner_add(encoder->location_keys, (struct bytes){(const char *)frames, count * sizeof *frames});
    if (index < encoder->locations.count)
        return index + 1;
    const struct frame *outermost = pool_frame(encoder->pool, frames[count - 1]);
    Pprof__Location *out = arena_one(encoder->arena, Pprof__Location);
    pprof__location__init(out);
    out->id = index + 1;
    out->mapping_id = add_mapping(encoder, outermost);
    out->address = outermost->address;
    out->n_line = count == 1 && outermost->flags & FRAME_UNNAMED ? 0 : count;
    out->line = arena_array(encoder->arena, Pprof__Line *, out->n_line);
    for (size_t i = 0; i < out->n_line; i++) {
        const struct frame *frame = pool_frame(encoder->pool, frames[i]);
        Pprof__Line *line = out->line[i] = arena_one(encoder->arena, Pprof__Line);
        pprof__line__init(line);
        line->function_id = add_function(encoder, frame);
        line->line = frame->line;
    }
    vec_push(&encoder->locations, out);
    return index + 1;
}

static Pprof__Label *add_label(struct pprof_encoder *encoder, const struct label *label) {
    Pprof__Label *out = arena_one(encoder->arena, Pprof__Label);
    pprof__label__init(out);
    out->key = add_string(encoder, label->key);
    out->str = add_string(encoder, label->text);
    out->num = label->number;
    out->num_unit = add_string(encoder, label->unit);
    return out;
}

static Pprof__Sample *add_sample(struct pprof_encoder *encoder, const struct profile *profile, size_t index) {
    Pprof__Sample *out = arena_one(encoder->arena, Pprof__Sample);
    pprof__sample__init(out);
    out->n_value = profile->types.count;
    out->value = profile_values(profile, index);

    struct stack stack = pool_stack(encoder->pool, profile->samples.items[index].stack);
    out->location_id = arena_array(encoder->arena, uint64_t, stack.depth);
    for (size_t start = 0, i = 0; i < stack.depth; i++) {
        if (pool_frame(encoder->pool, stack.frames[i])->flags & FRAME_INLINED && i + 1 < stack.depth)
            continue;
        out->location_id[out->n_location_id++] = add_location(encoder, &stack.frames[start], i + 1 - start);
        start = i + 1;
    }

    struct labels labels = pool_labels(encoder->pool, profile->samples.items[index].labels);
    out->label = arena_array(encoder->arena, Pprof__Label *, labels.count);
    for (; out->n_label < labels.count; out->n_label++)
        out->label[out->n_label] = add_label(encoder, &labels.items[out->n_label]);
    return out;
}

static void describe(struct pprof_encoder *encoder, const struct profile *profile, Pprof__Profile *out) {
    out->sample_type = arena_array(encoder->arena, Pprof__ValueType *, profile->types.count);
    vec_each(type, &profile->types)
        out->sample_type[out->n_sample_type++] = add_value_type(encoder, *type);
    if (profile->default_type + 1 < profile->types.count)
        out->default_sample_type = add_text(encoder, profile_type_name(profile, profile->default_type));
    out->comment = arena_array(encoder->arena, int64_t, profile->comments.count);
    vec_each(comment, &profile->comments)
        out->comment[out->n_comment++] = add_string(encoder, *comment);
    out->drop_frames = add_string(encoder, profile->drop_frames);
    out->keep_frames = add_string(encoder, profile->keep_frames);
    out->time_nanos = profile->time;
    out->duration_nanos = profile->duration;
    out->period_type = add_value_type(encoder, profile->period_type);
    out->period = profile->period;
}

static void attach_tables(const struct pprof_encoder *encoder, Pprof__Profile *out) {
    out->n_mapping = encoder->mappings.count;
    out->mapping = encoder->mappings.items;
    out->n_function = encoder->functions.count;
    out->function = encoder->functions.items;
    out->n_location = encoder->locations.count;
    out->location = encoder->locations.items;
    out->n_string_table = interner_count(encoder->strings);
    out->string_table = arena_array(encoder->arena, ProtobufCBinaryData, out->n_string_table);
    for (uint32_t i = 0; i < out->n_string_table; i++) {
        struct bytes text = interner_key(encoder->strings, i);
        out->string_table[i] = (ProtobufCBinaryData){text.length, (uint8_t *)text.data};
    }
}

void pprof_write(const struct profile *profile, struct buffer *out) {
    AUTO(arena) arena = arena_new();
    AUTO(interner) strings = interner_new();
    AUTO(interner) mapping_keys = interner_new();
    AUTO(interner) function_keys = interner_new();
    AUTO(interner) location_keys = interner_new();
    struct pprof_encoder encoder = {.pool = profile->pool,
                                    .arena = arena,
                                    .strings = strings,
                                    .mapping_keys = mapping_keys,
                                    .function_keys = function_keys,
                                    .location_keys = location_keys};
    add_text(&encoder, "");

    Pprof__Profile message = PPROF__PROFILE__INIT;
    describe(&encoder, profile, &message);
    message.sample = arena_array(arena, Pprof__Sample *, profile->samples.count);
    for (; message.n_sample < profile->samples.count; message.n_sample++)
        message.sample[message.n_sample] = add_sample(&encoder, profile, message.n_sample);
    attach_tables(&encoder, &message);

    uint8_t *packed = arena_array(arena, uint8_t, pprof__profile__get_packed_size(&message));
    size_t length = pprof__profile__pack(&message, packed);
    gzip_deflate((struct bytes){(const char *)packed, length}, out);
    vec_free(&encoder.mappings);
    vec_free(&encoder.functions);
    vec_free(&encoder.locations);
}
