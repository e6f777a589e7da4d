/* Allows the system calls of a program that only computes and reads; any other fails with EPERM.
 * The filter is put together here because libseccomp takes longer over that than triage takes over a small bundle. */
#include "sandbox/mechanisms.h"

#if defined CPROF_SECCOMP && (defined __x86_64__ || defined __AARCH64EL__) && defined __LP64__

#include <errno.h>
#include <fcntl.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <signal.h>
#include <stdint.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/vec.h"

#ifdef __x86_64__
#define ARCHITECTURE AUDIT_ARCH_X86_64
#else
#define ARCHITECTURE AUDIT_ARCH_AARCH64
#endif

/* These have one number on every architecture, and are newer than some systems' headers. */
enum { CLONE3 = 435, FACCESSAT2 = 439, LANDLOCK_CREATE = 444, LANDLOCK_ADD, LANDLOCK_RESTRICT };
#define GET_TERMINAL_2 0x802c542aU /* TCGETS2, whose header clashes with the C library's */

/* A call is allowed if the low half of that argument, under `mask`, is `value`; so always, with no mask. */
struct syscall_rule {
    uint32_t call, argument, mask, value;
};

/* clang-format off */
#define ANY(name) {.call = SYS_##name}
#define WITH(name, argument, value) {SYS_##name, (argument), UINT32_MAX, (value)}
#define WITHOUT(name, argument, flags) {SYS_##name, (argument), (flags), 0}
#define CHANGING (O_ACCMODE | O_CREAT | O_TRUNC)

static const struct syscall_rule usual[] = {
    ANY(read), ANY(write), ANY(readv), ANY(writev), ANY(pread64), ANY(lseek), ANY(close), ANY(dup), ANY(dup3),
    ANY(pipe2), ANY(eventfd2), ANY(ppoll), ANY(fadvise64), ANY(readahead),

    ANY(fstat), ANY(newfstatat), ANY(statx), ANY(getdents64), ANY(faccessat), {.call = FACCESSAT2}, ANY(readlinkat),
    ANY(getcwd),

    ANY(brk), ANY(mmap), ANY(munmap), ANY(mremap), ANY(mprotect), ANY(madvise),

    ANY(futex), ANY(set_robust_list), ANY(rseq), ANY(sched_yield), ANY(sched_getaffinity), ANY(membarrier),
    ANY(rt_sigaction), ANY(rt_sigprocmask), ANY(rt_sigreturn), ANY(sigaltstack), ANY(restart_syscall),
    ANY(wait4), ANY(exit), ANY(exit_group),

    ANY(clock_gettime), ANY(gettimeofday), ANY(clock_nanosleep), ANY(nanosleep), ANY(getrandom), ANY(getrusage),
    ANY(sysinfo), ANY(getpid), ANY(getppid), ANY(gettid), ANY(getuid), ANY(geteuid),

    /* A pair of stream sockets can't be pointed at any other address. */
    ANY(sendmsg), ANY(recvmsg),
#ifdef __x86_64__
    ANY(stat), ANY(lstat), ANY(access), ANY(readlink), ANY(poll), ANY(pipe), ANY(dup2), ANY(time),
    WITHOUT(open, 1, CHANGING),
#endif
    WITH(socketpair, 1, SOCK_STREAM),
    WITHOUT(openat, 2, CHANGING),
    {SYS_clone, 0, CLONE_THREAD, CLONE_THREAD},
    WITH(fcntl, 1, F_GETFD), WITH(fcntl, 1, F_SETFD), WITH(fcntl, 1, F_GETFL), WITH(fcntl, 1, F_SETFL),
    WITH(fcntl, 1, F_DUPFD_CLOEXEC),
    WITH(ioctl, 1, TCGETS), WITH(ioctl, 1, GET_TERMINAL_2), WITH(ioctl, 1, TIOCGWINSZ),
    WITH(prctl, 0, PR_SET_NAME), WITH(prlimit64, 0, 0),
#ifdef SANDBOX_SANITIZED
    ANY(ptrace), ANY(getrlimit), {SYS_clone, 0, CLONE_UNTRACED, CLONE_UNTRACED},
    WITH(prctl, 0, PR_GET_DUMPABLE), WITH(prctl, 0, PR_SET_PTRACER), WITH(prctl, 0, PR_SET_PDEATHSIG),
#ifdef __x86_64__
    ANY(getdents),
#endif
#endif
};

static const struct syscall_rule for_parents[] = {
    {SYS_clone, 0, ~(uint32_t)(CLONE_CHILD_SETTID | CLONE_CHILD_CLEARTID), SIGCHLD},
#ifdef __x86_64__
    ANY(fork),
#endif
    ANY(kill), ANY(tgkill), ANY(tkill), ANY(set_tid_address), WITH(prctl, 0, PR_SET_PDEATHSIG),
    WITH(prctl, 0, PR_SET_NO_NEW_PRIVS), ANY(seccomp),
    {.call = LANDLOCK_CREATE}, {.call = LANDLOCK_ADD}, {.call = LANDLOCK_RESTRICT},
};
/* clang-format on */

typedef VEC(struct sock_filter) program;

static void add(program *filter, uint16_t code, uint32_t operand) {
    vec_push(filter, (struct sock_filter){.code = code, .k = operand});
}

static void load(program *filter, size_t offset) {
    add(filter, BPF_LD | BPF_W | BPF_ABS, (uint32_t)offset);
}

/* Passes over `otherwise` instructions unless the accumulator is `value`. */
static void when(program *filter, uint32_t value, uint8_t otherwise) {
    vec_push(filter, (struct sock_filter){.code = BPF_JMP | BPF_JEQ | BPF_K, .jf = otherwise, .k = value});
}

/* The call's number is in the accumulator, before and after. */
static void add_rules(program *filter, const struct syscall_rule *rules, size_t count) {
    for (const struct syscall_rule *rule = rules; rule < rules + count; rule++) {
        when(filter, rule->call, rule->mask ? 5 : 1);
        if (rule->mask) {
            load(filter, offsetof(struct seccomp_data, args) + rule->argument * sizeof(uint64_t));
            add(filter, BPF_ALU | BPF_AND | BPF_K, rule->mask);
            when(filter, rule->value, 1);
        }
        add(filter, BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
        if (rule->mask)
            load(filter, offsetof(struct seccomp_data, nr));
    }
}

static program build(const struct sandbox *sandbox) {
    program filter = {0};
    load(&filter, offsetof(struct seccomp_data, arch));
    vec_push(&filter, (struct sock_filter){.code = BPF_JMP | BPF_JEQ | BPF_K, .jt = 1, .k = ARCHITECTURE});
    add(&filter, BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM);
    load(&filter, offsetof(struct seccomp_data, nr));
    add_rules(&filter, usual, COUNT_OF(usual));
    if (sandbox->forks)
        add_rules(&filter, for_parents, COUNT_OF(for_parents));
    else
        add_rules(&filter, &(struct syscall_rule)WITH(tgkill, 0, (uint32_t)getpid()), 1); /* for abort */
    /* A filter can't see clone3's flags. With this answer, the C library falls back on clone. */
    when(&filter, CLONE3, 1);
    add(&filter, BPF_RET | BPF_K, SECCOMP_RET_ERRNO | ENOSYS);
    add(&filter, BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM);
    return filter;
}

bool seccomp_enter(const struct sandbox *sandbox) {
    AUTO_FREE program filter = build(sandbox);
    struct sock_fprog loaded = {(unsigned short)filter.count, filter.items};
    /* Before Linux 5.16 a filter also turns on costly guards against speculation, unless it asks not to. */
    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
           (syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_SPEC_ALLOW, &loaded) == 0 ||
            syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, &loaded) == 0);
}

#else

bool seccomp_enter(const struct sandbox *sandbox) {
    (void)sandbox;
    return false;
}

#endif
