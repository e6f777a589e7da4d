/* Bounds what can be read, and forbids every other use of a path. */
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
    "/etc/localtime", "/usr/share/zoneinfo",                                      /* a zip's dates are local */
    "/proc/kallsyms", "/sys/kernel/notes",                                        /* the kernel's names, for perf.data */
#ifdef SANDBOX_SANITIZED
    "/proc", "/proc/self/exe",
#endif
};
/* clang-format on */

/* The kernel's landlock_ruleset_attr as of version 6, which is newer than many systems' headers. */
struct landlock_rights {
    uint64_t files, network, scopes;
};

/* Every right that this version knows, so that none is left unless a rule gives it. */
static struct landlock_rights all_rights(long version) {
    int file_rights = version >= 5 ? 16 : version >= 3 ? 15 : version == 2 ? 14 : 13;
    enum { BIND_AND_CONNECT = 3, ABSTRACT_SOCKETS_AND_SIGNALS = 3 };
    return (struct landlock_rights){(UINT64_C(1) << file_rights) - 1, version >= 4 ? BIND_AND_CONNECT : 0,
                                    version >= 6 ? ABSTRACT_SOCKETS_AND_SIGNALS : 0};
}

static bool add_rule(int ruleset, int descriptor, uint64_t access) {
    struct landlock_path_beneath_attr rule = {.allowed_access = access, .parent_fd = descriptor};
    return syscall(SYS_landlock_add_rule, ruleset, LANDLOCK_RULE_PATH_BENEATH, &rule, 0) == 0;
}

/* A file refuses a folder's right. A pipe takes no rule, and needs none. */
static void allow_reading(int ruleset, const char *path) {
    int descriptor = open(path, O_PATH | O_CLOEXEC);
    if (descriptor < 0)
        return;
    if (!add_rule(ruleset, descriptor, LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_READ_DIR))
        add_rule(ruleset, descriptor, LANDLOCK_ACCESS_FS_READ_FILE);
    close(descriptor);
}

int landlock_enter(const struct sandbox *sandbox) {
    long version = syscall(SYS_landlock_create_ruleset, NULL, 0, LANDLOCK_CREATE_RULESET_VERSION);
    struct landlock_rights rights = all_rights(version);
    int ruleset = version > 0 ? (int)syscall(SYS_landlock_create_ruleset, &rights, sizeof rights, 0) : -1;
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
