/* Folding lines into templates, requests and seconds. */
#include "support/test.h"

#include "base/fixed_limits.h"
#include "base/timestamp.h"
#include "model/log.h"
#include "model/log_pattern.h"

static void add(struct log *log, struct pool *pool, enum log_level level, int64_t time, const char *message) {
    log_add(log, pool, "a.log", &(struct log_line){.time = time, .level = level, .message = bytes_of(message)});
}

static void add_request(struct log *log, struct pool *pool, const char *url, const char *client) {
    struct log_line line = {.method = bytes_of("GET"), .url = bytes_of(url), .client = bytes_of(client), .latency = 5};
    log_add(log, pool, "a.log", &line);
}

/* A different word for each number, with no digit in it. */
static const char *word_for(struct pool *pool, size_t number) {
    char *word = arena_printf(pool_arena(pool), "%06zu", number);
    for (char *digit = word; *digit; digit++)
        *digit = (char)(*digit - '0' + 'a');
    return word;
}

static void check_pattern(void (*add_pattern)(struct buffer *, struct bytes), const char *given, const char *expected) {
    AUTO_BUFFER out = {0};
    add_pattern(&out, bytes_of(given));
    assert_string_equal(buffer_text(&out), expected);
}

static void numbers_ids_and_values_are_masked_but_not_an_errors_words(void **state) {
    check_pattern(log_pattern_add_message, "raft: took 12ms for \"a b\" peer=x error=\"dial 10.0.0.1:8300: refused\"",
                  "raft: took <*> for <*> peer=<*> error=\"dial <*>: refused\"");
    check_pattern(log_pattern_add_message, "sync.go:12] \"Failed to sync\" pod=\"a\"",
                  "sync.go:12] \"Failed to sync\" pod=<*>");
    check_pattern(log_pattern_add_message, "http2: v1 of s3 on node-7", "http2: v1 of s3 on <*>");
}

static void a_url_loses_its_ids_and_its_query_values(void **state) {
    check_pattern(log_pattern_add_url, "/v1/kv/app/49?index=7&token=secret&stale", "/v1/kv/app/<*>?index&token&stale");
    check_pattern(log_pattern_add_url, "/apis/v1beta2/349543ad-bbdc/", "/apis/v1beta2/<*>/");
    check_pattern(log_pattern_add_url, "/", "/");
    assert_true(bytes_is(log_pattern_host(bytes_of("[::1]:80")), "::1"));
    assert_true(bytes_is(log_pattern_host(bytes_of("fe80::1")), "fe80::1"));
}

static void many_lines_that_differ_in_one_word_are_one_template(void **state) {
    AUTO(pool) pool = pool_new();
    struct log log = {0};
    for (size_t i = 0; i < 9; i++)
        add(&log, pool, LOG_INFO, HOUR - (int64_t)i * SECOND,
            arena_printf(pool_arena(pool), "user %s has logged in", word_for(pool, i)));
    add(&log, pool, LOG_WARN, 0, "the check is now passing");
    add(&log, pool, LOG_WARN, 0, "the check is now critical");
    log_finish(&log);
    assert_int_equal(log.templates.count, 3);
    struct log_template *first = &log.templates.items[0];
    assert_string_equal(first->text, "user <*> has logged in");
    assert_string_equal(first->example, "user aaaaai has logged in");
    assert_true(first->count == 9 && first->first == HOUR - 8 * SECOND && first->last == HOUR);
    assert_true(log.seconds.count == 9 && log.seconds.items[0].time == first->first);
    log_free(&log);
}

static void requests_are_counted_by_pattern_and_host(void **state) {
    AUTO(pool) pool = pool_new();
    struct log log = {0};
    for (size_t i = 0; i < 40; i++)
        add_request(&log, pool, arena_printf(pool_arena(pool), "/users/%s/orders", word_for(pool, i)),
                    arena_printf(pool_arena(pool), "10.0.0.1:%zu", i));
    add_request(&log, pool, "/users/7/orders", "10.0.0.2:1");
    add_request(&log, pool, "/health", "10.0.0.2:1");
    log_finish(&log);
    assert_int_equal(log.requests.count, 3);
    assert_string_equal(log.requests.items[0].pattern, "/users/<*>/orders");
    assert_string_equal(log.requests.items[0].client, "10.0.0.1");
    assert_true(log.requests.items[0].count == 40 && log.requests.items[0].latency == 200);
    log_free(&log);
}

static void describe_in_order(size_t step, struct buffer *out) {
    enum { LINES = 101 };
    AUTO(pool) pool = pool_new();
    struct log files[2] = {0};
    for (size_t i = 0; i < LINES; i++) {
        size_t n = i * step % LINES;
        add(&files[i % 2], pool, LOG_INFO, HOUR + (int64_t)(n % 3) * SECOND,
            arena_printf(pool_arena(pool), "the job %s is %s after %zu", word_for(pool, n % 7), word_for(pool, n % 2),
                         n));
    }
    log_merge(&files[0], &files[1]);
    log_finish(&files[0]);
    vec_each(template, &files[0].templates)
        buffer_printf(out, "%d %s: %s\n", (int)template->count, template->text, template->example);
    vec_each(second, &files[0].seconds)
        buffer_printf(out, "%u ", second->counts[LOG_INFO]);
    log_free(&files[0]);
}

static void the_order_of_lines_and_files_does_not_matter(void **state) {
    AUTO_BUFFER first = {0};
    describe_in_order(1, &first);
    assert_contains(buffer_text(&first), "51 the job <*> is aaaaaa after <*>: the job aaaaaa is aaaaaa after 0\n");
    for (size_t step = 2; step < 100; step += 7) {
        AUTO_BUFFER other = {0};
        describe_in_order(step, &other);
        assert_string_equal(buffer_text(&other), buffer_text(&first));
    }
}

static void endless_variety_is_bounded_and_hides_no_error(void **state) {
    enum { LINES = 2 * MAX_LOG_TEMPLATES };
    AUTO(pool) pool = pool_new();
    struct log log = {0};
    for (size_t i = 0; i < LINES; i++) {
        const char *word = word_for(pool, i);
        add(&log, pool, LOG_INFO, 0, arena_printf(pool_arena(pool), "%s %s", word, word));
        add_request(&log, pool, arena_printf(pool_arena(pool), "/%s/%s", word, word), word);
    }
    add(&log, pool, LOG_ERROR, 0, "the disk is quite full");
    log_finish(&log);
    assert_in_range(log.templates.count, 1, MAX_LOG_TEMPLATES + LOG_LEVEL_COUNT);
    assert_in_range(log.requests.count, 1, MAX_LOG_TEMPLATES + 1);
    uint64_t total = 0;
    vec_each(template, &log.templates) {
        total += template->count;
        if (template->level == LOG_ERROR)
            assert_string_equal(template->text, "the disk is quite full");
    }
    assert_int_equal(total, 2 * LINES + 1);
    log_free(&log);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_ids_and_values_are_masked_but_not_an_errors_words),
        cmocka_unit_test(a_url_loses_its_ids_and_its_query_values),
        cmocka_unit_test(many_lines_that_differ_in_one_word_are_one_template),
        cmocka_unit_test(requests_are_counted_by_pattern_and_host),
        cmocka_unit_test(the_order_of_lines_and_files_does_not_matter),
        cmocka_unit_test(endless_variety_is_bounded_and_hides_no_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
