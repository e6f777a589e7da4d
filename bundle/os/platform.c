#include "os/platform.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "base/base.h"

#ifdef CPROF_LINUX

#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>

size_t platform_cpu_count(void) {
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        return 1;
    return (size_t)CPU_COUNT(&allowed);
}

bool platform_die_with_parent(void) {
    return prctl(PR_SET_PDEATHSIG, SIGKILL) == 0;
}

bool platform_pipe(int ends[2]) {
    return pipe2(ends, O_CLOEXEC) == 0;
}

int platform_temp_file(void) {
    return memfd_create("cprof", MFD_CLOEXEC);
}

#else

size_t platform_cpu_count(void) {
    long online = sysconf(_SC_NPROCESSORS_ONLN);
    return (size_t)MAX(online, 1);
}

bool platform_die_with_parent(void) {
    return false;
}

bool platform_pipe(int ends[2]) {
    if (pipe(ends) != 0)
        return false;
    return fcntl(ends[0], F_SETFD, FD_CLOEXEC) == 0 && fcntl(ends[1], F_SETFD, FD_CLOEXEC) == 0;
}

int platform_temp_file(void) {
    FILE *file = tmpfile();
    if (!file)
        return -1;
    int fd = fcntl(fileno(file), F_DUPFD_CLOEXEC, 0);
    fclose(file);
    return fd;
}

#endif
