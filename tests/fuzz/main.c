/* libFuzzer's entry points. CPROF_FUZZ_TARGET names the target; without it, the program lists them. */
#include <signal.h>
#include <stdio.h>
#include <sys/time.h>
#include <time.h>

#include "fuzz.h"

int LLVMFuzzerInitialize(int *count, char ***arguments);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* libFuzzer's own timeout goes by the clock, so a busy machine would look like a hang. */
enum { CPU_SECONDS_FOR_ONE_INPUT = 5 };

static const struct fuzz_target *const tables[] = {format_targets, bundle_targets,    language_targets,
                                                   symbol_targets, collector_targets, system_targets,
                                                   native_targets, fleet_targets,     watch_targets};

static const struct fuzz_target *chosen;

/* By the linker's --wrap. Time starts anew for each input, so that hashes and waits are the same in every run. */
int real_clock(clockid_t clock, struct timespec *now) __asm__("__real_clock_gettime");
int wrapped_clock(clockid_t clock, struct timespec *now) __asm__("__wrap_clock_gettime");

static _Thread_local long ticks; /* quarters of a second since 1970; 0 outside a target */

int wrapped_clock(clockid_t clock, struct timespec *now) {
    if (!ticks)
        return real_clock(clock, now);
    ticks++;
    *now = (struct timespec){ticks / 4, ticks % 4 * 250000000};
    return 0;
}

static void give_up(int signal) {
    (void)signal;
    abort();
}

int LLVMFuzzerInitialize(int *count, char ***arguments) {
    (void)count, (void)arguments;
    const char *name = getenv("CPROF_FUZZ_TARGET");
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        for (const struct fuzz_target *target = tables[i]; target->name; target++) {
            if (!name)
                printf("%s %s\n", target->name, target->sources);
            else if (strcmp(name, target->name) == 0)
                chosen = target;
        }
    }
    if (name && !chosen)
        fprintf(stderr, "cprof-fuzz: no target is called %s; unset CPROF_FUZZ_TARGET to list them\n", name);
    if (!chosen)
        exit(name ? 2 : 0);
    signal(SIGPROF, give_up);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    setitimer(ITIMER_PROF, &(struct itimerval){.it_value.tv_sec = CPU_SECONDS_FOR_ONE_INPUT}, NULL);
    ticks = 4 * 1772359200L;
    chosen->run((struct bytes){(const char *)data, size});
    ticks = 0;
    setitimer(ITIMER_PROF, &(struct itimerval){0}, NULL);
    return 0;
}
