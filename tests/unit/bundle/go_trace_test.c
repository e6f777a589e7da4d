/* Traces that are written here event by event, with a clock of one tick a microsecond. */
#include "base/buffer.h"
#include "base/timestamp.h"
#include "formats/go_trace/go_trace.h"
#include "support/reading.h"

enum { STOP = 0xffff };

static void add_number(struct buffer *out, uint64_t number) {
    for (; number >= 0x80; number >>= 7)
        buffer_add_byte(out, (char)(number | 0x80));
    buffer_add_byte(out, (char)number);
}

static void add_numbers(struct buffer *out, const uint64_t *numbers) {
    for (; *numbers != STOP; numbers++)
        add_number(out, *numbers);
}

#define NUMBERS(...) ((const uint64_t[]){__VA_ARGS__, STOP})

static void add_batch(struct buffer *out, uint64_t generation, uint64_t thread, struct bytes body) {
    add_numbers(out, NUMBERS(1, generation, thread, generation * 1000, body.length));
    buffer_add(out, body);
}

static void add_events(struct buffer *out, uint64_t generation, uint64_t thread, const uint64_t *numbers) {
    AUTO_BUFFER body = {0};
    add_numbers(&body, numbers);
    add_batch(out, generation, thread, buffer_bytes(&body));
}

static const char *const strings[] = {"sync", "sync.(*Mutex).Lock", "sync.(*Mutex).Unlock", "main.slow", "main.quick"};
enum { SYNC = 1, LOCK, UNLOCK, SLOW, QUICK };
enum { QUICK_LOCKS = 1, SLOW_UNLOCKS, QUICK_UNLOCKS };
#define FRAME(function) function, function, 0, 7

static void add_string(struct buffer *out, char type, size_t index) {
    buffer_add_byte(out, type);
    add_numbers(out, NUMBERS(index + 1, strlen(strings[index])));
    buffer_add_text(out, strings[index]);
}

#define RUNNING(id) 25, 0, id, 0, 2
#define BLOCK(ticks) 20, ticks, SYNC, QUICK_LOCKS
#define UNBLOCK(ticks, id, sequence, stack) 21, ticks, id, sequence, stack
#define START(ticks, id, sequence) 16, ticks, id, sequence

/* Goroutines 2 and 3 queue behind 1, which holds the lock until 510µs. Then 2 holds it for 10µs. */
static void add_generation(struct buffer *out, uint64_t generation, uint64_t start_of_2, bool with_end) {
    add_events(out, generation, 0, NUMBERS(50, 8, 1000000, 51, 0, 0, 1700000000, generation * MILLISECOND));
    add_events(
        out, generation, 2,
        NUMBERS(RUNNING(2), BLOCK(10), START(start_of_2 - 10, 2, 2), UNBLOCK(530 - start_of_2, 3, 1, QUICK_UNLOCKS)));
    add_events(out, generation, 1, NUMBERS(RUNNING(1), UNBLOCK(510, 2, 1, SLOW_UNLOCKS), 37, 5, 4096));
    add_events(out, generation, 3, NUMBERS(RUNNING(3), BLOCK(20), START(530, 3, 2)));
    add_events(out, generation, 0,
               NUMBERS(2, 3, QUICK_LOCKS, 2, FRAME(LOCK), FRAME(QUICK), 3, SLOW_UNLOCKS, 2, FRAME(UNLOCK), FRAME(SLOW),
                       3, QUICK_UNLOCKS, 2, FRAME(UNLOCK), FRAME(QUICK)));
    AUTO_BUFFER names = {0};
    buffer_add_byte(&names, 4);
    for (size_t i = 0; i < COUNT_OF(strings); i++)
        add_string(&names, 5, i);
    add_batch(out, generation, 0, buffer_bytes(&names));
    if (with_end)
        buffer_add_byte(out, 52);
}

static struct buffer header(int version) {
    struct buffer out = {0};
    buffer_printf(&out, "go 1.%d trace", version);
    buffer_add(&out, (struct bytes){"\0\0\0", 3});
    return out;
}

static struct buffer trace_of(int version, uint64_t generations, uint64_t start_of_2) {
    struct buffer out = header(version);
    for (uint64_t generation = 1; generation <= generations; generation++)
        add_generation(&out, generation, start_of_2, version >= 26);
    return out;
}

/* The first byte of a v1 event holds the count of the numbers that follow, minus one. */
static void add_old(struct buffer *out, unsigned type, const uint64_t *numbers) {
    AUTO_BUFFER body = {0};
    add_numbers(&body, numbers);
    unsigned count = 0;
    while (numbers[count] != STOP)
        count++;
    buffer_add_byte(out, (char)(type | MIN(count - 1, 3) << 6));
    if (count > 3)
        add_number(out, body.length);
    buffer_add(out, buffer_bytes(&body));
}

/* Goroutine 1 makes a quick system call, and one that ends 300µs later and is reported 100µs after that. */
static struct buffer old_trace(void) {
    struct buffer out = header(19);
    add_old(&out, 1, NUMBERS(0, 1000));
    add_old(&out, 13, NUMBERS(0, 1, 1, 0));
    add_old(&out, 14, NUMBERS(0, 1, 1));
    add_old(&out, 4, NUMBERS(0, 2, 0));
    add_old(&out, 28, NUMBERS(50, 1));
    add_old(&out, 28, NUMBERS(50, 1));
    add_old(&out, 30, NUMBERS(20));
    add_old(&out, 1, NUMBERS(1, 1500));
    add_old(&out, 29, NUMBERS(0, 1, 2, 1400));
    add_old(&out, 38, NUMBERS(10, 1));
    add_old(&out, 2, NUMBERS(1000000));
    add_string(&out, 37, SLOW - 1);
    add_old(&out, 3, NUMBERS(1, 1, FRAME(SLOW)));
    return out;
}

static const struct profile *profile_of(const struct reading *reading, enum profile_kind kind) {
    vec_each(profile, &reading->evidence.profiles)
        if ((*profile)->kind == kind)
            return *profile;
    return NULL;
}

static int64_t total(const struct reading *reading, enum profile_kind kind, size_t type) {
    return profile_of(reading, kind) ? profile_total(profile_of(reading, kind), type) : 0;
}

static void a_wait_is_booked_to_the_waiter_and_to_the_waker(void **state) {
    AUTO_BUFFER trace = trace_of(26, 1, 520);
    AUTO(reading) reading = reading_of(buffer_bytes(&trace));
    assert_string_equal(reading->problem, "");
    assert_string_equal(reading_samples(profile_of(reading, PROFILE_SYNC)),
                        "main.quick;sync.(*Mutex).Lock 2 1010000\n");
    const char *wakeups = reading_samples(profile_of(reading, PROFILE_WAKEUP));
    assert_contains(wakeups, "main.slow;sync.(*Mutex).Unlock 1 500000 500000");
    assert_contains(wakeups, "main.quick;sync.(*Mutex).Unlock 1 510000 10000");
    assert_contains(wakeups, "waiter=main.quick");
    assert_contains(wakeups, "wait=sync.(*Mutex).Lock");
    assert_int_equal(profile_of(reading, PROFILE_SYNC)->time, 1700000000 * SECOND + MILLISECOND);
    assert_int_equal(total(reading, PROFILE_ACTIVITY, 0), 3);
}

static void sequence_numbers_overrule_a_clock_that_is_behind(void **state) {
    AUTO_BUFFER trace = trace_of(26, 1, 400);
    AUTO(reading) reading = reading_of(buffer_bytes(&trace));
    assert_string_equal(reading->problem, "");
    assert_int_equal(total(reading, PROFILE_SYNC, 1), 1010000);
    assert_contains(reading_samples(profile_of(reading, PROFILE_SCHED)), "main.slow;sync.(*Mutex).Unlock 1 1\n");
}

static void a_cut_trace_gives_its_whole_generations(void **state) {
    for (int version = 25; version <= 26; version++) {
        AUTO_BUFFER one = trace_of(version, 1, 520);
        AUTO_BUFFER two = trace_of(version, 2, 520);
        for (size_t length = 16; length <= two.length; length++) {
            AUTO(reading) reading = reading_of(bytes_prefix(buffer_bytes(&two), length));
            assert_int_equal(total(reading, PROFILE_SYNC, 0), 2 * (length >= one.length) + 2 * (length == two.length));
            if (length == one.length || length == two.length)
                assert_string_equal(reading->problem, "");
            else
                assert_contains(reading->problem, length > one.length ? "were used" : "take the trace again");
        }
    }
}

static void a_skipped_trace_gives_only_its_start_time(void **state) {
    for (int version = 25; version <= 26; version++) {
        AUTO_BUFFER trace = trace_of(version, 3, 520);
        AUTO(reading) full = reading_of(buffer_bytes(&trace));
        AUTO(stream) in = stream_from_bytes(buffer_bytes(&trace));
        struct evidence evidence = {0};
        struct sink sink = {.pool = full->pool,
                            .evidence = &evidence,
                            .skipped_shapes = SHAPE_SERIES,
                            .skipped_kinds = PROFILE_ALL_KINDS};
        assert_null(go_trace_format.read(in, &sink));
        assert_true(stream_offset(in) < trace.length);
        assert_int_equal(evidence.profiles.count, full->evidence.profiles.count);
        vec_each(profile, &evidence.profiles) {
            assert_int_not_equal((*profile)->time, 0);
            assert_int_equal((*profile)->time, full->evidence.profiles.items[0]->time);
            assert_int_equal((*profile)->samples.count, 0);
        }
        evidence_free(&evidence);
    }
}

static void an_old_system_call_lasts_until_its_true_end(void **state) {
    AUTO_BUFFER trace = old_trace();
    AUTO(reading) reading = reading_of(buffer_bytes(&trace));
    assert_string_equal(reading->problem, "");
    assert_string_equal(reading_samples(profile_of(reading, PROFILE_SYSCALL)), "main.slow 2 300001\n");
    assert_int_equal(total(reading, PROFILE_SCHED, 1), 110000);
    assert_true(reading->evidence.series.all.items[0].relative);
    AUTO(reading) cut = reading_of(bytes_prefix(buffer_bytes(&trace), 40));
    assert_contains(cut->problem, "at the end");
}

static void versions_that_are_not_known_are_named(void **state) {
    AUTO_BUFFER later = trace_of(31, 1, 520);
    AUTO_BUFFER earlier = header(10);
    AUTO(reading) of_later = reading_of(buffer_bytes(&later));
    AUTO(reading) of_earlier = reading_of(buffer_bytes(&earlier));
    assert_contains(of_later->problem, "from Go 1.31,");
    assert_contains(of_earlier->problem, "from Go 1.10,");
}

static bool is_truncated(struct bytes trace) {
    AUTO(stream) in = stream_from_bytes(trace);
    return go_trace_is_truncated(in);
}

static void truncation_is_told_from_other_faults(void **state) {
    AUTO_BUFFER trace = trace_of(26, 1, 520);
    for (size_t length = 17; length < trace.length; length++)
        assert_true(is_truncated(bytes_prefix(buffer_bytes(&trace), length)));
    assert_false(is_truncated(buffer_bytes(&trace)));
    buffer_add_text(&trace, "some text that follows the trace, and is longer than the header of a batch");
    assert_false(is_truncated(buffer_bytes(&trace)));

    /* Before Go 1.26, a generation has no end mark. */
    AUTO_BUFFER one = trace_of(25, 1, 520);
    AUTO_BUFFER two = trace_of(25, 2, 520);
    for (size_t length = 17; length <= two.length; length++) {
        bool is_whole = length == one.length || length == two.length;
        assert_int_equal(is_truncated(bytes_prefix(buffer_bytes(&two), length)), !is_whole);
    }

    AUTO_BUFFER old = old_trace();
    assert_true(is_truncated(bytes_prefix(buffer_bytes(&old), 40)));
    assert_true(is_truncated(bytes_prefix(buffer_bytes(&old), old.length - 1)));
    assert_false(is_truncated(buffer_bytes(&old)));

    AUTO_BUFFER unsupported = trace_of(31, 1, 520);
    assert_false(is_truncated(bytes_prefix(buffer_bytes(&unsupported), 40)));
}

static void an_old_trace_that_ends_between_two_stacks_is_truncated(void **state) {
    AUTO_BUFFER trace = old_trace();
    add_string(&trace, 37, SLOW - 2);
    assert_true(is_truncated(buffer_bytes(&trace)));
    add_old(&trace, 3, NUMBERS(3, 1, FRAME(SLOW)));
    assert_true(is_truncated(buffer_bytes(&trace)));
    AUTO(reading) reading = reading_of(buffer_bytes(&trace));
    assert_contains(reading->problem, "among its stacks");
    add_old(&trace, 3, NUMBERS(2, 1, FRAME(SLOW)));
    assert_false(is_truncated(buffer_bytes(&trace)));
}

static void no_changed_bytes_upset_the_reader(void **state) {
    uint64_t seed = 9;
    for (int round = 0; round < 3000; round++) {
        AUTO_BUFFER trace = round % 2 ? old_trace() : trace_of(26, 2, 520);
        for (int i = 0; i <= round % 3; i++)
            trace.data[16 + test_random(&seed) % (trace.length - 16)] = (char)(test_random(&seed) >> round % 5 * 14);
        AUTO(reading) reading = reading_of(buffer_bytes(&trace));
        assert_true(*reading->problem || profile_of(reading, PROFILE_ACTIVITY));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_wait_is_booked_to_the_waiter_and_to_the_waker),
        cmocka_unit_test(sequence_numbers_overrule_a_clock_that_is_behind),
        cmocka_unit_test(a_skipped_trace_gives_only_its_start_time),
        cmocka_unit_test(a_cut_trace_gives_its_whole_generations),
        cmocka_unit_test(an_old_system_call_lasts_until_its_true_end),
        cmocka_unit_test(versions_that_are_not_known_are_named),
        cmocka_unit_test(truncation_is_told_from_other_faults),
        cmocka_unit_test(an_old_trace_that_ends_between_two_stacks_is_truncated),
        cmocka_unit_test(no_changed_bytes_upset_the_reader),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
