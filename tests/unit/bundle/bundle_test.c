/* What a loaded bundle offers to the code above it. tests/cli has the containers and the layouts. */
#include "support/test.h"

#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "loader/bundle_load.h"

static const struct {
    const char *name, *content;
} files[] = {
    {"manifest.json",
     "{\"format\": 1, \"outcome\": \"complete\", \"targets\": [{\"name\": \"web\", \"folder\": \"\", \"local\": true}],"
     " \"absent\": [{\"target\": \"web\", \"capture\": \"block\", \"reason\": \"not offered\"}],"
     " \"failed\": [{\"target\": \"web\", \"capture\": \"heap\", \"file\": \"1/heap.prof\", \"reason\": \"refused\"},"
     "              {\"target\": \"web\", \"capture\": \"heap\", \"file\": \"2/heap.prof\", \"reason\": \"refused\"}]}"},
    {"metrics.prom", "# TYPE up gauge\nup 1\n"},
    {"web.log",
     "2026-03-01T10:00:00Z [INFO] one\n2026-03-01T10:00:01Z [WARN] two\n2026-03-01T10:00:02Z [INFO] three\n"},
};

static int make_folder(void **state) {
    char *folder = *state = xstrdup("/tmp/cprof-test-XXXXXX");
    assert_non_null(mkdtemp(folder));
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        AUTO_FREE char *path = xasprintf("%s/%s", folder, files[i].name);
        FILE *file = alloc_check(fopen(path, "we"));
        fputs(files[i].content, file);
        assert_int_equal(fclose(file), 0);
    }
    return 0;
}

static int remove_folder(void **state) {
    AUTO_FREE char *folder = *state;
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        AUTO_FREE char *path = xasprintf("%s/%s", folder, files[i].name);
        unlink(path);
    }
    return rmdir(folder);
}

static void a_target_knows_what_it_lacks_and_only_failures_are_problems(void **state) {
    AUTO(bundle) bundle = NULL;
    assert_ok(bundle_load((const char *[]){*state}, 1, &bundle));
    const struct bundle_target *target = bundle->targets.items[0];
    assert_true(target->local);
    assert_int_equal(target->absent.count, 2);
    assert_string_equal(target->absent.items[0].reason, "not offered");
    assert_string_equal(target->absent.items[1].capture, "heap");
    assert_int_equal(bundle->problems.count, 1);
    assert_string_equal(bundle->problems.items[0].file, "1/heap.prof");
    assert_non_null(strstr(bundle->problems.items[0].message, "this and 1 more request failed"));
    assert_string_equal(target->evidence.log.templates.items[0].file, "web.log");
}

static bool count_until_warning(void *count, const struct member *member, const struct log_line *line) {
    assert_string_equal(member->target->name, "web");
    ++*(int *)count;
    return line->level != LOG_WARN;
}

static void what_was_skipped_is_not_kept_but_lines_can_still_be_read(void **state) {
    AUTO(bundle) bundle = NULL;
    assert_ok(bundle_load_with((const char *[]){*state}, 1, (struct load_options){.skip = ~0U}, &bundle));
    const struct evidence *evidence = &bundle->targets.items[0]->evidence;
    assert_int_equal(evidence->series.all.count + log_line_count(&evidence->log), 0);
    int count = 0;
    bundle_each_log_line(bundle, count_until_warning, &count);
    assert_int_equal(count, 2);
}

static void a_tree_keeps_its_targets_whatever_is_skipped(void **state) {
    AUTO(arena) arena = arena_new();
    const char *paths[5] = {arena_printf(arena, "%s/tree", (char *)*state)};
    assert_int_equal(mkdir(paths[0], 0700), 0);
    for (size_t i = 1; i < COUNT_OF(paths); i += 2) {
        paths[i] = arena_printf(arena, "%s/%s", paths[0], i == 1 ? "db" : "web");
        paths[i + 1] = arena_printf(arena, "%s/stacks", paths[i]);
        assert_int_equal(mkdir(paths[i], 0700), 0);
        FILE *file = alloc_check(fopen(paths[i + 1], "we"));
        fputs("main;work 1\n", file);
        assert_int_equal(fclose(file), 0);
    }
    AUTO(bundle) bundle = NULL;
    struct error *err = bundle_load_with(paths, 1, (struct load_options){.skip = ~0U}, &bundle);
    for (size_t i = COUNT_OF(paths); i-- > 0;)
        assert_int_equal(remove(paths[i]), 0);
    assert_ok(err);
    assert_int_equal(bundle->targets.count, 2);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_target_knows_what_it_lacks_and_only_failures_are_problems),
        cmocka_unit_test(what_was_skipped_is_not_kept_but_lines_can_still_be_read),
        cmocka_unit_test(a_tree_keeps_its_targets_whatever_is_skipped),
    };
    return cmocka_run_group_tests(tests, make_folder, remove_folder);
}
