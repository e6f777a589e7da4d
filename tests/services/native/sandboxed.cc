// Installs a seccomp filter that kills the process for any system call that it does not make itself.
//   sandboxed allocate        then allocates on a deep stack, in a thread, in a coroutine and in a forked child, and waits
//   sandboxed exec COMMAND    forbids only what a sampler might call, and executes the command
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include <cstddef>
#include <cstdlib>
#include <cstring>
#include <initializer_list>
#include <vector>

#define NAMED __attribute__((noipa))

namespace sandboxed {
constexpr size_t KiB = 1 << 10, LARGE = 16 << 20;
void *volatile latest;

void install_filter(std::initializer_list<unsigned> calls, unsigned if_listed, unsigned otherwise) {
    std::vector<sock_filter> steps = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr))};
    for (unsigned call : calls) {
        steps.push_back(BPF_JUMP(BPF_JMP | BPF_JEQ, call, 0, 1));
        steps.push_back(BPF_STMT(BPF_RET, if_listed));
    }
    steps.push_back(BPF_STMT(BPF_RET, otherwise));
    sock_fprog program = {static_cast<unsigned short>(steps.size()), steps.data()};
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 || prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) != 0)
        abort();
}

NAMED void keep() {
    volatile char password[] = "PRIVATE!PRIVATE!PRIVATE!";
    latest = malloc(LARGE + 0 * password[0]);
}

// Each level takes a page, so the stack is far deeper than the part that is copied.
NAMED void descend(int levels) {
    volatile char page[4 * KiB];
    page[0] = 0;
    levels ? descend(levels - 1) : keep();
    page[1] = page[0];
}

NAMED void in_coroutine() {
    keep();
    latest = nullptr;
}

NAMED void *in_thread(void *) {
    descend(20);
    return nullptr;
}

// The coroutine's stack ends at a page that can't be read.
void run_coroutine() {
    ucontext_t caller, coroutine;
    getcontext(&coroutine);
    coroutine.uc_stack = {mmap(nullptr, 128 * KiB, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 0, 64 * KiB};
    mprotect(coroutine.uc_stack.ss_sp, 64 * KiB, PROT_READ | PROT_WRITE);
    coroutine.uc_link = &caller;
    makecontext(&coroutine, in_coroutine, 0);
    swapcontext(&caller, &coroutine);
}

NAMED void in_child() {
    keep();
    char line;
    _exit(write(1, "done\n", 5) != 5 || read(0, &line, 1) < 0);
}

int allocate() {
    install_filter({SYS_read, SYS_write, SYS_brk, SYS_mmap, SYS_mprotect, SYS_munmap, SYS_madvise, SYS_clone, SYS_clone3,
                    SYS_rseq, SYS_set_robust_list, SYS_rt_sigprocmask, SYS_rt_sigaction, SYS_futex, SYS_wait4, SYS_exit,
                    SYS_exit_group},
                   SECCOMP_RET_ALLOW, SECCOMP_RET_KILL_PROCESS);
    descend(20);
    pthread_t thread;
    pthread_create(&thread, nullptr, in_thread, nullptr);
    pthread_join(thread, nullptr);
    run_coroutine();
    if (fork() == 0)
        in_child();
    int status = 1;
    wait(&status);
    return status != 0;
}
} // namespace sandboxed

int main(int argc, char **argv) {
    alarm(120);
    if (argc < 3)
        return sandboxed::allocate();
    sandboxed::install_filter({SYS_shmat, SYS_shmctl, SYS_shmdt, SYS_process_vm_readv, SYS_madvise},
                              SECCOMP_RET_KILL_PROCESS, SECCOMP_RET_ALLOW);
    execvp(argv[2], argv + 2);
    return 127;
}
