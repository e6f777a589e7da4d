/* A seccomp filter that allows the system calls needed to read and compute. Any other fails with EPERM.
 * The BPF is built here because libseccomp takes longer to build it than triage takes for a small bundle. */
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

/* These have the same number on every architecture, and are newer than some systems' headers. */
enum { CLONE3 = 435, FACCESSAT2 = 439, LANDLOCK_CREATE = 444, LANDLOCK_ADD, LANDLOCK_RESTRICT };
#define GET_TERMINAL_2 0x802c542aU /* TCGETS2, whose header clashes with the C library's */

/* Allows `call` if (the low 32 bits of `argument` & `mask`) == `value`. With a mask of 0, it is always allowed. */
struct syscall_rule {
    uint32_t call, argument, mask, value;
};

/* clang-format off */
#define ANY(name) {.call = SYS_##name}
#define WITH(name, argument, value) {SYS_##name, (argument), UINT32_MAX, (value)}
#define WITHOUT(name, argument, flags) {SYS_##name, (argument), (flags), 0}
#define WRITE_FLAGS (O_ACCMODE | O_CREAT | O_TRUNC)

static const struct syscall_rule base_rules[] = {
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

    /* These are safe because only stream socket pairs can be created, and those cannot send to another address. */
    ANY(sendmsg), ANY(recvmsg),
#ifdef __x86_64__
    ANY(stat), ANY(lstat), ANY(access), ANY(readlink), ANY(poll), ANY(pipe), ANY(dup2), ANY(time),
    WITHOUT(open, 1, WRITE_FLAGS),
#endif
    WITH(socketpair, 1, SOCK_STREAM),
    WITHOUT(openat, 2, WRITE_FLAGS),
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

static const struct syscall_rule fork_rules[] = {
    {SYS_clone, 0, ~(uint32_t)(CLONE_CHILD_SETTID | CLONE_CHILD_CLEARTID), SIGCHLD},
#ifdef __x86_64__
    ANY(fork),
#endif
    ANY(kill), ANY(tgkill), ANY(tkill), ANY(set_tid_address), WITH(prctl, 0, PR_SET_PDEATHSIG),
    WITH(prctl, 0, PR_SET_NO_NEW_PRIVS), ANY(seccomp),
    {.call = LANDLOCK_CREATE}, {.call = LANDLOCK_ADD}, {.call = LANDLOCK_RESTRICT},
};
/* clang-format on */

typedef VEC(struct sock_filter) filter_code;

static void emit(filter_code *filter, uint16_t code, uint32_t operand) {
    vec_push(filter, (struct sock_filter){.code = code, .k = operand});
}

static void emit_load(filter_code *filter, size_t offset) {
    emit(filter, BPF_LD | BPF_W | BPF_ABS, (uint32_t)offset);
}

/* Skips the next `count` instructions unless the accumulator equals `value`. */
static void emit_skip_unless(filter_code *filter, uint32_t value, uint8_t count) {
    vec_push(filter, (struct sock_filter){.code = BPF_JMP | BPF_JEQ | BPF_K, .jf = count, .k = value});
}

/* The accumulator holds the system call number before and after each rule. */
static void emit_rule(filter_code *filter, const struct syscall_rule *rule) {
    if (!rule->mask) {
        emit_skip_unless(filter, rule->call, 1);
        emit(filter, BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
        return;
    }
    emit_skip_unless(filter, rule->call, 5);
    emit_load(filter, offsetof(struct seccomp_data, args) + rule->argument * sizeof(uint64_t));
    emit(filter, BPF_ALU | BPF_AND | BPF_K, rule->mask);
    emit_skip_unless(filter, rule->value, 1);
    emit(filter, BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
    emit_load(filter, offsetof(struct seccomp_data, nr));
}

static filter_code build_filter(const struct sandbox *sandbox) {
    filter_code filter = {0};
    emit_load(&filter, offsetof(struct seccomp_data, arch));
    vec_push(&filter, (struct sock_filter){.code = BPF_JMP | BPF_JEQ | BPF_K, .jt = 1, .k = ARCHITECTURE});
    emit(&filter, BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM);
    emit_load(&filter, offsetof(struct seccomp_data, nr));
    for (size_t i = 0; i < COUNT_OF(base_rules); i++)
        emit_rule(&filter, &base_rules[i]);
    if (sandbox->forks) {
        for (size_t i = 0; i < COUNT_OF(fork_rules); i++)
            emit_rule(&filter, &fork_rules[i]);
    } else {
        emit_rule(&filter, &(struct syscall_rule)WITH(tgkill, 0, (uint32_t)getpid())); /* for abort */
    }
    /* A filter cannot read clone3's flags. ENOSYS makes the C library fall back to clone. */
    emit_skip_unless(&filter, CLONE3, 1);
    emit(&filter, BPF_RET | BPF_K, SECCOMP_RET_ERRNO | ENOSYS);
    emit(&filter, BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM);
    return filter;
}

bool seccomp_enter(const struct sandbox *sandbox) {
    AUTO_FREE filter_code filter = build_filter(sandbox);
    struct sock_fprog program = {(unsigned short)filter.count, filter.items};
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0)
        return false;
    /* Before Linux 5.16, a filter without SPEC_ALLOW also enables slow speculation mitigations. Very old kernels
     * reject the flag. */
    if (syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_SPEC_ALLOW, &program) == 0)
        return true;
    return syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, &program) == 0;
}

#else

bool seccomp_enter(const struct sandbox *sandbox) {
    (void)sandbox;
    return false;
}

#endif
