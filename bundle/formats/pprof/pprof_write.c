/* Writes a profile in pprof's format, with only the mappings, functions, locations and strings that its samples use.
 *
 * protobuf-c encodes the tables. The samples are nearly all of a large profile, and writing them directly is several
 * times as fast. The pieces are simply concatenated, which in protobuf is the same as merging the messages. */
#include "base/interner.h"
#include "base/pair_interner.h"
#include "formats/pprof/pprof.h"
#include "formats/pprof/pprof_fields.h"
#include "formats/pprof/protobuf.h"
#include "io/gzip.h"
#include "profile.pb-c.h"

/* A stack is encoded one frame at a time. An inlined frame writes nothing, and extends the prefix of the next location.
 * Any other frame writes the id of the location that it completes. Each frame caches its last step, and nearly always
 * follows the same prefix again, so the loop has no hashing and no unpredictable branch. */
struct pprof_frame_step {
    uint32_t prefix; /* of inlined frames before this one; 0 if there is no step yet */
    uint32_t next_prefix;
    char encoded[7]; /* a varint */
    uint8_t length;
};

enum { EMPTY_PREFIX = 1 };

/* Each table of the message has an interner beside it, in which an entry's id is its index. */
struct pprof_encoder {
    const struct pool *pool;
    struct arena *arena;
    struct interner *strings, *mapping_keys, *function_keys, *location_keys;
    VEC(Pprof__Mapping *) mappings;
    VEC(Pprof__Function *) functions;
    VEC(Pprof__Location *) locations;

    struct pprof_frame_step *steps;   /* by frame id */
    struct pair_interner *prefixes;   /* each is a shorter prefix and an inlined frame */
    VEC(struct bytes) encoded_labels; /* by label set, once it has been used */
    struct buffer numbers, sample;    /* scratch space */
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
    bool is_bare_address = count == 1 && outermost->flags & FRAME_UNNAMED;
    out->n_line = is_bare_address ? 0 : count;
    out->line = arena_array(encoder->arena, Pprof__Line *, out->n_line);
    for (size_t i = 0; i < out->n_line; i++) {
        const struct frame *frame = pool_frame(encoder->pool, frames[i]);
        Pprof__Line *line = arena_one(encoder->arena, Pprof__Line);
        out->line[i] = line;
        pprof__line__init(line);
        line->function_id = add_function(encoder, frame);
        line->line = frame->line;
    }
    vec_push(&encoder->locations, out);
    return index + 1;
}

static bool is_inlined(const struct pprof_encoder *encoder, frame_id frame) {
    return pool_frame(encoder->pool, frame)->flags & FRAME_INLINED;
}

/* Adds the location whose outermost frame is `frames[last]`. */
static uint64_t add_location_ending_at(struct pprof_encoder *encoder, const frame_id *frames, size_t last) {
    size_t first = last;
    while (first > 0 && is_inlined(encoder, frames[first - 1]))
        first--;
    return add_location(encoder, &frames[first], last - first + 1);
}

static struct pprof_frame_step make_step(struct pprof_encoder *encoder, const frame_id *frames, size_t i,
                                         uint32_t prefix) {
    struct pprof_frame_step step = {.prefix = prefix, .next_prefix = EMPTY_PREFIX};
    if (is_inlined(encoder, frames[i])) {
        step.next_prefix = EMPTY_PREFIX + 1 + pair_interner_add(encoder->prefixes, prefix, frames[i]);
    } else {
        uint32_t id = (uint32_t)add_location_ending_at(encoder, frames, i);
        step.length = (uint8_t)(protobuf_put_varint(step.encoded, id) - step.encoded);
    }
    return step;
}

/* `out` must have room for a varint of the greatest length for each frame. Returns where the ids end. */
static char *put_location_ids(struct pprof_encoder *encoder, struct stack stack, char *out) {
    uint32_t prefix = EMPTY_PREFIX;
    for (size_t i = 0; i < stack.depth; i++) {
        struct pprof_frame_step *step = &encoder->steps[stack.frames[i]];
        if (step->prefix != prefix)
            *step = make_step(encoder, stack.frames, i, prefix);
        memcpy(out, step->encoded, sizeof step->encoded);
        out += step->length;
        prefix = step->next_prefix;
    }
    if (prefix != EMPTY_PREFIX) /* a truncated stack can end in an inlined frame */
        out = protobuf_put_varint(out, add_location_ending_at(encoder, stack.frames, stack.depth - 1));
    return out;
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

/* Returns the encoded `label` fields of a Sample. */
static struct bytes encode_labels(struct pprof_encoder *encoder, labels_id id) {
    struct bytes *encoded = vec_at(&encoder->encoded_labels, id);
    if (encoded->data)
        return *encoded;
    struct labels labels = pool_labels(encoder->pool, id);
    Pprof__Sample sample = PPROF__SAMPLE__INIT;
    sample.label = arena_array(encoder->arena, Pprof__Label *, labels.count);
    for (; sample.n_label < labels.count; sample.n_label++)
        sample.label[sample.n_label] = add_label(encoder, &labels.items[sample.n_label]);
    uint8_t *packed = arena_array(encoder->arena, uint8_t, pprof__sample__get_packed_size(&sample));
    *encoded = (struct bytes){(const char *)packed, pprof__sample__pack(&sample, packed)};
    return *encoded;
}

/* Appends a packed repeated field to the current sample. An empty one is left out. */
static void add_packed_field(struct pprof_encoder *encoder, uint64_t number, const char *start, const char *end) {
    if (end > start)
        protobuf_add_bytes(&encoder->sample, number, (struct bytes){start, (size_t)(end - start)});
}

static void add_sample(struct pprof_encoder *encoder, const struct profile *profile, size_t index, struct buffer *out) {
    struct stack stack = pool_stack(encoder->pool, profile->samples.items[index].stack);
    char *start = buffer_reserve(&encoder->numbers, MAX(stack.depth, profile->types.count) * PROTOBUF_MAX_VARINT_BYTES);
    buffer_set_length(&encoder->sample, 0);

    char *end = put_location_ids(encoder, stack, start);
    add_packed_field(encoder, SAMPLE_LOCATION_ID, start, end);

    end = start;
    for (size_t type = 0; type < profile->types.count; type++)
        end = protobuf_put_varint(end, (uint64_t)profile_values(profile, index)[type]);
    add_packed_field(encoder, SAMPLE_VALUE, start, end);

    buffer_add(&encoder->sample, encode_labels(encoder, profile->samples.items[index].labels));
    protobuf_add_bytes(out, PPROF_SAMPLE, buffer_bytes(&encoder->sample));
}

static void add_sample_types(struct pprof_encoder *encoder, const struct profile *profile, Pprof__Profile *out) {
    out->sample_type = arena_array(encoder->arena, Pprof__ValueType *, profile->types.count);
    vec_each(type, &profile->types)
        out->sample_type[out->n_sample_type++] = add_value_type(encoder, *type);
}

static void add_attributes(struct pprof_encoder *encoder, const struct profile *profile, Pprof__Profile *out) {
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

static void append_message(struct buffer *out, const Pprof__Profile *message) {
    char *end = buffer_reserve(out, pprof__profile__get_packed_size(message));
    buffer_set_length(out, out->length + pprof__profile__pack(message, (uint8_t *)end));
}

void pprof_write(const struct profile *profile, struct buffer *out) {
    AUTO(arena) arena = arena_new();
    AUTO(interner) strings = interner_new();
    AUTO(interner) mapping_keys = interner_new();
    AUTO(interner) function_keys = interner_new();
    AUTO(interner) location_keys = interner_new();
    AUTO(pair_interner) prefixes = pair_interner_new();
    AUTO_FREE struct pprof_frame_step *steps = xcalloc(pool_frame_count(profile->pool), sizeof *steps);
    struct pprof_encoder encoder = {.pool = profile->pool,
                                    .arena = arena,
                                    .strings = strings,
                                    .mapping_keys = mapping_keys,
                                    .function_keys = function_keys,
                                    .location_keys = location_keys,
                                    .steps = steps,
                                    .prefixes = prefixes};
    add_text(&encoder, "");

    /* Fields are written in the order of their numbers, so the sample types come before the samples. */
    AUTO_BUFFER message = {0};
    Pprof__Profile head = PPROF__PROFILE__INIT;
    Pprof__Profile tail = PPROF__PROFILE__INIT;
    add_sample_types(&encoder, profile, &head);
    add_attributes(&encoder, profile, &tail);
    append_message(&message, &head);
    for (size_t i = 0; i < profile->samples.count; i++)
        add_sample(&encoder, profile, i, &message);
    attach_tables(&encoder, &tail);
    append_message(&message, &tail);
    gzip_deflate(buffer_bytes(&message), out);

    vec_free(&encoder.mappings);
    vec_free(&encoder.functions);
    vec_free(&encoder.locations);
    vec_free(&encoder.encoded_labels);
    buffer_free(&encoder.numbers);
    buffer_free(&encoder.sample);
}
