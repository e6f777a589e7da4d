#include <arpa/inet.h>
#include <fcntl.h>
#include <ftw.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "base/timestamp.h"
#include "support/test.h"
#include "system/blocking_call.h"
#include "system/cgroup.h"
#include "system/proc_maps.h"
#include "system/system.h"

#define assert_number(document, path, expected) assert_true(fabs(json_number(document, path) - (expected)) < 1e-9)

static int make_folder(void **state) {
    *state = xstrdup("/tmp/cprof-system-XXXXXX");
    return mkdtemp(*state) ? 0 : -1;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place) {
    return remove(path);
}

static int remove_folder(void **state) {
    AUTO_FREE char *folder = *state;
    return nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

static void put(const char *folder, const char *name, const char *content) {
    AUTO_FREE char *path = xasprintf("%s/%s", folder, name);
    for (char *slash = path + strlen(folder); (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(path, 0700);
    }
    FILE *file = fopen(path, "w");
    fputs(content, file);
    fclose(file);
}

static int listen_on_loopback(uint16_t *port) {
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    int server = socket(AF_INET, SOCK_STREAM, 0);
    assert_int_equal(bind(server, (struct sockaddr *)&address, sizeof address), 0);
    assert_int_equal(listen(server, 4), 0);
    getsockname(server, (struct sockaddr *)&address, &(socklen_t){sizeof address});
    *port = ntohs(address.sin_port);
    return server;
}

static void a_listener_is_found_by_its_own_address_only(void **state) {
    uint16_t port = 0;
    int server = listen_on_loopback(&port);
    struct listener_process found = {0};
    assert_true(listener_find_tcp("127.0.0.1", port, &found));
    assert_int_equal(found.pid, getpid());
    assert_contains(found.executable, "system_test");
    assert_false(found.is_go || found.is_forwarder);
    assert_false(listener_find_tcp("127.0.0.2", port, &found));
    assert_false(listener_find_tcp("no address", port, &found));

    AUTO_FREE loopback_ports ports = {0};
    listener_list_loopback_ports(&ports);
    int listed = 0;
    vec_each(each, &ports)
        listed += each->port == port && strcmp(each->host, "127.0.0.1") == 0;
    assert_int_equal(listed, 1);
    close(server);
}

static void a_unix_listener_is_found_and_a_forwarder_is_told_by_its_name(void **state) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "%s/socket", (char *)*state);
    struct listener_process found = {0};
    assert_false(listener_find_unix(address.sun_path, &found));
    int server = socket(AF_UNIX, SOCK_STREAM, 0);
    assert_int_equal(bind(server, (struct sockaddr *)&address, sizeof address), 0);
    assert_int_equal(listen(server, 4), 0);
    prctl(PR_SET_NAME, "socat");
    assert_true(listener_find_unix(address.sun_path, &found));
    assert_int_equal(found.pid, getpid());
    assert_true(found.is_forwarder);
    close(server);
}

static void a_snapshot_follows_what_the_process_does(void **state) {
    prctl(PR_SET_NAME, "a) R 1 (b");
    AUTO(system_sampler) sampler = system_sampler_new();
    AUTO(cJSON) before = system_snapshot(sampler, getpid());
    int ends[2], server = listen_on_loopback(&(uint16_t){0});
    assert_int_equal(pipe(ends), 0);
    AUTO_FREE char *memory = memset(xmalloc(32 << 20), 1, 32 << 20);
    for (clock_t start = clock(); clock() - start < CLOCKS_PER_SEC / 5;)
        assert_int_equal(memory[1 << 20], 1);
    AUTO(cJSON) after = system_snapshot(sampler, getpid());
    close(ends[0]);
    close(ends[1]);
    close(server);

    static const struct {
        const char *path;
        double least;
    } rises[] = {
        {"uptime_s", 0.19},
        {"process.cpu_s", 0.15},
        {"process.run_queue_s", 0},
        {"process.rss_anonymous_bytes", 30 << 20},
        {"process.descriptors.open", 3},
        {"process.descriptors.pipes", 2},
        {"process.descriptors.sockets", 1},
        {"cpu.context_switches", 1},
        {"cpu.steal_s", 0},
        {"memory.swap_in_bytes", 0},
        {"network.tcp.retransmits", 0},
    };
    for (size_t i = 0; i < COUNT_OF(rises); i++) {
        if (!(json_number(after, rises[i].path) - json_number(before, rises[i].path) >= rises[i].least))
            fail_msg("%s did not rise by %g", rises[i].path, rises[i].least);
    }
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    assert_number(after, "process.limits.descriptors", (double)limit.rlim_cur);
    assert_number(after, "process.tcp.listening", 1);
    assert_number(after, "memory.total_bytes", (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE));
    assert_string_equal(json_text(after, "process.name"), "a) R 1 (b");
    assert_contains(json_text(after, "process.command.0"), "system_test");
    assert_true(json_number(after, "filesystems.0.total_bytes") > 0);
    int64_t started = 0;
    assert_true(timestamp_parse(bytes_of(json_text(after, "process.start_time")), &started));
    assert_true(llabs(timestamp_now() - started) < HOUR);

    double seconds = 0;
    cJSON *row = NULL, *rows = json_at(after, "busiest.processes");
    cJSON_ArrayForEach(row, rows)
        seconds +=
            cJSON_IsTrue(json_at(row, "collector")) ? json_number(row, "cores") * json_number(row, "window_s") : 0;
    assert_true(fabs(seconds - json_number(after, "process.cpu_s") + json_number(before, "process.cpu_s")) < 0.1);
}

static void a_process_that_has_gone_leaves_the_host(void **state) {
    AUTO(system_sampler) sampler = system_sampler_new();
    AUTO(cJSON) snapshot = system_snapshot(sampler, INT32_MAX);
    assert_null(json_at(snapshot, "process"));
    assert_null(json_at(snapshot, "cgroup"));
    assert_true(json_number(snapshot, "cpu.cores") >= 1);
}

static void a_mapping_is_listed_with_its_path_and_permissions(void **state) {
    put(*state, "two words", "content");
    AUTO_FREE char *path = xasprintf("%s/two words", (char *)*state);
    int fd = open(path, O_RDWR);

    size_t page = (size_t)getpagesize();
    void *start = mmap(NULL, page, PROT_READ | PROT_WRITE, MAP_SHARED, fd, (off_t)page);
    close(fd);

    AUTO(proc_maps) maps = proc_maps_open(getpid(), 0);
    struct proc_mapping mapping = {0};
    while (mapping.start != (uintptr_t)start)
        assert_true(proc_maps_next(maps, &mapping));
    assert_true(bytes_is(mapping.path, path));
    assert_int_equal(mapping.limit - mapping.start, page);
    assert_int_equal(mapping.offset, page);
    assert_true(mapping.inode > 0);
    assert_true(mapping.is_writable && mapping.is_shared && !mapping.is_executable);
    munmap(start, page);

    AUTO(proc_maps) gone = proc_maps_open(INT32_MAX, 0);
    assert_false(proc_maps_next(gone, &mapping));
}

/* Opening a FIFO blocks until it has a writer, as a call on a dead mount does until the server is back. */
static size_t open_and_close(const char *path, char *result) {
    return close(open(path, O_RDONLY)) == 0;
}

static void a_call_that_blocks_is_left_behind_until_it_returns(void **state) {
    AUTO_FREE char *fifo = xasprintf("%s/fifo", (char *)*state);
    assert_int_equal(mkfifo(fifo, 0600), 0);
    struct blocking_call_runner runner = {0};
    for (int round = 0; round < 2; round++) {
        struct blocking_call calls[] = {{.path = fifo}, {.path = "/proc/self"}};
        blocking_call_run_all(&runner, open_and_close, calls, COUNT_OF(calls));
        assert_int_equal(calls[0].outcome, BLOCKING_CALL_STUCK);
        assert_int_equal(calls[1].outcome, BLOCKING_CALL_DONE);
        assert_int_equal(runner.stuck.count, 1);
    }
    int writer = open(fifo, O_RDWR);
    assert_int_equal(waitid(P_ALL, 0, &(siginfo_t){0}, WEXITED | WNOWAIT), 0);
    struct blocking_call call = {.path = fifo};
    blocking_call_run_all(&runner, open_and_close, &call, 1);
    assert_int_equal(call.outcome, BLOCKING_CALL_DONE);
    close(writer);
    blocking_call_runner_release(&runner);
}

static void a_version_2_cgroup_gives_its_tightest_limits(void **state) {
    put(*state, "a b/pod/cpu.max", "50000 100000\n");
    put(*state, "a b/pod/cpu.stat", "usage_usec 9000000\nnr_periods 10\nnr_throttled 4\nthrottled_usec 1500000\n");
    put(*state, "a b/pod/memory.max", "max\n");
    put(*state, "a b/pod/app/cpu.max", "max 100000\n");
    put(*state, "a b/pod/app/memory.max", "1048576\n");
    put(*state, "a b/pod/app/memory.events", "max 3\noom 2\noom_kill 1\n");
    put(*state, "a b/pod/app/io.pressure", "some avg10=25.00 avg60=0.00 avg300=0.00 total=2000000\n");
    AUTO(arena) arena = arena_new();
    char *mounts = arena_printf(arena, "1 2 0:3 / %s/a\\040b rw shared:4 - cgroup2 cgroup2 rw\n", (char *)*state);
    AUTO(cJSON) cgroup = cgroup_describe(arena, bytes_of("0::/pod/app\n"), bytes_of(mounts));
    assert_number(cgroup, "version", 2);
    assert_number(cgroup, "quota_cores", 0.5);
    assert_number(cgroup, "throttled_periods", 4);
    assert_number(cgroup, "throttled_s", 1.5);
    assert_number(cgroup, "memory_limit_bytes", 1048576);
    assert_number(cgroup, "oom_kills", 1);
    assert_number(cgroup, "pressure.io.some_share_10s", 0.25);
    assert_number(cgroup, "pressure.io.some_s", 2);
}

static void a_version_1_cgroup_is_read_from_inside_a_container(void **state) {
    put(*state, "cpu/cpu.cfs_quota_us", "200000\n");
    put(*state, "cpu/cpu.cfs_period_us", "100000\n");
    put(*state, "cpu/cpu.stat", "nr_periods 10\nnr_throttled 4\nthrottled_time 1500000000\n");
    put(*state, "memory/memory.limit_in_bytes", "9223372036854771712\n");
    put(*state, "memory/memory.usage_in_bytes", "4096\n");
    AUTO(arena) arena = arena_new();
    char *mounts = arena_printf(arena,
                                "1 2 0:3 /docker/1 %s/cpu rw - cgroup cgroup rw,cpu,cpuacct\n"
                                "1 2 0:4 /docker/1 %s/memory rw - cgroup cgroup rw,memory\n",
                                (char *)*state, (char *)*state);
    const char *membership = "5:cpuset:/\n4:memory:/docker/1\n3:cpu,cpuacct:/docker/1\n0::/\n";
    AUTO(cJSON) cgroup = cgroup_describe(arena, bytes_of(membership), bytes_of(mounts));
    assert_number(cgroup, "version", 1);
    assert_number(cgroup, "quota_cores", 2);
    assert_number(cgroup, "throttled_s", 1.5);
    assert_number(cgroup, "memory_bytes", 4096);
    assert_null(json_at(cgroup, "memory_limit_bytes"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_listener_is_found_by_its_own_address_only),
        cmocka_unit_test(a_unix_listener_is_found_and_a_forwarder_is_told_by_its_name),
        cmocka_unit_test(a_snapshot_follows_what_the_process_does),
        cmocka_unit_test(a_process_that_has_gone_leaves_the_host),
        cmocka_unit_test(a_mapping_is_listed_with_its_path_and_permissions),
        cmocka_unit_test(a_call_that_blocks_is_left_behind_until_it_returns),
        cmocka_unit_test(a_version_2_cgroup_gives_its_tightest_limits),
        cmocka_unit_test(a_version_1_cgroup_is_read_from_inside_a_container),
    };
    return cmocka_run_group_tests(tests, make_folder, remove_folder);
}
