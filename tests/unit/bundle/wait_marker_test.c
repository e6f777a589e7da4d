#include "model/wait_marker.h"

#include "base/buffer.h"
#include "formats/pprof/pprof.h"
#include "support/reading.h"

/* WAIT_KIND_COUNT if the sample's leaf is not a marker. */
static enum wait_kind leaf_kind(const struct profile *profile, size_t sample) {
    enum wait_kind kind = WAIT_KIND_COUNT;
    wait_marker_kind(reading_frame(profile, sample, 0), &kind);
    return kind;
}

static struct profile *new_profile(struct pool *pool) {
    struct profile *profile = profile_new(pool);
    profile_add_type(profile, "off_cpu", "nanoseconds");
    return profile;
}

static struct reading *write_and_load(const struct profile *profile) {
    AUTO_BUFFER file = {0};
    pprof_write(profile, &file);
    AUTO(stream) in = stream_from_bytes(buffer_bytes(&file));
    struct reading *loaded = xcalloc(1, sizeof *loaded);
    loaded->pool = pool_new();
    loaded->problem = "";
    struct profile *decoded = NULL;
    assert_ok(pprof_read(in, loaded->pool, &decoded));
    vec_push(&loaded->evidence.profiles, decoded);
    evidence_finish(&loaded->evidence);
    return loaded;
}

static void the_kind_is_stored_as_a_label_and_loaded_as_a_marker(void **state) {
    AUTO(pool) pool = pool_new();
    AUTO(profile) profile = new_profile(pool);
    struct label tid = {.key = pool_add_string(pool, bytes_of("tid")), .number = 7};
    stack_id blocked = wait_marker_add(pool, pool_stack(pool, test_stack(pool, "main;save")), WAIT_KIND_DISK);
    profile_add_sample(profile, blocked, pool_add_labels(pool, &tid, 1), (int64_t[]){5});
    profile_add_sample(profile, test_stack(pool, "main;work"), 0, (int64_t[]){6});
    profile_add_sample(profile, wait_marker_add(pool, pool_stack(pool, 0), WAIT_KIND_OTHER), 0, (int64_t[]){7});

    AUTO(profile) stored = wait_marker_to_labels(profile);
    assert_contains(reading_samples(stored), "main;save 5 tid=7 wait.kind=disk\n");

    AUTO(reading) loaded = write_and_load(stored);
    const struct profile *restored = reading_profile(loaded);
    assert_string_equal(reading_samples(restored), reading_samples(profile));
    assert_int_equal(leaf_kind(restored, 0), WAIT_KIND_DISK);
    assert_int_equal(leaf_kind(restored, 1), WAIT_KIND_COUNT);
    assert_int_equal(leaf_kind(restored, 2), WAIT_KIND_OTHER);
}

static void an_older_profiles_leaf_frames_become_markers(void **state) {
    AUTO(pool) pool = pool_new();
    AUTO(profile) profile = new_profile(pool);
    static const char *const stacks[WAIT_KIND_COUNT] = {"f;[other]", "f;[lock]",    "f;[condition]",
                                                        "f;[disk]",  "f;[network]", "f;[sleep]"};
    for (size_t i = 0; i < COUNT_OF(stacks); i++)
        profile_add_sample(profile, test_stack(pool, stacks[i]), 0, (int64_t[]){1});

    AUTO(reading) loaded = write_and_load(profile);
    const struct profile *migrated = reading_profile(loaded);
    assert_string_equal(reading_samples(migrated), reading_samples(profile));
    for (size_t i = 0; i < COUNT_OF(stacks); i++)
        assert_int_equal(leaf_kind(migrated, i), i);
}

static void lookalikes_are_left_alone(void **state) {
    AUTO(pool) pool = pool_new();
    AUTO(profile) profile = new_profile(pool);
    mapping_id program = pool_add_mapping(pool, (struct mapping){.file = pool_add_string(pool, bytes_of("/bin/disk"))});
    frame_id unnamed = pool_add_unnamed_frame(pool, 0x1000, program);
    struct label label = {.key = pool_add_string(pool, bytes_of(LABEL_WAIT_KIND)),
                          .text = pool_add_string(pool, bytes_of("customer"))};
    profile_add_sample(profile, pool_add_stack(pool, &unnamed, 1), pool_add_labels(pool, &label, 1), (int64_t[]){1});

    wait_marker_restore(profile);
    assert_string_equal(reading_samples(profile), "[disk] 1 wait.kind=customer\n");
    assert_int_equal(leaf_kind(profile, 0), WAIT_KIND_COUNT);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_kind_is_stored_as_a_label_and_loaded_as_a_marker),
        cmocka_unit_test(an_older_profiles_leaf_frames_become_markers),
        cmocka_unit_test(lookalikes_are_left_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
