/* What holds for any evidence: the grouping of merges does not matter, and what is packed comes out as it went in. */
#include "support/test.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "archive/pack.h"
#include "archive/walk.h"
#include "base/interner.h"
#include "base/timestamp.h"
#include "model/evidence.h"

enum { ROUNDS = 50, TYPES = 2 };

static size_t below(uint64_t *seed, size_t limit) {
    return test_random(seed) % limit;
}

/* Few stacks and labels, so that samples meet; values of both signs, so that some cancel; and some that wrap. */
static struct profile *any_profile(struct pool *pool, uint64_t *seed) {
    static const char *const stacks[] = {"", "a", "a;b", "a;b;a", "b;a", "c"};
    struct profile *profile = profile_new(pool);
    profile_add_type(profile, "samples", "count");
    profile_add_type(profile, "cpu", "nanoseconds");
    profile->time = (int64_t)below(seed, 4) * SECOND;
    profile->duration = (int64_t)below(seed, 30) * SECOND;
    profile->period = (int64_t)below(seed, 3);
    for (size_t left = below(seed, 20); left; left--) {
        struct label label = {.key = pool_add_string(pool, bytes_of("tid")), .number = (int64_t)below(seed, 2)};
        int64_t values[TYPES] = {(int64_t)below(seed, 3) - 1, below(seed, 4) ? 0 : (int64_t)test_random(seed)};
        stack_id stack = test_stack(pool, stacks[below(seed, COUNT_OF(stacks))]);
        profile_add_sample(profile, stack, pool_add_labels(pool, &label, below(seed, 2)), values);
    }
    return profile;
}

static struct profile *merged(const struct profile *a, const struct profile *b) {
    struct profile *sum = profile_new_like(a);
    sum->duration = 0;
    assert_ok(profile_merge(sum, a));
    assert_ok(profile_merge(sum, b));
    profile_compact(sum);
    return sum;
}

/* Of the samples like `wanted`, or of all. */
static int64_t sum_of(const struct profile *profile, const struct sample *wanted, size_t type) {
    int64_t sum = 0;
    for (size_t i = 0; i < profile->samples.count; i++)
        if (!wanted || bytes_equal(KEY_OF(*wanted), KEY_OF(profile->samples.items[i])))
            sum = wrapping_add(sum, profile_values(profile, i)[type]);
    return sum;
}

static void merging_profiles_is_associative_and_keeps_totals(void **state) {
    for (uint64_t round = 0, seed = 1; round < ROUNDS; round++) {
        AUTO(pool) pool = pool_new();
        AUTO(profile) a = any_profile(pool, &seed);
        AUTO(profile) b = any_profile(pool, &seed);
        AUTO(profile) c = any_profile(pool, &seed);
        AUTO(profile) ab = merged(a, b);
        AUTO(profile) bc = merged(b, c);
        AUTO(profile) left = merged(ab, c);
        AUTO(profile) right = merged(a, bc);
        assert_int_equal(left->samples.count, right->samples.count);
        assert_true(left->time == right->time && left->period == right->period && left->duration == right->duration);
        assert_int_equal(left->duration, a->duration + b->duration + c->duration);
        for (size_t i = 0; i < (left->samples.count + 1) * TYPES; i++) {
            const struct sample *sample = i < TYPES ? NULL : &left->samples.items[i / TYPES - 1];
            size_t type = i % TYPES;
            int64_t parts = wrapping_add(sum_of(a, sample, type), sum_of(b, sample, type));
            assert_int_equal(sum_of(left, sample, type), wrapping_add(parts, sum_of(c, sample, type)));
            assert_int_equal(sum_of(left, sample, type), sum_of(right, sample, type));
        }
    }
}

enum { FILES = 3, LINES = 40 };

static void add_any_signals(struct evidence *evidence, struct pool *pool, uint64_t *seed, int64_t file) {
    static const char *const verbs[] = {"saved", "lost", "slow"};
    for (int64_t i = 0; i < LINES; i++) {
        AUTO_FREE char *message =
            xasprintf("%s %c in %zu ms", verbs[below(seed, 3)], (char)('a' + below(seed, 26)), below(seed, 99));
        struct log_line line = {.time = (int64_t)below(seed, 9) * SECOND,
                                .level = below(seed, 2) ? LOG_INFO : LOG_ERROR,
                                .message = bytes_of(message),
                                .raw = bytes_of(message)};
        log_add(&evidence->log, pool, "file", &line);
        struct series *series = series_set_get(&evidence->series, pool_add_string(pool, bytes_of(verbs[i % 3])), 0);
        series->file = "file";
        vec_push(&series->points, (struct point){(1 + i * FILES + file) * SECOND, (double)below(seed, 99)});
    }
}

/* Pours the second file into the first or into the third, and then all into one. The caller frees the account. */
static char *absorbed(uint64_t seed, size_t joined_first) {
    AUTO(pool) pool = pool_new();
    struct evidence files[FILES] = {0}, all = {0};
    for (size_t i = 0; i < FILES; i++)
        add_any_signals(&files[i], pool, &seed, (int64_t)i);
    evidence_merge(&files[joined_first], &files[1], 0);
    evidence_merge(&all, &files[0], 0);
    evidence_merge(&all, &files[2], 0);
    for (size_t i = 0; i < FILES; i++)
        evidence_free(&files[i]);
    evidence_finish(&all);
    AUTO_BUFFER account = {0};
    uint64_t lines = 0, points = 0;
    vec_each(each, &all.log.templates) {
        buffer_printf(&account, "%" PRIu64 " %s: %s %" PRId64 "\n", each->count, each->text, each->example, each->last);
        lines += each->count;
    }
    vec_each(series, &all.series.all) {
        vec_each(point, &series->points)
            buffer_printf(&account, "%s %g %" PRId64 "\n", pool_string(pool, series->name), point->value, point->time);
        points += series->points.count;
    }
    assert_true(lines == FILES * LINES && lines == log_line_count(&all.log) && points == FILES * LINES);
    evidence_free(&all);
    return buffer_take(&account);
}

static void merging_logs_and_series_is_associative_and_keeps_every_line_and_point(void **state) {
    for (uint64_t seed = 1; seed <= ROUNDS; seed++) {
        AUTO_FREE char *left = absorbed(seed, 0);
        AUTO_FREE char *right = absorbed(seed, 2);
        assert_string_equal(left, right);
    }
}

static bool add_to_account(void *account, const struct walk_file *file) {
    struct bytes content;
    assert_ok(stream_read_all(file->content, SIZE_MAX - 1, &content));
    buffer_printf(account, "%s %" PRIu64 " %" PRId64 "\n", file->path, file->size, file->modified);
    buffer_add(account, content);
    return true;
}

static void fail_on_damage(void *account, const char *path, const char *message) {
    fail_msg("%s: %s", path, message);
}

/* Sizes lie around the ends of tar's blocks and of a stream's reads, and paths around the end of tar's name field. */
static void pack_any_file(struct pack *pack, uint64_t *seed, struct buffer *account) {
    static const size_t sizes[] = {0, 511, 1023, 65535};
    AUTO_BUFFER content = {0};
    for (size_t left = sizes[below(seed, COUNT_OF(sizes))] + below(seed, 3); left; left--)
        buffer_add_byte(&content, (char)test_random(seed));
    AUTO_FREE char *path = xasprintf("a b/%0*d", (int)below(seed, 200), 7);
    AUTO(stream) in = stream_from_bytes(buffer_bytes(&content));
    assert_ok(pack_add(pack, path, in, content.length));
    buffer_printf(account, "top/%s %zu %" PRId64 "\n", path, content.length, (int64_t)HOUR);
    buffer_add(account, buffer_bytes(&content));
}

static void what_is_packed_is_read_back_as_it_was(void **state) {
    for (uint64_t round = 0, seed = 1; round < 10; round++) {
        FILE *file = alloc_check(tmpfile());
        AUTO_BUFFER written = {0}, seen = {0};
        AUTO(pack) pack = pack_new(fileno(file), "top", HOUR);
        for (size_t i = 0; i <= round; i++)
            pack_any_file(pack, &seed, &written);
        assert_ok(pack_finish(pack));
        lseek(fileno(file), 0, SEEK_SET);
        AUTO(stream) in = stream_from_fd(fileno(file));
        walk_opened(&(struct walk_options){.visit = add_to_account, .damage = fail_on_damage, .context = &seen}, "-",
                    in);
        assert_int_equal(seen.length, written.length);
        assert_memory_equal(seen.data, written.data, written.length);
        fclose(file);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(merging_profiles_is_associative_and_keeps_totals),
        cmocka_unit_test(merging_logs_and_series_is_associative_and_keeps_every_line_and_point),
        cmocka_unit_test(what_is_packed_is_read_back_as_it_was),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
