/* The pool, profiles, series, and the evidence that holds them. */
#include "support/test.h"

#include "base/timestamp.h"
#include "model/evidence.h"

static void equal_things_have_equal_ids_and_zero_is_empty(void **state) {
    AUTO(pool) pool = pool_new();
    assert_int_equal(pool_add_string(pool, bytes_of("")), 0);
    assert_int_equal(pool_add_stack(pool, NULL, 0), 0);
    assert_int_equal(pool_add_labels(pool, NULL, 0), 0);
    assert_int_equal(test_stack(pool, "a;b"), test_stack(pool, "a;b"));
    assert_int_not_equal(test_stack(pool, "a;b"), test_stack(pool, "b;a"));
    struct stack stack = pool_stack(pool, test_stack(pool, "a;b"));
    assert_string_equal(pool_function(pool, pool_frame(pool, stack.frames[0])->function), "b");
}

static void labels_are_the_same_in_any_order(void **state) {
    AUTO(pool) pool = pool_new();
    struct label z = {.key = pool_add_string(pool, bytes_of("z")), .number = 4};
    struct label a = {.key = pool_add_string(pool, bytes_of("a")), .text = pool_add_string(pool, bytes_of("text"))};
    labels_id id = pool_add_labels(pool, (struct label[]){z, a}, 2);
    assert_int_equal(id, pool_add_labels(pool, (struct label[]){a, z}, 2));
    assert_int_equal(pool_labels(pool, id).items[0].key, a.key);
    assert_string_equal(pool_label_text(pool, id, "a"), "text");
    assert_int_equal(pool_find_label(pool, id, "z")->number, 4);
    assert_null(pool_find_label(pool, id, "b"));
}

static void a_bare_address_is_named_after_its_module(void **state) {
    AUTO(pool) pool = pool_new();
    mapping_id libc = pool_add_mapping(pool, (struct mapping){.file = pool_add_string(pool, bytes_of("/lib/libc.so"))});
    assert_string_equal(pool_function(pool, pool_frame(pool, pool_add_unnamed_frame(pool, 1, libc))->function),
                        "[libc.so]");
    assert_string_equal(pool_function(pool, pool_frame(pool, pool_add_unnamed_frame(pool, 1, 0))->function),
                        "<unknown>");
}

static struct profile *profile_of(struct pool *pool, const char *type, const char *stack, int64_t value) {
    struct profile *profile = profile_new(pool);
    profile_add_type(profile, type, "count");
    profile_add_sample(profile, test_stack(pool, stack), 0, &value);
    profile_classify(profile);
    return profile;
}

static void merging_and_compacting_add_up_and_drop_what_cancels(void **state) {
    AUTO(pool) pool = pool_new();
    AUTO(profile) sum = profile_of(pool, "cpu", "a;b", 3);
    AUTO(profile) more = profile_of(pool, "cpu", "a;b", 4);
    AUTO(profile) other = profile_of(pool, "delay", "a;b", 4);
    profile_add_sample(sum, test_stack(pool, "c"), 0, &(int64_t){5});
    profile_add_sample(more, test_stack(pool, "c"), 0, &(int64_t){-5});
    assert_fails_with(profile_merge(sum, other), "different sample types");
    assert_ok(profile_merge(sum, more));
    assert_int_equal(profile_total(sum, 0), 17);
    profile_compact(sum);
    assert_int_equal(sum->samples.count, 1);
    assert_int_equal(profile_total(sum, 0), 7);
}

static void a_profile_is_known_by_its_types_and_its_leaves(void **state) {
    static const struct {
        const char *type, *stack, *kind;
        enum profile_span span;
    } cases[] = {
        {"inuse_space", "a", "heap", PROFILE_SNAPSHOT},
        {"delay", "a;sync.(*Mutex).Unlock", "mutex", PROFILE_CUMULATIVE},
        {"delay", "a;sync.(*Mutex).Lock", "block", PROFILE_CUMULATIVE},
        {"widgets", "a", "other", PROFILE_WINDOW},
    };
    AUTO(pool) pool = pool_new();
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO(profile) profile = profile_of(pool, cases[i].type, cases[i].stack, 1);
        assert_string_equal(profile_kind_name(profile->kind), cases[i].kind);
        assert_int_equal(profile->span, cases[i].span);
    }
}

static struct profile *add_timed(struct evidence *evidence, struct pool *pool, const char *type, int start,
                                 int length) {
    struct profile *profile = profile_of(pool, type, "a", 1);
    profile->time = HOUR + start * SECOND;
    profile->duration = length * SECOND;
    vec_push(&evidence->profiles, profile);
    return profile;
}

static size_t count_chosen(struct evidence *evidence, enum profile_kind kind, int64_t *covered) {
    evidence_finish(evidence);
    AUTO_FREE profile_list chosen = evidence_profiles(evidence, kind);
    *covered = 0;
    vec_each(profile, &chosen)
        *covered += (*profile)->duration / SECOND;
    return chosen.count;
}

static void windows_that_overlap_are_never_both_chosen(void **state) {
    AUTO(pool) pool = pool_new();
    struct evidence evidence = {0};
    int64_t covered = 0;
    add_timed(&evidence, pool, "cpu", 0, 30);
    assert_int_equal(count_chosen(&evidence, PROFILE_CPU, &covered), 1);
    for (int start = 20; start >= 0; start -= 10)
        add_timed(&evidence, pool, "cpu", start, 10);
    assert_int_equal(count_chosen(&evidence, PROFILE_CPU, &covered), 3);
    assert_int_equal(covered, 30);
    evidence_free(&evidence);
}

static void a_dump_counts_only_where_there_is_no_profile(void **state) {
    AUTO(pool) pool = pool_new();
    struct evidence evidence = {0};
    add_timed(&evidence, pool, "goroutine", 0, 0)->dump = true;
    add_timed(&evidence, pool, "goroutine", 5, 0)->dump = true;
    assert_int_equal(count_chosen(&evidence, PROFILE_GOROUTINE, &(int64_t){0}), 2);
    add_timed(&evidence, pool, "goroutine", 9, 0);
    assert_int_equal(count_chosen(&evidence, PROFILE_GOROUTINE, &(int64_t){0}), 1);
    evidence_free(&evidence);
}

static void a_copy_of_a_snapshot_is_not_another_observation(void **state) {
    AUTO(pool) pool = pool_new();
    struct evidence evidence = {0};
    add_timed(&evidence, pool, "inuse_space", 0, 0);
    add_timed(&evidence, pool, "inuse_space", 0, 0);
    add_timed(&evidence, pool, "inuse_space", 5, 0);
    assert_int_equal(count_chosen(&evidence, PROFILE_HEAP, &(int64_t){0}), 2);
    evidence_free(&evidence);
}

static void what_has_no_time_gets_its_files(void **state) {
    struct evidence target = {0};
    for (int64_t time = 2; time > 0; time--) {
        struct evidence file = {0};
        vec_push(&file.records, (struct record){"agent", "agent.json", 0, cJSON_CreateNumber((double)time)});
        struct series *series = series_set_get(&file.series, 1, 0);
        vec_push(&series->points, (struct point){0, 1});
        evidence_merge(&target, &file, time);
    }
    evidence_finish(&target);
    assert_true(evidence_record(&target, "agent")->valuedouble == 2);
    assert_null(evidence_record(&target, "host"));
    assert_int_equal(target.series.all.items[0].points.items[0].time, 1);
    evidence_free(&target);
}

static void add_point(struct series_set *set, string_id name, enum series_type type, int second, double value) {
    struct series *series = series_set_get(set, name, 0);
    series->type = type;
    series->window = type == SERIES_WINDOW ? 10 * SECOND : 0;
    vec_push(&series->points, (struct point){HOUR + second * SECOND, value});
}

static void check_increase(struct series_set *set, string_id name, double expected, double expected_seconds) {
    double increase = 0;
    double seconds = 0;
    assert_true(series_increase(series_set_get(set, name, 0), &increase, &seconds));
    assert_float_equal(increase, expected, 1e-6);
    assert_float_equal(seconds, expected_seconds, 1e-6);
}

static void a_counter_may_restart_and_a_gauge_may_fall(void **state) {
    struct series_set set = {0};
    const double values[] = {100, 130, 5, 25};
    for (int i = 0; i < 4; i++) {
        add_point(&set, 1, SERIES_COUNTER, i * 10, values[i]);
        add_point(&set, 2, SERIES_GAUGE, i * 10, values[i]);
    }
    add_point(&set, 3, SERIES_COUNTER, 0, 1);
    check_increase(&set, 1, 55, 30);
    check_increase(&set, 2, -75, 30);
    assert_false(series_increase(series_set_get(&set, 3, 0), &(double){0}, &(double){0}));
    series_set_free(&set);
}

static void a_rate_is_over_the_windows_that_were_captured(void **state) {
    struct series_set set = {0};
    for (int second = 0; second <= 60; second += 30)
        add_point(&set, 1, SERIES_WINDOW, second, 100);
    add_point(&set, 1, SERIES_WINDOW, 30, 40);
    add_point(&set, 2, SERIES_WINDOW, 30, 6);
    series_set_finish(&set);
    series_set_fill_windows(&set);
    check_increase(&set, 1, 300, 30);
    check_increase(&set, 2, 6, 30);
    series_set_free(&set);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(equal_things_have_equal_ids_and_zero_is_empty),
        cmocka_unit_test(labels_are_the_same_in_any_order),
        cmocka_unit_test(a_bare_address_is_named_after_its_module),
        cmocka_unit_test(merging_and_compacting_add_up_and_drop_what_cancels),
        cmocka_unit_test(a_profile_is_known_by_its_types_and_its_leaves),
        cmocka_unit_test(windows_that_overlap_are_never_both_chosen),
        cmocka_unit_test(a_dump_counts_only_where_there_is_no_profile),
        cmocka_unit_test(a_copy_of_a_snapshot_is_not_another_observation),
        cmocka_unit_test(what_has_no_time_gets_its_files),
        cmocka_unit_test(a_counter_may_restart_and_a_gauge_may_fall),
        cmocka_unit_test(a_rate_is_over_the_windows_that_were_captured),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
