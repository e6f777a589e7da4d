/* The broker does what the user has asked for, and refuses every other request from the sandbox. */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>

#include "commands/sandbox_broker/broker_client.h"
#include "commands/sandbox_broker/external_tools.h"
#include "os/fd.h"
#include "support/test.h"

#define GRAPH "digraph calls {\n  n0 [label=\"image=\\\"a\\\\\" fontsize=9]\n  n0 -> n1 [penwidth=1.5]\n}\n"

static void put(const char *path, struct bytes content) {
    AUTO_CLOSE int file = open(path, O_WRONLY | O_CREAT, 0600);
    assert_int_equal(fd_write(file, content), content.length);
}

static int enter_folder(void **state) {
    char *folder = *state = xstrdup("broker-XXXXXX");
    signal(SIGPIPE, SIG_IGN);
    return !mkdtemp(folder) || chdir(folder) != 0 || mkdir("source", 0700) != 0 || mkdir("reports", 0700) != 0;
}

static int leave_folder(void **state) {
    static const char *const made[] = {"out",         "private",         "core",
                                       "source/a.go", "source/link",     "source",
                                       "source2",     "reports/1-a.txt", "reports/2-link.txt",
                                       "reports",     "flame001.svg"};
    AUTO_FREE char *folder = *state;
    for (size_t i = 0; i < COUNT_OF(made); i++)
        remove(made[i]);
    return chdir("..") != 0 || rmdir(folder) != 0;
}

static bool can_create(const char *path) {
    AUTO_CLOSE int file = -1;
    error_free(broker_client_create(path, &file));
    return file >= 0;
}

static bool can_save_picture(const char *name) {
    AUTO_CLOSE int file = -1;
    AUTO_BUFFER path = {0};
    error_free(broker_client_create_image(name, &path, &file));
    return file >= 0;
}

static void only_the_output_and_reports_are_written(void **state) {
    assert_int_equal(symlink("../private", "reports/2-link.txt"), 0);
    assert_ok(broker_client_start(&(struct broker_policy){.output = "out", .reports_dir = "reports"}, NULL));
    assert_true(can_create("out") && can_create("reports/1-a.txt"));
    static const char *const others[] = {
        "private",  "out2", "reports/a.txt", "reports/1-/../../private", "reports/../private", "reports/2-link.txt",
        "reports/", ""};
    for (size_t i = 0; i < COUNT_OF(others); i++)
        assert_false(can_create(others[i]));
    assert_false(can_save_picture("flame.svg"));
    assert_fails_with(broker_client_draw(bytes_of(GRAPH), "svg", NULL), "not asked for");
    broker_client_stop();
}

static void a_view_that_draws_gets_one_picture_and_no_browser(void **state) {
    assert_ok(broker_client_start(&(struct broker_policy){.may_draw = true}, NULL));
    assert_false(can_save_picture("../flame.svg") || can_save_picture("flame.sh"));
    assert_fails_with(broker_client_draw(bytes_of(GRAPH), "xlib", NULL), "not asked for");
    assert_fails_with(broker_client_browse(bytes_of(GRAPH), NULL), "not asked for");
    assert_true(can_save_picture("flame.svg"));
    assert_false(can_save_picture("flame.svg"));
    broker_client_stop();
}

static bool can_read(const char *path) {
    struct broker_policy policy = {.readable = {(const char *[]){"source"}, 1}};
    AUTO_CLOSE int file = broker_policy_open_for_reading(&policy, path);
    return file >= 0;
}

static void only_binaries_and_what_was_named_are_read(void **state) {
    put("private", bytes_of("more than a header's worth of secrets"));
    put("source2", bytes_of("more than a header's worth of secrets"));
    put("core", (struct bytes){"\177ELF\2\1\1\0\0\0\0\0\0\0\0\0\4\0", 18});
    put("source/a.go", bytes_of("package a"));
    assert_int_equal(symlink("../private", "source/link"), 0);
    assert_true(can_read("source/a.go") && can_read("/proc/self/exe"));
    static const char *const others[] = {"private",           "source2", "core",     "source/link",
                                         "source/../private", ".",       "/dev/null"};
    for (size_t i = 0; i < COUNT_OF(others); i++)
        assert_false(can_read(others[i]));
}

static void dot_gets_no_graph_that_could_name_a_file_or_a_link(void **state) {
    static const char *const bodies[] = {
        "n0 [image=\"private\"]",
        "n0 [\"image\"=\"private\"]",
        "n0 [URL=t]",
        "n0 [label=<<img src=\"private\"/>>]",
        "n0 [label=\"\\\\\" image=t label=\"\"]",
        "/* label=\" */ n0 [image=t] /* \" */",
        "n0 [fontname=\"private\"]",
    };
    AUTO_BUFFER picture = {0};
    for (size_t i = 0; i < COUNT_OF(bodies); i++) {
        AUTO_FREE char *graph = xasprintf("digraph calls {%s}", bodies[i]);
        assert_fails_with(external_tools_run_dot(bytes_of(graph), "svg", &picture), "dot is not run");
    }
    AUTO(error) err = external_tools_run_dot(bytes_of(GRAPH), "svg", &picture);
    assert_true(!err || strstr(error_message(err), "not installed"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_the_output_and_reports_are_written),
        cmocka_unit_test(a_view_that_draws_gets_one_picture_and_no_browser),
        cmocka_unit_test(only_binaries_and_what_was_named_are_read),
        cmocka_unit_test(dot_gets_no_graph_that_could_name_a_file_or_a_link),
    };
    return cmocka_run_group_tests(tests, enter_folder, leave_folder);
}
