#include <pthread.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/buffer.h"
#include "support/test.h"
#include "system/descendants.h"
#include "system/proc_cmdline.h"
#include "system/tree_memory.h"

enum { MIB = 1 << 20, GENERATIONS = 3 };

static int ready[2];
static int generation;

/* Each process forks the next from a second thread, and then waits to be killed with its parent. */
static void *fork_next(void *unused) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    while (++generation < GENERATIONS && fork() == 0)
        prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (write(ready[1], "", 1) == 1)
        pause();
    _exit(0);
}

static int start_tree(void **state) {
    static pid_t root;
    if (pipe(ready) != 0)
        return -1;
    root = fork();
    if (root == 0) {
        static void *volatile memory;
        memory = memset(xmalloc(64 * MIB), 1, 64 * MIB);
        pthread_t thread;
        pthread_create(&thread, NULL, fork_next, memory);
        pause();
    }
    for (int i = 0; i < GENERATIONS; i++)
        if (read(ready[0], &(char){0}, 1) != 1)
            return -1;
    *state = &root;
    return 0;
}

static int stop_tree(void **state) {
    pid_t root = *(pid_t *)*state;
    kill(root, SIGKILL);
    return waitpid(root, NULL, 0) == root ? 0 : -1;
}

static procfs_tasks root_alone(void **state) {
    procfs_tasks tasks = {0};
    assert_true(procfs_read_task(*(pid_t *)*state, 0, vec_at(&tasks, 0)));
    return tasks;
}

static void a_walk_and_a_scan_find_the_same_descendants(void **state) {
    AUTO_FREE procfs_tasks walked = root_alone(state), scanned = root_alone(state);
    descendants_add(&walked);
    descendants_add_by_scan(&scanned);
    assert_int_equal(walked.count, GENERATIONS);
    assert_int_equal(scanned.count, GENERATIONS);
    for (size_t i = 0; i < GENERATIONS; i++)
        assert_int_equal(walked.items[i].id, scanned.items[i].id);
}

static void inherited_memory_counts_once_with_and_without_pss(void **state) {
    AUTO_FREE procfs_tasks tasks = root_alone(state);
    descendants_add(&tasks);
    for (int estimated = 0; estimated < 2; estimated++) {
        AUTO(cJSON) totals = cJSON_CreateObject();
        struct blocking_call_runner runner = {0};
        tree_memory_describe(totals, &runner, &tasks, estimated ? 0 : TREE_MEMORY_MAX_PSS_BYTES);
        blocking_call_runner_release(&runner);
        assert_in_range(json_number(totals, "rss_anonymous_bytes"), 64 * MIB, 100 * MIB);
        assert_int_equal(cJSON_IsTrue(json_at(totals, "memory_estimated")), estimated);
    }
}

static void only_the_names_of_a_program_and_its_script_are_kept(void **state) {
    static const struct {
        const char *name, *command, *kept;
    } cases[] = {
        {"redis-server", "/usr/bin/redis-server|--requirepass|hunter2", "redis-server"},
        {"kube-controller", "/opt/kube-controller-manager|token.py", "kube-controller-manager"},
        {"postgres", "postgres: alice shop 10.0.0.7(5432) SELECT", "postgres"},
        {"worker", "hunter2|x", "worker"},
        {"sshd", "sshd: alice@pts/0", "sshd"},
        {"python3", "python3.11|-u|/srv/app.py|hunter2", "python3.11|app.py"},
        {"gunicorn", "/usr/bin/python3|/usr/bin/gunicorn|shop:app", "python3|gunicorn"},
        {"python3", "python3|-m|http.server|8000", "python3|http.server"},
        {"python3", "python3|-uc|hunter2.py", "python3"},
        {"bash", "bash|-ec|./hunter2.sh", "bash"},
        {"node", "node|--token|hunter2|server.js", "node"},
        {"node", "node|--eval|hunter2.js", "node"},
        {"deno", "deno|https://alice:hunter2@example.com/x.ts", "deno"},
        {"java", "java|-Dpassword=hunter2|-jar|/srv/shop.jar|hunter2", "java|shop.jar"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO(cJSON) row = cJSON_CreateObject();
        json_add_text(row, "name", cases[i].name);
        cJSON *words = cJSON_AddArrayToObject(row, "command"), *word = NULL;
        for (struct bytes rest = bytes_of(cases[i].command); rest.length;)
            cJSON_AddItemToArray(words, json_new_text(bytes_cut(&rest, '|')));
        proc_cmdline_drop_arguments(row);
        AUTO_BUFFER kept = {0};
        words = json_at(row, "command");
        cJSON_ArrayForEach(word, words)
            buffer_printf(&kept, "%s%s", kept.length ? "|" : "", word->valuestring);
        assert_string_equal(buffer_text(&kept), cases[i].kept);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_walk_and_a_scan_find_the_same_descendants),
        cmocka_unit_test(inherited_memory_counts_once_with_and_without_pss),
        cmocka_unit_test(only_the_names_of_a_program_and_its_script_are_kept),
    };
    return cmocka_run_group_tests(tests, start_tree, stop_tree);
}
