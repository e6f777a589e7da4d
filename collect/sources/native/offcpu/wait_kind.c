#include "sources/native/offcpu/wait_kind.h"

#include "parse/regex.h"

#define STARTS(names) "^_*(?:GI_+)?(?:libc_|new_)?(?:" names ")"

static const char *const function_patterns[WAIT_KIND_COUNT] = {
    [WAIT_KIND_OTHER] = STARTS("(?:anon_)?pipe_(?:read|write)|do_wait|n_tty_read|do_signal_stop|ptrace_stop"),
    [WAIT_KIND_LOCK] =
        STARTS("lll_lock_wait|pthread_(?:mutex|rwlock)_\\w*lock") "|::(?:lock|read|write)_contended$"
                                                                  "|::Raw(?:Mutex|RwLock)::lock_|^absl::.*Mutex::Lock",
    [WAIT_KIND_CONDITION] =
        STARTS("futex|pthread_(?:cond|barrier|clockjoin|join)|sem_\\w*wait") "|[:.]futex(?:_wait)?$",
    [WAIT_KIND_DISK] = STARTS("io_schedule|folio_wait|wait_on_(?:page|buffer)|jbd2_|ext4_|xfs_|xlog_|btrfs_|nfs_|blk_"
                              "|submit_bio|rq_qos_wait|balance_dirty_pages|filemap_|vfs_fsync"
                              "|(?:f(?:data)?sync|msync|sync_file_range|p(?:read|write)v?(?:64)?)$"),
    [WAIT_KIND_NETWORK] = STARTS("sk_(?:stream_)?wait|skb_wait|sock_|tcp_|inet_|unix_|ep_poll|do_epoll|do_(?:sys_)?poll"
                                 "|do_select|poll_schedule|(?:epoll_p?wait2?|p?poll|p?select|accept4?|connect"
                                 "|(?:recv|send)(?:from|to|m?msg)?)$"),
    [WAIT_KIND_SLEEP] = STARTS("(?:do_|hrtimer_|clock_)?nanosleep|(?:do_)?sig(?:timedwait|suspend)|pause$"),
};

struct wait_kinds {
    struct pool *pool;
    struct regex *patterns[WAIT_KIND_COUNT];
    VEC(uint8_t) by_function; /* a cache of kind_of_frame's result plus 1; 0 if it is not known yet */
};

static void wait_kind_free(void *object) {
    struct wait_kinds *kinds = object;
    for (size_t i = 0; i < WAIT_KIND_COUNT; i++)
        regex_free(kinds->patterns[i]);
    vec_free(&kinds->by_function);
}

struct wait_kinds *wait_kind_new(struct arena *arena, struct pool *pool) {
    struct wait_kinds *kinds = arena_one(arena, struct wait_kinds);
    kinds->pool = pool;
    for (size_t i = 0; i < WAIT_KIND_COUNT; i++)
        kinds->patterns[i] = regex_must_compile(function_patterns[i]);
    arena_defer(arena, wait_kind_free, kinds);
    return kinds;
}

/* Returns WAIT_KIND_COUNT if the function matches no pattern. */
static enum wait_kind kind_of_frame(struct wait_kinds *kinds, frame_id frame) {
    function_id function = pool_frame(kinds->pool, frame)->function;
    uint8_t *found = vec_at(&kinds->by_function, function);
    if (!*found) {
        struct bytes name = bytes_of(pool_function(kinds->pool, function));
        uint8_t kind = 0;
        while (kind < WAIT_KIND_COUNT && !regex_matches(kinds->patterns[kind], name))
            kind++;
        *found = kind + 1;
    }
    return (enum wait_kind)(*found - 1);
}

/* The innermost matching frame sets the kind. A futex wait is the exception: it is a lock wait if one of its callers
 * is a lock function. */
enum wait_kind wait_kind_of(struct wait_kinds *kinds, struct stack stack) {
    bool in_futex = false;
    for (size_t i = 0; i < stack.depth; i++) {
        enum wait_kind kind = kind_of_frame(kinds, stack.frames[i]);
        if (kind == WAIT_KIND_CONDITION)
            in_futex = true;
        if (kind == WAIT_KIND_LOCK || (!in_futex && kind != WAIT_KIND_COUNT))
            return kind;
    }
    return in_futex ? WAIT_KIND_CONDITION : WAIT_KIND_OTHER;
}
