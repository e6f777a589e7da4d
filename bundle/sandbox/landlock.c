/* Restricts reading to a list of paths with Landlock, and forbids every other kind of file access. */
#include "sandbox/mechanisms.h"

#ifdef CPROF_LANDLOCK

#include <fcntl.h>
#include <linux/landlock.h>
#include <stdint.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/alloc.h"

/* clang-format off */
static const char *const system_paths[] = {
    "/usr/lib", "/usr/lib64", "/lib", "/lib64", "/nix/store", "/etc/ld.so.cache", /* iconv loads its converters */
    "/etc/localtime", "/usr/share/zoneinfo",                                      /* zip files use local time */
    "/proc/kallsyms", "/sys/kernel/notes",                                        /* kernel symbols, for perf.data */
#ifdef SANDBOX_SANITIZED
    "/proc", "/proc/self/exe",
#endif
};
/* clang-format on */

/* The kernel's landlock_ruleset_attr as of version 6, which is newer than many systems' headers. */
struct landlock_rights {
    uint64_t files, network, scopes;
};

/* Every right that this ABI version can restrict. Whatever no rule grants is then denied. */
static struct landlock_rights all_rights(long version) {
    enum { BIND_AND_CONNECT = 3, ABSTRACT_SOCKETS_AND_SIGNALS = 3 };
    int file_right_count = 13;
    if (version >= 2)
        file_right_count++; /* REFER */
    if (version >= 3)
        file_right_count++; /* TRUNCATE */
    if (version >= 5)
        file_right_count++; /* IOCTL_DEV */
    struct landlock_rights rights = {.files = (UINT64_C(1) << file_right_count) - 1};
    if (version >= 4)
        rights.network = BIND_AND_CONNECT;
    if (version >= 6)
        rights.scopes = ABSTRACT_SOCKETS_AND_SIGNALS;
    return rights;
}

static bool add_rule(int ruleset, int fd, uint64_t access) {
    struct landlock_path_beneath_attr rule = {.allowed_access = access, .parent_fd = fd};
    return syscall(SYS_landlock_add_rule, ruleset, LANDLOCK_RULE_PATH_BENEATH, &rule, 0) == 0;
}

/* The kernel rejects READ_DIR for a regular file, hence the retry. It rejects both for a pipe, which needs no rule. */
static void allow_reading(int ruleset, const char *path) {
    int fd = open(path, O_PATH | O_CLOEXEC);
    if (fd < 0)
        return;
    if (!add_rule(ruleset, fd, LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_READ_DIR))
        add_rule(ruleset, fd, LANDLOCK_ACCESS_FS_READ_FILE);
    close(fd);
}

int landlock_enter(const struct sandbox *sandbox) {
    long version = syscall(SYS_landlock_create_ruleset, NULL, 0, LANDLOCK_CREATE_RULESET_VERSION);
    if (version <= 0)
        return 0;
    struct landlock_rights rights = all_rights(version);
    int ruleset = (int)syscall(SYS_landlock_create_ruleset, &rights, sizeof rights, 0);
    if (ruleset < 0)
        return 0;
    for (size_t i = 0; i < COUNT_OF(system_paths); i++)
        allow_reading(ruleset, system_paths[i]);
    for (size_t i = 0; i < sandbox->readable_count; i++)
        allow_reading(ruleset, sandbox->readable[i]);
    bool entered = prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 && syscall(SYS_landlock_restrict_self, ruleset, 0) == 0;
    close(ruleset);
    return entered ? (int)version : 0;
}

#else

int landlock_enter(const struct sandbox *sandbox) {
    (void)sandbox;
    return 0;
}

#endif
