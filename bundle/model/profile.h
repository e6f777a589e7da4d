/* Stacks with values: the one shape that every profile format decodes into. */
#pragma once

#include "base/error.h"
#include "base/vec.h"
#include "model/pool.h"

enum profile_kind {
    PROFILE_OTHER,
    PROFILE_CPU,
    PROFILE_WALL,
    PROFILE_HEAP,
    PROFILE_ALLOCS, /* Go's second view of its heap profile: the same samples, another default type */
    PROFILE_GOROUTINE,
    PROFILE_GOROUTINE_LEAK,
    PROFILE_MUTEX,
    PROFILE_BLOCK,
    PROFILE_THREADCREATE,
    PROFILE_THREAD, /* where each of a native process's threads stands */
    PROFILE_OFFCPU, /* the time that its threads spend blocked */
    PROFILE_IO,     /* its reads, writes and syncs of files */
    PROFILE_EXCEPTION,
    /* From a Go execution trace, which gives all from the first of these to the last. */
    PROFILE_SYNC,     /* time blocked on locks, channels and conditions */
    PROFILE_NET,      /* on the network */
    PROFILE_SYSCALL,  /* in system calls */
    PROFILE_SCHED,    /* waiting for a processor, by the stack that made the goroutine runnable */
    PROFILE_WAKEUP,   /* the time of PROFILE_SYNC, by the stack that ended each wait */
    PROFILE_SPAWN,    /* where goroutines are started */
    PROFILE_ASSIST,   /* where they are made to help the garbage collector */
    PROFILE_PAUSE,    /* where the world is stopped */
    PROFILE_ACTIVITY, /* what the time of goroutines goes to, by their outermost function */
    PROFILE_KIND_COUNT
};

enum profile_span {
    PROFILE_WINDOW,     /* what happened from `time` for `duration`: windows that don't overlap can be added */
    PROFILE_SNAPSHOT,   /* how things stood at `time` */
    PROFILE_CUMULATIVE, /* what had happened by `time`, since the process started */
};

/* Labels on the samples of a goroutine dump, beside the program's own. */
#define LABEL_STATE "goroutine.state"     /* text, as in "chan receive" */
#define LABEL_MINUTES "goroutine.minutes" /* a number: how long it has waited, at least */
#define LABEL_CREATOR "goroutine.creator" /* text: the function that started it */
#define LABEL_TRUNCATED "stack.cut"       /* the number 1, where the source says that it left frames out */

/* Labels on the samples of a thread snapshot, and of disk I/O. */
#define LABEL_LOCK_OWNER "lock.owner"     /* a number: the "tid" of the thread that holds the lock that it waits for */
#define LABEL_TIMESLICES "thread.turns"   /* a number: how often it has been given a CPU */
#define LABEL_STALLED_TIME "thread.still" /* nanoseconds: for how long it has stood where it is, at least */
#define LABEL_FILE "file"                 /* text: a path */

/* On the samples of allocations and exceptions. */
#define LABEL_TYPE "type" /* text: the class of what was allocated or thrown */

/* Labels on the samples from a Go execution trace. All are text. */
#define LABEL_REASON "reason" /* wakeup, pause: the runtime's, such as "chan receive" or "GC mark termination" */
#define LABEL_WAITER "waiter" /* wakeup: the function that waited */
#define LABEL_WAIT "wait"     /* wakeup: what that had called, such as "sync.(*Mutex).Lock" */
#define LABEL_STARTS "starts" /* spawn: the new goroutine's function */

struct value_type {
    string_id type, unit;
};

struct sample {
    stack_id stack;
    labels_id labels;
};

enum object_use {
    OBJECT_ARGUMENT, /* a frame was given its address */
    OBJECT_HELD,     /* the thread holds it as a lock */
    OBJECT_AWAITED,  /* the thread waits for it */
};

/* An address that a dump shows on a thread's stack. */
struct object_ref {
    uint64_t address;
    uint32_t depth;    /* of the frame, from the leaf */
    uint8_t position;  /* among the frame's arguments; a method's receiver is 0 */
    uint8_t use;       /* an enum object_use */
    bool may_be_stale; /* Go marks it with "?": the slot may hold an older value */
};

/* One goroutine or thread of a dump. Of very many with one stack, only an even sample is listed. */
struct dump_thread {
    int64_t id, parent; /* 0: unknown */
    struct sample sample;
    uint32_t count;                /* how many it stands for */
    uint32_t first_ref, ref_count; /* its part of the profile's `refs` */
};

struct profile {
    struct pool *pool;   /* borrowed */
    const char *file;    /* where in the bundle it came from, or NULL; borrowed */
    const char *process; /* tells apart the dumps of several processes in one log; or NULL. It lives in the pool */
    enum profile_kind kind;
    enum profile_span span;
    int64_t time, duration; /* 0: unknown */
    bool derived;           /* made from other profiles in the same bundle */
    bool dump;              /* from a goroutine dump, so it has the labels above */
    bool go_text;           /* in Go's `debug=1` form, which leaves out the runtime's frames at the leaf */
    bool mangled_names;     /* its functions are named as in a symbol table, so they may need demangling */
    bool keep_mangled;      /* other tools show those as they are, so a table to compare with theirs does too */

    VEC(struct value_type) types;
    size_t default_type;
    struct value_type period_type;
    int64_t period;
    VEC(string_id) comments;
    string_id drop_frames, keep_frames; /* patterns that stack_rewrite_prune has yet to apply */

    VEC(struct sample) samples; /* the same stack and labels may come more than once */
    VEC(int64_t) values;        /* a row per sample, a column per type */
    VEC(int64_t) cumulative;    /* a row per function, where the stacks were not kept; see function_totals.h */

    VEC(struct dump_thread) threads; /* only in a dump */
    VEC(struct object_ref) refs;
};

struct profile *profile_new(struct pool *pool);

/* One with `model`'s description and sample types, and no samples. */
struct profile *profile_new_like(const struct profile *model);

void profile_free(struct profile *profile);
DEFINE_AUTO(profile, profile_free)

/* Adds a sample type, which becomes the default. All types come before the first sample. */
void profile_add_type(struct profile *profile, const char *type, const char *unit);

/* `values` has one for each sample type. */
void profile_add_sample(struct profile *profile, stack_id stack, labels_id labels, const int64_t *values);

static inline int64_t *profile_values(const struct profile *profile, size_t sample) {
    return &profile->values.items[sample * profile->types.count];
}

/* Values come from untrusted files, so sums wrap around, as pprof's do, instead of being undefined. */
static inline int64_t wrapping_add(int64_t a, int64_t b) {
    return (int64_t)((uint64_t)a + (uint64_t)b);
}

static inline int64_t wrapping_abs(int64_t value) {
    return value < 0 ? (int64_t) - (uint64_t)value : value;
}

const char *profile_type_name(const struct profile *profile, size_t sample_type);
const char *profile_type_unit(const struct profile *profile, size_t sample_type);

/* Finds a sample type by name. As in pprof, "inuse_space" also finds one called "space". */
bool profile_find_type(const struct profile *profile, const char *name, size_t *sample_type);

/* The sum of one sample type's absolute values, as pprof counts it: of the base alone, in a `-diff_base` profile. */
int64_t profile_total(const struct profile *profile, size_t sample_type);

/* Adds `other`'s samples and duration to `into`. They must share a pool, and the sample types must agree.
 * `other` is left as it was. */
struct error *profile_merge(struct profile *into, const struct profile *other) MUST_USE;

/* Joins samples that have the same stack and labels, and drops those whose values are all zero. */
void profile_compact(struct profile *profile);

/* What a sample type or a perf event measures, by its name alone. */
enum profile_kind profile_kind_of_type(const char *type);

/* Sets `kind` and `span` from the sample types, the duration and the stacks. */
void profile_classify(struct profile *profile);

/* Sets both where the kind is known from elsewhere. */
void profile_set_kind(struct profile *profile, enum profile_kind kind);

/* "cpu", "heap" and so on: the words of `--profile` and of the manifest. */
const char *profile_kind_name(enum profile_kind kind);
bool profile_kind_parse(struct bytes name, enum profile_kind *kind);
