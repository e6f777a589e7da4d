/* The reader decodes straight into the model, because protobuf-c's unpacked message takes eight times the file's size.
 * Fields may come in any order, so it makes several passes over the message, each of which needs the ones before. */
#include "formats/pprof/pprof.h"
#include "formats/pprof/pprof_samples.h"
#include "io/encoding.h"
#include "io/gzip.h"
#include "model/wait_marker.h"

enum { GROWTH_GRACE_BYTES = 64 << 10, MAX_TYPES_FOR_TOTALS = 8 };

static void id_map_add(struct pprof_decoder *decoder, struct pprof_id_map *ids, uint64_t id) {
    size_t index = 0;
    if (id == 0) {
        pprof_decoder_fail(decoder, "a function, location or mapping has the reserved id 0");
    } else if (pprof_decoder_find(ids, id, &index)) {
        pprof_decoder_fail(decoder, "two functions, locations or mappings have the same id");
    } else if (!ids->others && id == ids->count + 1) {
        ids->in_order++;
    } else {
        if (!ids->others)
            ids->others = interner_new();
        interner_add(ids->others, KEY_OF(id));
    }
    ids->count++;
}

static struct value_type read_value_type(struct pprof_decoder *decoder, struct bytes message) {
    struct pprof_scalars fields = pprof_decoder_scalars(decoder, message);
    return (struct value_type){pprof_decoder_string(decoder, fields.values[VALUE_TYPE_TYPE]),
                               pprof_decoder_string(decoder, fields.values[VALUE_TYPE_UNIT])};
}

static void read_mapping(struct pprof_decoder *decoder, struct bytes message) {
    struct pprof_scalars fields = pprof_decoder_scalars(decoder, message);
    struct mapping mapping = {
        .start = fields.values[MAPPING_START],
        .limit = fields.values[MAPPING_LIMIT],
        .offset = fields.values[MAPPING_OFFSET],
        .file = pprof_decoder_string(decoder, fields.values[MAPPING_FILE]),
        .build_id = pprof_decoder_string(decoder, fields.values[MAPPING_BUILD_ID]),
    };
    id_map_add(decoder, &decoder->mapping_ids, fields.values[MAPPING_ID]);
    vec_push(&decoder->mappings, pool_add_mapping(decoder->pool, mapping));
}

static void read_function(struct pprof_decoder *decoder, struct bytes message) {
    struct pprof_scalars fields = pprof_decoder_scalars(decoder, message);
    struct bytes name = pprof_decoder_text(decoder, fields.values[FUNCTION_NAME]);
    id_map_add(decoder, &decoder->function_ids, fields.values[FUNCTION_ID]);
    if (!name.length)
        name = pprof_decoder_text(decoder, fields.values[FUNCTION_SYSTEM_NAME]);
    struct frame frame = {
        .function = pool_add_function(decoder->pool, name),
        .file = pprof_decoder_string(decoder, fields.values[FUNCTION_FILE]),
        .start_line = (uint32_t)fields.values[FUNCTION_START_LINE],
    };
    vec_push(&decoder->functions, frame);
}

static void add_unnamed_frame(struct pprof_decoder *decoder, struct frame location) {
    struct pool *pool = decoder->pool;
    const char *file = pool_string(pool, pool_mapping(pool, location.mapping)->file);
    frame_id id = 0;
    if (pprof_decoder_spend(decoder, strlen(file)))
        id = pool_add_unnamed_frame(pool, location.address, location.mapping);
    vec_push(&decoder->frames, decoder->totals_only ? pool_frame(pool, id)->function : id);
}

static void add_line(struct pprof_decoder *decoder, struct bytes message, struct frame location) {
    struct pprof_scalars fields = pprof_decoder_scalars(decoder, message);
    size_t index = 0;
    if (!pprof_decoder_find(&decoder->function_ids, fields.values[LINE_FUNCTION_ID], &index) ||
        index >= decoder->functions.count) {
        pprof_decoder_fail(decoder, "it refers to a function that it does not hold");
        return;
    }
    struct frame frame = decoder->functions.items[index];
    frame.address = location.address;
    frame.mapping = location.mapping;
    frame.flags = location.flags;
    frame.line = (uint32_t)fields.values[LINE_NUMBER];
    if (frame.function)
        vec_push(&decoder->frames, decoder->totals_only ? frame.function : pool_add_frame(decoder->pool, frame));
    else
        add_unnamed_frame(decoder, location);
}

static void read_location(struct pprof_decoder *decoder, struct bytes message) {
    struct pprof_scalars fields = pprof_decoder_scalars(decoder, message);
    struct frame location = {.address = fields.values[LOCATION_ADDRESS], .flags = FRAME_INLINED};
    size_t index = 0;
    if (pprof_decoder_find(&decoder->mapping_ids, fields.values[LOCATION_MAPPING_ID], &index) &&
        index < decoder->mappings.count)
        location.mapping = decoder->mappings.items[index];

    size_t start = decoder->frames.count;
    struct bytes line = {0}; /* held back, because all lines but the last are inlined */
    struct cursor in = cursor_over(message);
    for (struct protobuf_field field; protobuf_next(&in, &field);) {
        if (field.number != LOCATION_LINE)
            continue;
        if (line.data)
            add_line(decoder, line, location);
        line = field.body;
    }
    location.flags = 0;
    if (line.data)
        add_line(decoder, line, location);
    else
        add_unnamed_frame(decoder, location);
    id_map_add(decoder, &decoder->location_ids, fields.values[LOCATION_ID]);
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
    case PPROF_STRING:
        vec_push(&decoder->strings, field->body);
        if (bytes_is(field->body, LABEL_WAIT_KIND))
            decoder->totals_only = false; /* wait_marker_restore needs the stacks */
        break;
    case PPROF_SAMPLE_TYPE:
        vec_push(&profile->types, read_value_type(decoder, field->body));
        if (profile->types.count > MAX_SAMPLE_TYPES)
            pprof_decoder_fail(decoder, "it has more sample types than the limit");
        break;
    case PPROF_MAPPING:
        read_mapping(decoder, field->body);
        break;
    case PPROF_LOCATION:
        read_location(decoder, field->body);
        break;
    case PPROF_FUNCTION:
        read_function(decoder, field->body);
        break;
    case PPROF_DROP_FRAMES:
        profile->drop_frames = pprof_decoder_string(decoder, field->value);
        break;
    case PPROF_KEEP_FRAMES:
        profile->keep_frames = pprof_decoder_string(decoder, field->value);
        break;
    case PPROF_TIME:
        if (profile->time)
            pprof_decoder_fail(decoder, "it is several profiles in a row; give them as separate files");
        profile->time = MAX((int64_t)field->value, 0);
        break;
    case PPROF_DURATION:
        profile->duration = MAX((int64_t)field->value, 0);
        break;
    case PPROF_PERIOD_TYPE:
        profile->period_type = read_value_type(decoder, field->body);
        break;
    case PPROF_PERIOD:
        profile->period = (int64_t)field->value;
        break;
    case PPROF_COMMENT:
        read_comments(decoder, field);
        break;
    case PPROF_DEFAULT_TYPE:
        decoder->default_type = field->value;
        break;
    default:
        break;
    }
}

enum pprof_pass { PASS_STRINGS, PASS_TABLES, PASS_LOCATIONS, PASS_SAMPLES };

static enum pprof_pass pass_of_field(uint64_t field) {
    switch (field) {
    case PPROF_STRING:
    case PPROF_TIME: /* a second one shows concatenated profiles, before their ids collide */
        return PASS_STRINGS;
    case PPROF_LOCATION:
        return PASS_LOCATIONS;
    case PPROF_SAMPLE:
        return PASS_SAMPLES;
    default:
        return PASS_TABLES;
    }
}

/* Totals are not enough if frames are still to be pruned, or for a contention profile, because it takes the stacks to
 * tell a mutex profile from a block profile. */
static bool needs_stacks(const struct profile *profile) {
    if (profile->drop_frames || profile->types.count > MAX_TYPES_FOR_TOTALS)
        return true;
    for (size_t type = 0; type < profile->types.count; type++)
        if (profile_kind_of_type(profile_type_name(profile, type)) == PROFILE_BLOCK)
            return true;
    return profile_kind_of_type(pool_string(profile->pool, profile->period_type.type)) == PROFILE_BLOCK;
}

static void run_pass(struct pprof_decoder *decoder, struct bytes message, enum pprof_pass pass) {
    struct cursor in = cursor_over(message);
    for (struct protobuf_field field; !decoder->err && protobuf_next(&in, &field);) {
        if (pass_of_field(field.number) == pass)
            read_field(decoder, &field);
        else if (pass == PASS_STRINGS && field.number == PPROF_SAMPLE)
            decoder->sample_count++;
        pprof_decoder_check_memory(decoder);
    }
    if (in.overrun)
        pprof_decoder_fail(decoder, "it ends inside a record");
}

static void set_default_type(struct pprof_decoder *decoder) {
    struct profile *profile = decoder->profile;
    string_id preferred = pprof_decoder_string(decoder, decoder->default_type);
    profile->default_type = profile->types.count - 1;
    for (size_t i = profile->types.count; preferred && i-- > 0;)
        if (profile->types.items[i].type == preferred)
            profile->default_type = i;
}

/* Only a default type that names a kind is trusted. A contention profile's kind depends on its samples. */
static bool can_skip_samples(const struct profile *profile, profile_kinds skipped_kinds) {
    if (profile->types.count == 0)
        return false;
    enum profile_kind kind = profile_kind_of_type(profile_type_name(profile, profile->default_type));
    return kind != PROFILE_OTHER && kind != PROFILE_BLOCK && (skipped_kinds & PROFILE_KIND_BIT(kind));
}

static void decode(struct pprof_decoder *decoder, struct stream *source, struct bytes message,
                   profile_kinds skipped_kinds) {
    struct profile *profile = decoder->profile;
    run_pass(decoder, message, PASS_STRINGS);
    run_pass(decoder, message, PASS_TABLES);
    set_default_type(decoder);
    if (can_skip_samples(profile, skipped_kinds))
        return;
    if (needs_stacks(profile))
        decoder->totals_only = false;
    run_pass(decoder, message, PASS_LOCATIONS);
    if (profile->types.count == 0)
        pprof_decoder_fail(decoder, "it has no sample types");
    pprof_samples_read(decoder, source, message);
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

/* `sink` gives the pool, and says what may be left out. */
static struct error *read_profile(struct stream *in, const struct sink *sink, struct profile **profile) {
    AUTO(stream) inflated = gzip_has_magic(stream_peek(in, 3)) ? gzip_inflate(in) : NULL;
    if (inflated)
        in = inflated;
    struct bytes message;
    struct error *err = stream_read_all_within(LIMIT_PROFILE_SIZE, in, &message);
    if (err)
        return err;
    AUTO(profile) decoded = profile_new(sink->pool);
    struct pprof_decoder decoder = {.profile = decoded,
                                    .pool = sink->pool,
                                    .totals_only = sink->totals_only,
                                    .max_depth = limit_value(LIMIT_STACK_DEPTH),
                                    .budget =
                                        limit_value(LIMIT_PROFILE_GROWTH) * (message.length + GROWTH_GRACE_BYTES)};
    decode(&decoder, in, message, sink->skipped_kinds);
    decoder_free(&decoder);
    AUTO(error) decode_err = decoder.err;
    if (decode_err)
        return error_new("the profile can't be used, because %s", error_message(decode_err));
    profile_classify(decoded);
    *profile = TAKE(decoded);
    return NULL;
}

struct error *pprof_read(struct stream *in, struct pool *pool, struct profile **profile) {
    return read_profile(in, &(struct sink){.pool = pool}, profile);
}

/* Whether a field could belong to a Profile. A nested message is judged by the number of its first field. */
static bool is_plausible(const struct protobuf_field *field) {
    if (field->number == 0 || field->number > PPROF_DOC_URL)
        return false;
    if (field->number == PPROF_COMMENT) /* packed or not */
        return true;
    if (field->number == PPROF_STRING)
        return field->type == PROTOBUF_BYTES;
    bool holds_message = field->number < PPROF_STRING || field->number == PPROF_PERIOD_TYPE;
    if (!holds_message)
        return field->type != PROTOBUF_BYTES;
    struct cursor in = cursor_over(field->body);
    struct protobuf_field first = {.number = 1};
    protobuf_next(&in, &first);
    return field->type == PROTOBUF_BYTES && !in.overrun && first.number >= 1 && first.number <= 10;
}

/* The format has no magic number, so it is known by several plausible fields in a row. */
static int pprof_bid(struct bytes head) {
    enum { MIN_FIELDS = 3, MAX_FIELDS = 16 };
    if (encoding_is_text(head)) /* a profile has small numbers, which read as control characters */
        return BID_NO;
    struct cursor in = cursor_over(head);
    size_t fields = 0;
    size_t messages = 0;
    for (struct protobuf_field field; fields < MAX_FIELDS && protobuf_next(&in, &field); fields++) {
        if (field.number > PPROF_DOC_URL && messages) /* from a later version, or a producer's own */
            continue;
        if (!is_plausible(&field))
            return BID_NO;
        if (field.type == PROTOBUF_BYTES)
            messages++;
    }
    /* One deep sample can fill the whole head. */
    bool fills_head = in.overrun && head.length == FORMAT_HEAD_BYTES;
    if ((fields < MIN_FIELDS && !fills_head) || messages == 0)
        return BID_NO;
    return in.overrun ? BID_WEAK : BID_CERTAIN;
}

static struct error *pprof_read_into(struct stream *in, struct sink *sink) {
    struct profile *profile = NULL;
    struct error *err = read_profile(in, sink, &profile);
    if (profile)
        sink_add_profile(sink, profile);
    return err;
}

const struct format pprof_format = {.name = "pprof", .bid = pprof_bid, .read = pprof_read_into};
