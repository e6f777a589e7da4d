#include "sources/native/offcpu/lock_owner.h"

#include <linux/futex.h>
#include <sys/syscall.h>

#include "sources/native/process_files.h"
#include "system/procfs.h"

/* From glibc's struct __pthread_mutex_s and __pthread_rwlock_arch_t, on 64-bit machines. A read-write lock has two
 * futexes, which share the eight bytes at offset 8, and its writer at 24. */
enum { MUTEX_CONTENDED = 2, MUTEX_OWNER = 8, RWLOCK_WRITER = 16 };

static bool stack_contains(const struct pool *pool, stack_id id, const char *name) {
    struct stack stack = pool_stack(pool, id);
    for (size_t i = 0; i < stack.depth; i++)
        if (strstr(pool_function(pool, pool_frame(pool, stack.frames[i])->function), name))
            return true;
    return false;
}

/* The address of the lock's owner field. It is 0 for a wait with a timeout, and for a process-shared lock. */
static uint64_t owner_address(const struct pool *pool, const struct proc_thread *thread) {
    uint64_t futex = thread->arguments[0];
    unsigned operation = (unsigned)thread->arguments[1] & ~(unsigned)FUTEX_CLOCK_REALTIME;
    if (!thread->blocked || thread->kind != WAIT_KIND_LOCK || thread->syscall != SYS_futex || thread->arguments[3])
        return 0;
    if (operation == FUTEX_WAIT_PRIVATE && (uint32_t)thread->arguments[2] == MUTEX_CONTENDED &&
        (stack_contains(pool, thread->stack, "pthread_mutex_") || stack_contains(pool, thread->stack, "pthread_cond_")))
        return futex + MUTEX_OWNER;
    if (operation == FUTEX_WAIT_BITSET_PRIVATE && stack_contains(pool, thread->stack, "pthread_rwlock_"))
        return (futex & ~UINT64_C(7)) + RWLOCK_WRITER;
    return 0;
}

/* The thread's tid in its own PID namespace, which is what a lock stores. */
static pid_t namespace_tid(struct native_thread thread) {
    AUTO(arena) scratch = arena_new();
    struct bytes ids =
        procfs_line(procfs_read(scratch, "/proc/%d/task/%d/status", (int)thread.pid, (int)thread.tid), "NSpid");
    int64_t id = thread.tid;
    for (int64_t next = 0; bytes_to_int(bytes_word(&ids), &next);)
        id = next;
    return (pid_t)id;
}

/* The tid that is stored in the lock that the thread waits for, or 0. */
static pid_t read_owner(const struct pool *pool, const struct proc_thread *thread) {
    uint64_t address = owner_address(pool, thread);
    pid_t owner = 0;
    if (!address || process_files_read_memory(thread->id.tid, address, &owner, sizeof owner) != sizeof owner)
        return 0;
    return owner;
}

void lock_owner_find(const struct pool *pool, const struct proc_thread *threads, size_t count, pid_t *owners) {
    bool has_owners = false;
    for (size_t i = 0; i < count; i++) {
        owners[i] = read_owner(pool, &threads[i]);
        if (owners[i])
            has_owners = true;
    }
    if (!has_owners)
        return;

    /* Translate the tids from the process's PID namespace to ours. */
    AUTO(interner) namespace_tids = interner_new();
    AUTO_VEC(pid_t) tids = {0};
    for (size_t i = 0; i < count; i++) {
        pid_t tid = namespace_tid(threads[i].id);
        *vec_at(&tids, interner_add(namespace_tids, KEY_OF(tid))) = threads[i].id.tid;
    }
    for (size_t i = 0; i < count; i++) {
        if (!owners[i])
            continue;
        uint32_t index = interner_find(namespace_tids, KEY_OF(owners[i]));
        owners[i] = index < tids.count ? tids.items[index] : LOCK_OWNER_GONE;
    }
}
