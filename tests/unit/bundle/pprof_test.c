#include "formats/pprof/pprof.h"

#include "io/gzip.h"
#include "profile.pb-c.h"
#include "support/reading.h"

enum { TYPES = 3, STRINGS = 20, MAPPINGS = 3, FUNCTIONS = 12, LOCATIONS = 30, SAMPLES = 40 };

struct maker {
    struct arena *arena;
    uint64_t seed;
    uint64_t id_step; /* 1 gives the dense ids that most producers write */
};

static uint64_t below(struct maker *maker, uint64_t limit) {
    return test_random(&maker->seed) % limit;
}

static int64_t any_string(struct maker *maker) {
    return 1 + (int64_t)below(maker, STRINGS - 1);
}

static uint64_t any_id(struct maker *maker, size_t count) {
    return (1 + below(maker, count)) * maker->id_step;
}

/* Gives `parent` that many of a repeated message, each filled in by the statement that follows, as `item`. */
#define FILL(parent, field, type, init, count) \
    (parent)->n_##field = (count); \
    (parent)->field = arena_array(maker->arena, type *, (parent)->n_##field); \
    for (size_t i = 0; i < (parent)->n_##field; i++) \
        for (type *item = (parent)->field[i] = arena_one(maker->arena, type); item && (init(item), true); item = NULL)

static void make_location(struct maker *maker, Pprof__Location *location) {
    location->mapping_id = any_id(maker, MAPPINGS);
    location->address = test_random(&maker->seed);
    FILL(location, line, Pprof__Line, pprof__line__init, below(maker, 4)) {
        item->function_id = any_id(maker, FUNCTIONS);
        item->line = (int64_t)below(maker, 1000);
    }
}

static void make_sample(struct maker *maker, Pprof__Sample *sample) {
    sample->value = arena_array(maker->arena, int64_t, TYPES);
    while (sample->n_value < TYPES)
        sample->value[sample->n_value++] = (int64_t)test_random(&maker->seed) >> below(maker, 64);
    sample->location_id = arena_array(maker->arena, uint64_t, 8);
    for (size_t depth = below(maker, 8); sample->n_location_id < depth;)
        sample->location_id[sample->n_location_id++] = any_id(maker, LOCATIONS);
    FILL(sample, label, Pprof__Label, pprof__label__init, below(maker, 3)) {
        item->key = (int64_t)i + 1;
        *(i ? &item->num : &item->str) = any_string(maker);
    }
}

static struct bytes make_message(struct maker *maker) {
    Pprof__Profile message = PPROF__PROFILE__INIT;
    message.string_table = arena_array(maker->arena, ProtobufCBinaryData, STRINGS);
    for (size_t i = 0; i < STRINGS; i++) {
        char *text = i ? arena_printf(maker->arena, "name%zu", i) : arena_copy(maker->arena, bytes_of(""));
        message.string_table[message.n_string_table++] = (ProtobufCBinaryData){strlen(text), (uint8_t *)text};
    }
    FILL(&message, sample_type, Pprof__ValueType, pprof__value_type__init, TYPES)
    item->type = item->unit = (int64_t)i + 1;
    FILL(&message, mapping, Pprof__Mapping, pprof__mapping__init, MAPPINGS) {
        item->id = (i + 1) * maker->id_step;
        item->memory_start = test_random(&maker->seed);
        item->filename = any_string(maker);
        item->build_id = any_string(maker);
    }
    FILL(&message, function, Pprof__Function, pprof__function__init, FUNCTIONS) {
        item->id = (i + 1) * maker->id_step;
        item->name = any_string(maker);
        item->filename = any_string(maker);
    }
    FILL(&message, location, Pprof__Location, pprof__location__init, LOCATIONS) {
        item->id = (i + 1) * maker->id_step;
        make_location(maker, item);
    }
    FILL(&message, sample, Pprof__Sample, pprof__sample__init, SAMPLES)
    make_sample(maker, item);
    message.default_sample_type = 1 + (int64_t)below(maker, TYPES);
    message.drop_frames = any_string(maker);
    message.keep_frames = any_string(maker);
    message.time_nanos = (int64_t)below(maker, INT64_MAX);
    message.duration_nanos = (int64_t)below(maker, INT64_MAX);
    message.period = (int64_t)below(maker, 1000);
    uint8_t *packed = arena_array(maker->arena, uint8_t, pprof__profile__get_packed_size(&message));
    return (struct bytes){(const char *)packed, pprof__profile__pack(&message, packed)};
}

static struct error *read_bytes(struct bytes content, struct pool *pool, struct profile **profile) {
    AUTO(stream) in = stream_from_bytes(content);
    return pprof_read(in, pool, profile);
}

struct comparison {
    const Pprof__Profile *theirs;
    const struct profile *ours;
    uint64_t id_step;
};

static void assert_text(const struct comparison *both, const char *ours, int64_t index) {
    ProtobufCBinaryData theirs = both->theirs->string_table[index];
    assert_true(bytes_is((struct bytes){(const char *)theirs.data, theirs.len}, ours));
}

static void assert_same_location(const struct comparison *both, uint64_t id, size_t sample, size_t *depth) {
    const struct pool *pool = both->ours->pool;
    const Pprof__Location *location = both->theirs->location[id / both->id_step - 1];
    const Pprof__Mapping *mapping = both->theirs->mapping[location->mapping_id / both->id_step - 1];
    for (size_t i = 0; i < MAX(location->n_line, 1); i++) {
        const struct frame *frame = reading_frame(both->ours, sample, (*depth)++);
        assert_int_equal(frame->address, location->address);
        assert_int_equal(pool_mapping(pool, frame->mapping)->start, mapping->memory_start);
        assert_text(both, pool_string(pool, pool_mapping(pool, frame->mapping)->build_id), mapping->build_id);
        if (!location->n_line) {
            assert_int_equal(frame->flags, FRAME_UNNAMED);
            continue;
        }
        assert_int_equal(frame->flags, i + 1 < location->n_line ? FRAME_INLINED : 0);
        const Pprof__Function *function = both->theirs->function[location->line[i]->function_id / both->id_step - 1];
        assert_text(both, pool_function(pool, frame->function), function->name);
        assert_text(both, pool_string(pool, frame->file), function->filename);
        assert_int_equal(frame->line, location->line[i]->line);
    }
}

static void assert_same_sample(const struct comparison *both, size_t index) {
    const struct pool *pool = both->ours->pool;
    const Pprof__Sample *sample = both->theirs->sample[index];
    assert_memory_equal(profile_values(both->ours, index), sample->value, TYPES * sizeof(int64_t));
    size_t depth = 0;
    for (size_t i = 0; i < sample->n_location_id; i++)
        assert_same_location(both, sample->location_id[i], index, &depth);
    assert_int_equal(pool_stack(pool, both->ours->samples.items[index].stack).depth, depth);
    struct labels labels = pool_labels(pool, both->ours->samples.items[index].labels);
    assert_int_equal(labels.count, sample->n_label);
    for (size_t i = 0; i < labels.count; i++) {
        assert_text(both, pool_string(pool, labels.items[i].key), sample->label[i]->key);
        assert_text(both, pool_string(pool, labels.items[i].text), sample->label[i]->str);
        assert_int_equal(labels.items[i].number, sample->label[i]->num);
    }
}

static void the_reader_sees_what_protobuf_c_unpacks(void **state) {
    for (uint64_t seed = 1; seed <= 40; seed++) {
        AUTO(pool) pool = pool_new();
        struct maker maker = {pool_arena(pool), seed, seed % 2 ? 1 : seed << 40};
        struct bytes packed = make_message(&maker);
        AUTO(profile) ours = NULL;
        assert_ok(read_bytes(packed, pool, &ours));
        Pprof__Profile *theirs = pprof__profile__unpack(NULL, packed.length, (const uint8_t *)packed.data);
        struct comparison both = {theirs, ours, maker.id_step};
        assert_int_equal(ours->samples.count, theirs->n_sample);
        for (size_t i = 0; i < theirs->n_sample; i++)
            assert_same_sample(&both, i);
        assert_text(&both, profile_type_name(ours, ours->default_type), theirs->default_sample_type);
        assert_text(&both, pool_string(pool, ours->drop_frames), theirs->drop_frames);
        assert_text(&both, pool_string(pool, ours->keep_frames), theirs->keep_frames);
        assert_true(ours->time == theirs->time_nanos && ours->duration == theirs->duration_nanos);
        assert_int_equal(ours->period, theirs->period);
        pprof__profile__free_unpacked(theirs, NULL);
    }
}

#define assert_same_items(a, b) \
    (assert_int_equal((a).count, (b).count), assert_memory_equal((a).items, (b).items, (a).count * sizeof *(a).items))

static void writing_and_reading_again_changes_nothing(void **state) {
    for (uint64_t seed = 1; seed <= 40; seed++) {
        AUTO(pool) pool = pool_new();
        AUTO(profile) first = NULL;
        AUTO(profile) second = NULL;
        AUTO_BUFFER written = {0};
        assert_ok(read_bytes(make_message(&(struct maker){pool_arena(pool), seed, 1}), pool, &first));
        vec_push(&first->comments, pool_add_string(pool, bytes_of("a comment")));
        pprof_write(first, &written);
        assert_ok(read_bytes(buffer_bytes(&written), pool, &second));
        assert_same_items(first->samples, second->samples);
        assert_same_items(first->values, second->values);
        assert_same_items(first->types, second->types);
        assert_same_items(first->comments, second->comments);
        assert_true(first->default_type == second->default_type && first->period == second->period);
        assert_true(first->time == second->time && first->duration == second->duration);
        assert_true(first->drop_frames == second->drop_frames && first->keep_frames == second->keep_frames);
    }
}

static void a_stack_that_ends_in_an_inlined_frame_is_written_whole(void **state) {
    AUTO(pool) pool = pool_new();
    AUTO(profile) profile = profile_new(pool);
    profile_add_type(profile, "samples", "count");
    frame_id frames[] = {
        pool_add_frame(pool,
                       (struct frame){.function = pool_add_function(pool, bytes_of("inner")), .flags = FRAME_INLINED}),
        pool_add_frame(pool, (struct frame){.function = pool_add_function(pool, bytes_of("outer"))}),
    };
    static const size_t depths[] = {2, 1, 2};
    for (size_t i = 0; i < COUNT_OF(depths); i++)
        profile_add_sample(profile, pool_add_stack(pool, frames, depths[i]), 0, &(int64_t){1});
    AUTO_BUFFER written = {0};
    pprof_write(profile, &written);
    AUTO(profile) again = NULL;
    assert_ok(read_bytes(buffer_bytes(&written), pool, &again));
    for (size_t i = 0; i < COUNT_OF(depths); i++)
        assert_int_equal(pool_stack(pool, again->samples.items[i].stack).depth, depths[i]);
}

/* Protobuf has no end mark, so a plain file that lacks only its last few numbers can't be told from a whole one. */
static void a_profile_cut_anywhere_is_refused_or_has_lost_no_sample(void **state) {
    AUTO(pool) pool = pool_new();
    struct bytes plain = make_message(&(struct maker){pool_arena(pool), 7, 1});
    AUTO(profile) whole = NULL;
    assert_ok(read_bytes(plain, pool, &whole));
    AUTO_BUFFER gzipped = {0};
    gzip_deflate(plain, &gzipped);
    for (size_t length = 0; length < MAX(plain.length, gzipped.length); length++) {
        AUTO(profile) part = NULL;
        AUTO(error) err =
            read_bytes(bytes_prefix(buffer_bytes(&gzipped), MIN(length, gzipped.length - 1)), pool, &part);
        assert_true(err && !part);
        AUTO(error) plain_err = read_bytes(bytes_prefix(plain, length), pool, &part);
        if (!plain_err && part->samples.count)
            assert_same_items(part->samples, whole->samples);
    }
}

static void a_small_file_that_stands_for_billions_of_frames_is_refused(void **state) {
    AUTO(pool) pool = pool_new();
    AUTO(profile) profile = profile_new(pool);
    profile_add_type(profile, "samples", "count");
    struct frame frame = {.function = pool_add_function(pool, bytes_of("f")), .flags = FRAME_INLINED};
    AUTO_VEC(frame_id) frames = {0};
    while (frames.count < 10000)
        vec_push(&frames, pool_add_frame(pool, frame));
    profile_add_sample(profile, pool_add_stack(pool, frames.items, frames.count), 0, &(int64_t){1});
    AUTO_BUFFER gzipped = {0};
    pprof_write(profile, &gzipped);
    AUTO_BUFFER samples = {0};
    for (int i = 0; i < 200000; i++)
        buffer_add_text(&samples, "\x12\x04\x08\x01\x10\x01"); /* location 1, value 1 */
    gzip_deflate(buffer_bytes(&samples), &gzipped);
    AUTO(profile) again = NULL;
    assert_fails_with(read_bytes(buffer_bytes(&gzipped), pool, &again), "far more often");
}

static void empty_profiles_keep_their_sample_types_through_a_merge(void **state) {
    AUTO(pool) pool = pool_new();
    AUTO(profile) empty = profile_new(pool);
    profile_add_type(empty, "contentions", "count");
    profile_add_type(empty, "delay", "nanoseconds");
    AUTO(profile) merged = profile_new_like(empty);
    assert_ok(profile_merge(merged, empty));
    profile_compact(merged);
    AUTO_BUFFER written = {0};
    pprof_write(merged, &written);
    AUTO(profile) again = NULL;
    assert_ok(read_bytes(buffer_bytes(&written), pool, &again));
    assert_same_items(again->types, empty->types);
    assert_int_equal(again->samples.count, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_reader_sees_what_protobuf_c_unpacks),
        cmocka_unit_test(writing_and_reading_again_changes_nothing),
        cmocka_unit_test(a_stack_that_ends_in_an_inlined_frame_is_written_whole),
        cmocka_unit_test(a_profile_cut_anywhere_is_refused_or_has_lost_no_sample),
        cmocka_unit_test(a_small_file_that_stands_for_billions_of_frames_is_refused),
        cmocka_unit_test(empty_profiles_keep_their_sample_types_through_a_merge),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
