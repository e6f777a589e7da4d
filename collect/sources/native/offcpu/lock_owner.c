#include "sources/native/offcpu/lock_owner.h"

#include <linux/futex.h>
#include <sys/syscall.h>

#include "sources/native/offcpu/remote_unwind.h"
#include "sources/system/procfs.h"

/* From glibc's struct __pthread_mutex_s and __pthread_rwlock_arch_t, on 64-bit machines. A read-write lock has two
 * futexes, which share the eight bytes at offset 8, and its writer at 24. */
enum { MUTEX_CONTENDED = 2, MUTEX_OWNER = 8, RWLOCK_WRITER = 16 };

static bool passes_through(const struct pool *pool, stack_id id, const char *name) {
    struct stack stack = pool_stack(pool, id);
    for (size_t i = 0; i < stack.depth; i++)
        if (strstr(pool_function(pool, pool_frame(pool, stack.frames[i])->function), name))
            return true;
    return false;
}

/* 0 for a wait that ends by itself, and for a lock that other processes share. */
static uint64_t owner_address(const struct pool *pool, const struct proc_thread *thread) {
    uint64_t futex = thread->arguments[0];
    unsigned operation = (unsigned)thread->arguments[1] & ~(unsigned)FUTEX_CLOCK_REALTIME;
    if (!thread->blocked || thread->kind != WAIT_KIND_LOCK || thread->syscall != SYS_futex || thread->arguments[3])
        return 0;
    if (operation == FUTEX_WAIT_PRIVATE && (uint32_t)thread->arguments[2] == MUTEX_CONTENDED &&
        (passes_through(pool, thread->stack, "pthread_mutex_") || passes_through(pool, thread->stack, "pthread_cond_")))
        return futex + MUTEX_OWNER;
    if (operation == FUTEX_WAIT_BITSET_PRIVATE && passes_through(pool, thread->stack, "pthread_rwlock_"))
        return (futex & ~UINT64_C(7)) + RWLOCK_WRITER;
    return 0;
}

/* The id by which a thread knows itself, which in a container is not ours. */
static pid_t inner_id(struct native_thread thread) {
    AUTO(arena) scratch = arena_new();
    struct bytes ids =
        procfs_line(procfs_read(scratch, "/proc/%d/task/%d/status", (int)thread.pid, (int)thread.tid), "NSpid");
    int64_t id = thread.tid;
    for (int64_t next = 0; bytes_to_int(bytes_word(&ids), &next);)
        id = next;
    return (pid_t)id;
}

void lock_owner_find(const struct pool *pool, const struct proc_thread *threads, size_t count, pid_t *owners) {
    bool any = false;
    for (size_t i = 0; i < count; i++) {
        uint64_t address = owner_address(pool, &threads[i]);
        if (!address || remote_read(threads[i].id.tid, address, &owners[i], sizeof *owners) != sizeof *owners)
            owners[i] = 0;
        any |= owners[i] != 0;
    }
    AUTO(interner) ids = interner_new();
    AUTO_VEC(pid_t) tids = {0};
    for (size_t i = 0; any && i < count; i++) {
        pid_t id = inner_id(threads[i].id);
        *vec_at(&tids, interner_add(ids, KEY_OF(id))) = threads[i].id.tid;
    }
    for (size_t i = 0; i < count; i++) {
        uint32_t position = interner_find(ids, KEY_OF(owners[i]));
        owners[i] = !owners[i] ? 0 : position < tids.count ? tids.items[position] : LOCK_OWNER_GONE;
    }
}
