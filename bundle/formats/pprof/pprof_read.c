/* Decodes straight into the model, because protobuf-c's unpacked message takes eight times the file's size.
 * Fields may come in any order, so the message is walked once for each layer: strings, then what refers to them. */
#include "base/gzip.h"
#include "base/interner.h"
#include "base/limit.h"
#include "base/limits.h"
#include "base/memory.h"
#include "formats/pprof/pprof.h"
#include "formats/protobuf.h"

enum field {
    SAMPLE_TYPE = 1,
    SAMPLE,
    MAPPING,
    LOCATION,
    FUNCTION,
    STRING,
    DROP_FRAMES,
    KEEP_FRAMES,
    TIME,
    DURATION,
    PERIOD_TYPE,
    PERIOD,
    COMMENT,
    DEFAULT_TYPE,
    DOC_URL,
};

enum { GROWTH_GRACE_BYTES = 64 << 10, WORK_BETWEEN_CHECKS = 64 << 10 };

/* A file's own ids, to positions in our tables. Nearly every producer counts from 1, which needs no hashing. */
struct numbering {
    size_t count, in_order;
    struct interner *others;
};

struct run {
    uint32_t start, count;
};

enum { SHORT_RUN = 4, STACK_ROOM = 256 };

typedef VEC(uint64_t) number_list;

struct decoder {
    struct profile *profile;
    struct pool *pool;
    struct error *fault; /* the first thing found wrong */
    uint64_t default_type, deepest;
    uint64_t budget; /* of frames and bytes of text that its references may still stand for */
    uint64_t work;   /* fields, frames and bytes of text since memory was last checked */

    VEC(struct bytes) strings;
    VEC(string_id) string_ids; /* of those that have been put in the pool */
    struct numbering mapping_ids, function_ids, location_ids;
    VEC(mapping_id) mappings;
    VEC(struct frame) functions;
    VEC(struct run) locations; /* into `frames` */
    VEC(frame_id) frames;

    number_list numbers, values; /* these four are scratch for one sample */
    VEC(frame_id) stack;
    VEC(struct label) labels;
};

static void fail(struct decoder *decoder, const char *fault) {
    if (!decoder->fault)
        decoder->fault = error_new("%s", fault);
}

static void refuse(struct decoder *decoder, enum limit limit, const char *fault) {
    if (!decoder->fault)
        decoder->fault = limit_error(limit, "%s", fault);
}

static void check_whole(struct decoder *decoder, const struct cursor *in) {
    if (in->overrun)
        fail(decoder, "a record in it is damaged");
}

static bool spend(struct decoder *decoder, uint64_t amount) {
    if (amount > decoder->budget)
        refuse(decoder, LIMIT_ON_PROFILE_GROWTH,
               "it repeats long names or stacks far more often than any profiler does");
    decoder->budget -= MIN(amount, decoder->budget);
    decoder->work += amount;
    return !decoder->fault;
}

static bool numbering_find(const struct numbering *ids, uint64_t id, size_t *position) {
    *position = (size_t)(id - 1);
    if (id - 1 < ids->in_order)
        return true;
    uint32_t other = ids->others ? interner_find(ids->others, KEY_OF(id)) : INTERNER_ABSENT;
    *position = ids->in_order + other;
    return other != INTERNER_ABSENT;
}

static void numbering_add(struct decoder *decoder, struct numbering *ids, uint64_t id) {
    size_t position = 0;
    if (id == 0)
        fail(decoder, "a function, location or mapping has the reserved id 0");
    else if (numbering_find(ids, id, &position))
        fail(decoder, "two functions, locations or mappings have the same id");
    else if (!ids->others && id == ids->count + 1)
        ids->in_order++;
    else
        interner_add(ids->others = ids->others ? ids->others : interner_new(), KEY_OF(id));
    ids->count++;
}

static struct bytes text_at(struct decoder *decoder, uint64_t index) {
    if (index < decoder->strings.count && spend(decoder, decoder->strings.items[index].length))
        return decoder->strings.items[index];
    if (index > 0)
        fail(decoder, "it refers to a name that it does not hold, so its end is probably missing");
    return bytes_of("");
}

static string_id string_at(struct decoder *decoder, uint64_t index) {
    string_id *id = vec_at(&decoder->string_ids, MIN(index, decoder->strings.count));
    if (index && !*id)
        *id = pool_add_string(decoder->pool, text_at(decoder, index));
    return *id;
}

/* A small message's numbers, by field number. */
struct scalars {
    uint64_t at[8];
};

static struct scalars read_scalars(struct decoder *decoder, struct bytes message) {
    struct scalars scalars = {{0}};
    struct cursor in = cursor_over(message);
    for (struct protobuf_field field; protobuf_next(&in, &field);)
        if (field.number < COUNT_OF(scalars.at))
            scalars.at[field.number] = field.value;
    check_whole(decoder, &in);
    return scalars;
}

static void read_repeated(struct decoder *decoder, const struct protobuf_field *field, number_list *numbers) {
    if (field->type != PROTOBUF_BYTES)
        vec_push(numbers, field->value);
    struct cursor in = cursor_over(field->body);
    size_t most = MAX(limit_value(LIMIT_ON_STACK_DEPTH), LIMIT_SAMPLE_TYPES);
    while (cursor_left(&in) && numbers->count <= most)
        vec_push(numbers, cursor_varint(&in));
    check_whole(decoder, &in);
}

static struct value_type read_value_type(struct decoder *decoder, struct bytes message) {
    struct scalars fields = read_scalars(decoder, message);
    return (struct value_type){string_at(decoder, fields.at[1]), string_at(decoder, fields.at[2])};
}

static void read_mapping(struct decoder *decoder, struct bytes message) {
    struct scalars fields = read_scalars(decoder, message);
    struct mapping mapping = {fields.at[2], fields.at[3], fields.at[4], string_at(decoder, fields.at[5]),
                              string_at(decoder, fields.at[6])};
    numbering_add(decoder, &decoder->mapping_ids, fields.at[1]);
    vec_push(&decoder->mappings, pool_add_mapping(decoder->pool, mapping));
}

static void read_function(struct decoder *decoder, struct bytes message) {
    struct scalars fields = read_scalars(decoder, message);
    struct bytes name = text_at(decoder, fields.at[2]);
    numbering_add(decoder, &decoder->function_ids, fields.at[1]);
    vec_push(&decoder->functions,
             (struct frame){
                 .function = pool_add_function(decoder->pool, name.length ? name : text_at(decoder, fields.at[3])),
                 .file = string_at(decoder, fields.at[4]),
                 .start_line = (uint32_t)fields.at[5],
             });
}

static frame_id unnamed_frame(struct decoder *decoder, struct frame place) {
    const char *file = pool_string(decoder->pool, pool_mapping(decoder->pool, place.mapping)->file);
    return !decoder->fault && spend(decoder, strlen(file))
               ? pool_add_unnamed_frame(decoder->pool, place.address, place.mapping)
               : 0;
}

static void add_line(struct decoder *decoder, struct bytes message, struct frame place) {
    struct scalars fields = read_scalars(decoder, message);
    size_t position = 0;
    if (!numbering_find(&decoder->function_ids, fields.at[1], &position) || position >= decoder->functions.count) {
        fail(decoder, "it refers to a function that it does not hold");
        return;
    }
    struct frame frame = decoder->functions.items[position];
    frame.address = place.address;
    frame.mapping = place.mapping;
    frame.flags = place.flags;
    frame.line = (uint32_t)fields.at[2];
    vec_push(&decoder->frames, frame.function ? pool_add_frame(decoder->pool, frame) : unnamed_frame(decoder, place));
}

static void read_location(struct decoder *decoder, struct bytes message) {
    struct scalars fields = read_scalars(decoder, message);
    struct frame place = {.address = fields.at[3], .flags = FRAME_INLINED};
    size_t position = 0;
    if (numbering_find(&decoder->mapping_ids, fields.at[2], &position) && position < decoder->mappings.count)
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
        vec_push(&decoder->frames, unnamed_frame(decoder, place));
    numbering_add(decoder, &decoder->location_ids, fields.at[1]);
    vec_push(&decoder->locations, (struct run){(uint32_t)start, (uint32_t)(decoder->frames.count - start)});
}

static void read_label(struct decoder *decoder, struct bytes message) {
    struct scalars fields = read_scalars(decoder, message);
    vec_push(&decoder->labels, (struct label){.key = string_at(decoder, fields.at[1]),
                                              .text = string_at(decoder, fields.at[2]),
                                              .number = (int64_t)fields.at[3],
                                              .unit = string_at(decoder, fields.at[4])});
}

/* Each of these returns the stack's new depth. */
static size_t add_location(struct decoder *decoder, uint64_t id, size_t depth) {
    size_t position = 0;
    if (!numbering_find(&decoder->location_ids, id, &position) || position >= decoder->locations.count) {
        fail(decoder, "a sample refers to a location that it does not hold");
        return depth;
    }
    struct run run = decoder->locations.items[position];
    if (depth + run.count > decoder->deepest) {
        refuse(decoder, LIMIT_ON_STACK_DEPTH, "a stack in it is too deep");
        return depth;
    }
    vec_extend(&decoder->stack, depth + run.count + STACK_ROOM);
    memcpy(decoder->stack.items + depth, decoder->frames.items + run.start, run.count * sizeof(frame_id));
    return depth + run.count;
}

/* This runs for every frame of every sample, and stops at whatever is unusual. Few locations have more than SHORT_RUN
 * frames, so that many are copied whatever the count, which spares a branch that can't be foreseen. */
static size_t add_usual_locations(const struct decoder *decoder, struct cursor *from, size_t depth) {
    const struct run *runs = decoder->locations.items;
    const frame_id *frames = decoder->frames.items;
    frame_id *stack = decoder->stack.items;
    size_t in_order = MIN(decoder->location_ids.in_order, decoder->locations.count);
    size_t room = MIN(decoder->stack.count, decoder->deepest);
    struct cursor taken = *from;
    for (struct cursor in = taken; cursor_left(&in) && depth + SHORT_RUN <= room; taken.at = in.at) {
        uint64_t position = cursor_short_varint(&in) - 1;
        if (position >= in_order || runs[position].count > SHORT_RUN)
            break;
        memcpy(stack + depth, frames + runs[position].start, SHORT_RUN * sizeof *stack);
        depth += runs[position].count;
    }
    *from = taken;
    return depth;
}

static size_t add_locations(struct decoder *decoder, const struct protobuf_field *field, size_t depth) {
    if (field->type != PROTOBUF_BYTES)
        return add_location(decoder, field->value, depth);
    struct cursor in = cursor_over(field->body);
    for (depth = add_usual_locations(decoder, &in, depth); cursor_left(&in) && !decoder->fault;) {
        uint64_t id = cursor_varint(&in);
        check_whole(decoder, &in);
        depth = add_usual_locations(decoder, &in, add_location(decoder, id, depth));
    }
    return depth;
}

static void read_sample(struct decoder *decoder, struct bytes message) {
    decoder->values.count = decoder->labels.count = 0;
    size_t depth = 0;
    struct cursor in = cursor_over(message);
    for (struct protobuf_field field; protobuf_next(&in, &field);) {
        if (field.number == 1)
            depth = add_locations(decoder, &field, depth);
        else if (field.number == 2)
            read_repeated(decoder, &field, &decoder->values);
        else if (field.number == 3)
            read_label(decoder, field.body);
    }
    check_whole(decoder, &in);
    if (decoder->values.count != decoder->profile->types.count)
        fail(decoder, "a sample's values don't match the sample types");
    if (!spend(decoder, depth))
        return;
    labels_id labels =
        decoder->labels.count ? pool_add_labels(decoder->pool, decoder->labels.items, decoder->labels.count) : 0;
    profile_add_sample(decoder->profile, pool_add_stack(decoder->pool, decoder->stack.items, depth), labels,
                       (const int64_t *)decoder->values.items);
}

static void read_comments(struct decoder *decoder, const struct protobuf_field *field) {
    decoder->numbers.count = 0;
    read_repeated(decoder, field, &decoder->numbers);
    vec_each(index, &decoder->numbers)
        vec_push(&decoder->profile->comments, string_at(decoder, *index));
}

static void read_field(struct decoder *decoder, const struct protobuf_field *field) {
    struct profile *profile = decoder->profile;
    switch (field->number) {
    case STRING:
        vec_push(&decoder->strings, field->body);
        break;
    case SAMPLE_TYPE:
        vec_push(&profile->types, read_value_type(decoder, field->body));
        if (profile->types.count > LIMIT_SAMPLE_TYPES)
            fail(decoder, "it has more sample types than the limit");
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
        profile->drop_frames = string_at(decoder, field->value);
        break;
    case KEEP_FRAMES:
        profile->keep_frames = string_at(decoder, field->value);
        break;
    case TIME:
        if (profile->time)
            fail(decoder, "it is several profiles in a row; give them as separate files");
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

static int layer_of(uint64_t field) {
    return field == STRING || field == TIME ? 0 : field == LOCATION ? 2 : field == SAMPLE ? 3 : 1;
}

static void watch_memory(struct decoder *decoder) {
    if (++decoder->work < WORK_BETWEEN_CHECKS || decoder->fault)
        return;
    decoder->work = 0;
    decoder->fault = memory_check(0);
}

/* This is the last walk, so the file's memory is given up where that of the stacks grows as fast. Only its strings are
 * needed again. */
static void read_samples(struct decoder *decoder, struct stream *source, struct bytes message) {
    enum { WORTH_RELEASING = 256 << 10 };
    vec_extend(&decoder->frames, decoder->frames.count + SHORT_RUN);
    struct cursor in = cursor_over(message);
    const uint8_t *spent = in.at;
    size_t known = pool_stack_count(decoder->pool);
    for (struct protobuf_field field; !decoder->fault && protobuf_next(&in, &field); watch_memory(decoder)) {
        if (field.number == SAMPLE)
            read_sample(decoder, field.body);
        if (field.number != STRING && in.at - spent < WORTH_RELEASING)
            continue;
        if (field.number != STRING && pool_stack_count(decoder->pool) - known > decoder->profile->samples.count / 2)
            stream_release(source, (struct bytes){(const char *)spent, (size_t)(in.at - spent)});
        spent = in.at;
    }
}

static void decode(struct decoder *decoder, struct stream *source, struct bytes message) {
    for (int layer = 0; layer < layer_of(SAMPLE); layer++) {
        struct cursor in = cursor_over(message);
        for (struct protobuf_field field; !decoder->fault && protobuf_next(&in, &field); watch_memory(decoder))
            if (layer_of(field.number) == layer)
                read_field(decoder, &field);
        if (in.overrun)
            fail(decoder, "it ends inside a record");
    }
    read_samples(decoder, source, message);
    struct profile *profile = decoder->profile;
    if (profile->types.count == 0)
        fail(decoder, "it has no sample types");
    string_id preferred = string_at(decoder, decoder->default_type);
    profile->default_type = profile->types.count - 1;
    for (size_t i = profile->types.count; preferred && i-- > 0;)
        if (profile->types.items[i].type == preferred)
            profile->default_type = i;
}

static void decoder_free(struct decoder *decoder) {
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

struct error *pprof_read(struct stream *in, struct pool *pool, struct profile **profile) {
    AUTO(stream) inflated = gzip_starts(stream_peek(in, 3)) ? gzip_inflate(in) : NULL;
    struct bytes message;
    struct error *err = limit_read_rest(LIMIT_ON_PROFILE_SIZE, inflated ? inflated : in, &message);
    if (err)
        return err;
    AUTO(profile) decoded = profile_new(pool);
    struct decoder decoder = {.profile = decoded,
                              .pool = pool,
                              .deepest = limit_value(LIMIT_ON_STACK_DEPTH),
                              .budget = limit_value(LIMIT_ON_PROFILE_GROWTH) * (message.length + GROWTH_GRACE_BYTES)};
    decode(&decoder, inflated ? inflated : in, message);
    decoder_free(&decoder);
    AUTO(error) fault = decoder.fault;
    if (fault)
        return error_new("the profile can't be used, because %s", error_message(fault));
    profile_classify(decoded);
    *profile = TAKE(decoded);
    return NULL;
}

/* Whether a field could belong to a Profile, judging a message by its first field, which is a small number's. */
static bool is_plausible(const struct protobuf_field *field) {
    if (field->number == 0 || field->number > DOC_URL)
        return false;
    bool holds_message = field->number < STRING || field->number == PERIOD_TYPE;
    if (!holds_message)
        return field->number == COMMENT || (field->type == PROTOBUF_BYTES) == (field->number == STRING);
    struct cursor in = cursor_over(field->body);
    struct protobuf_field first = {.number = 1};
    protobuf_next(&in, &first);
    return field->type == PROTOBUF_BYTES && !in.overrun && first.number >= 1 && first.number <= 10;
}

/* The format has no magic number, so it is known by several plausible fields in a row. */
static int pprof_bid(struct bytes head) {
    enum { ENOUGH = 3, PLENTY = 16 };
    struct cursor in = cursor_over(head);
    size_t fields = 0;
    size_t messages = 0;
    for (struct protobuf_field field; fields < PLENTY && protobuf_next(&in, &field); fields++) {
        if (field.number > DOC_URL && messages) /* a later version's, or a producer's own */
            continue;
        if (!is_plausible(&field))
            return BID_NO;
        messages += field.type == PROTOBUF_BYTES;
    }
    /* One deep sample can fill all that is shown. */
    bool filled = in.overrun && head.length == FORMAT_HEAD_BYTES;
    if ((fields < ENOUGH && !filled) || messages == 0)
        return BID_NO;
    return in.overrun ? BID_WEAK : BID_CERTAIN;
}

static struct error *pprof_read_into(struct stream *in, struct sink *sink) {
    struct profile *profile = NULL;
    struct error *err = pprof_read(in, sink->pool, &profile);
    if (profile)
        sink_add_profile(sink, profile);
    return err;
}

const struct format pprof_format = {.name = "pprof", .bid = pprof_bid, .read = pprof_read_into};
