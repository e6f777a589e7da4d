/* libFuzzer's entry points. CPROF_FUZZ_TARGET names the target; without it, the program lists them. */
#include <signal.h>
#include <stdio.h>
#include <sys/time.h>

#include "fuzz.h"

int LLVMFuzzerInitialize(int *count, char ***arguments);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* libFuzzer's own timeout goes by the clock, so a busy machine would look like a hang. */
enum { CPU_SECONDS_FOR_ONE_INPUT = 5 };

static const struct fuzz_target *const tables[] = {format_targets,    bundle_targets, language_targets, symbol_targets,
                                                   collector_targets, system_targets, native_targets};

static const struct fuzz_target *chosen;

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
    chosen->run((struct bytes){(const char *)data, size});
    setitimer(ITIMER_PROF, &(struct itimerval){0}, NULL);
    return 0;
}
