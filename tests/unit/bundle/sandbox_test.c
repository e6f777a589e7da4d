/* tests/cli/test_sandbox.py shows what the sandbox forbids. This shows what it must leave. */
#include "sandbox/sandbox.h"

#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/test.h"

static void *allocate(void *size) {
    return malloc(*(size_t *)size);
}

static int status_inside(bool (*work)(void)) {
    fflush(NULL);
    pid_t pid = fork();
    if (pid == 0) {
        sandbox_enter(&(struct sandbox){0});
        exit(!work());
    }
    int status = -1;
    waitpid(pid, &status, 0);
    return status;
}

static bool use_a_thread(void) {
    pthread_t thread;
    AUTO_FREE void *memory = NULL;
    return pthread_create(&thread, NULL, allocate, &(size_t){1 << 20}) == 0 && pthread_join(thread, &memory) == 0 &&
           memory;
}

static bool raise_a_signal(void) {
    return raise(SIGKILL) == 0;
}

static void threads_run(void **state) {
    assert_int_equal(status_inside(use_a_thread), 0);
}

static void the_process_can_signal_itself_as_abort_does(void **state) {
    assert_int_equal(WTERMSIG(status_inside(raise_a_signal)), SIGKILL);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(threads_run),
        cmocka_unit_test(the_process_can_signal_itself_as_abort_does),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
