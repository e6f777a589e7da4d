/* A profile is a list of samples, each with a stack, labels and one value for each sample type. It follows pprof's
 * model, and every profile format is decoded into it. */
#pragma once

#include "base/error.h"
#include "base/vec.h"
#include "model/pool.h"

enum profile_kind {
    PROFILE_OTHER,
    PROFILE_CPU,
    PROFILE_WALL,
    PROFILE_HEAP,
    PROFILE_ALLOCS, /* Go's heap profile with another default sample type */
    PROFILE_GOROUTINE,
    PROFILE_GOROUTINE_LEAK,
    PROFILE_MUTEX,
    PROFILE_BLOCK,
    PROFILE_THREADCREATE,
    PROFILE_THREAD, /* the current stack of each thread of a process */
    PROFILE_OFFCPU, /* the time that threads spend blocked */
    PROFILE_IO,     /* file reads, writes and syncs */
    PROFILE_EXCEPTION,
    /* The rest come from a Go execution trace. Its reader relies on their being consecutive. */
    PROFILE_SYNC,     /* time blocked on locks, channels and conditions */
    PROFILE_NET,      /* time blocked on the network */
    PROFILE_SYSCALL,  /* time in system calls */
    PROFILE_SCHED,    /* time waiting for a processor, by the stack that made the goroutine runnable */
    PROFILE_WAKEUP,   /* the time of PROFILE_SYNC, by the stack that ended each wait */
    PROFILE_SPAWN,    /* where goroutines are started */
    PROFILE_ASSIST,   /* where goroutines have to assist the garbage collector */
    PROFILE_PAUSE,    /* where the world is stopped */
    PROFILE_ACTIVITY, /* how goroutines spend their time, by their entry function */
    PROFILE_KIND_COUNT
};

/* A set of kinds. */
typedef uint32_t profile_kinds;
#define PROFILE_KIND_BIT(kind) ((profile_kinds)1 << (kind))
#define PROFILE_ALL_KINDS (PROFILE_KIND_BIT(PROFILE_KIND_COUNT) - 1)

enum profile_span {
    PROFILE_WINDOW,     /* covers `duration` from `time`; windows that do not overlap can be added together */
    PROFILE_SNAPSHOT,   /* the state at `time` */
    PROFILE_CUMULATIVE, /* totals from the start of the process until `time` */
};

/* Labels on the samples of a goroutine dump, in addition to the program's own. */
#define LABEL_STATE "goroutine.state"     /* text, as in "chan receive" */
#define LABEL_MINUTES "goroutine.minutes" /* a number: the minimum time that it has waited */
#define LABEL_CREATOR "goroutine.creator" /* text: the function that started it */
#define LABEL_TRUNCATED "stack.cut"       /* the number 1, if the source says that it omitted frames */

/* Labels on the samples of a thread snapshot, and of disk I/O. */
#define LABEL_LOCK_OWNER "lock.owner"     /* a number: the tid of the thread that holds the awaited lock */
#define LABEL_TIMESLICES "thread.turns"   /* a number: how many times it has been scheduled */
#define LABEL_STALLED_TIME "thread.still" /* nanoseconds: the minimum time that it has been at this stack */
#define LABEL_FILE "file"                 /* text: a path */

/* A label on the samples of allocations and exceptions. */
#define LABEL_TYPE "type" /* text: the class of what was allocated or thrown */

/* Labels on the samples from a Go execution trace. All are text. */
#define LABEL_REASON "reason" /* wakeup, pause: such as "chan receive" or "GC mark termination" */
#define LABEL_WAITER "waiter" /* wakeup: the function that waited */
#define LABEL_WAIT "wait"     /* wakeup: the blocking call, such as "sync.(*Mutex).Lock" */
#define LABEL_STARTS "starts" /* spawn: the new goroutine's function */

struct value_type {
    string_id type, unit;
};

struct sample {
    stack_id stack;
    labels_id labels;
};

enum object_use {
    OBJECT_ARGUMENT, /* its address is an argument of a frame */
    OBJECT_HELD,     /* the thread holds it as a lock */
    OBJECT_AWAITED,  /* the thread waits for it */
};

/* An object's address, as a dump shows it on a thread's stack. */
struct object_ref {
    uint64_t address;
    uint32_t depth;    /* of the frame, from the leaf */
    uint8_t position;  /* among the frame's arguments; a method's receiver is 0 */
    uint8_t use;       /* an enum object_use */
    bool may_be_stale; /* Go marks it with "?": the slot may hold an older value */
};

/* One goroutine or thread of a dump. If very many share a stack, only an evenly spaced sample is listed. */
struct dump_thread {
    int64_t id, parent; /* 0 if unknown */
    struct sample sample;
    uint32_t count;                /* how many threads this entry represents */
    uint32_t first_ref, ref_count; /* its range in the profile's `refs` */
};

struct profile {
    struct pool *pool;   /* borrowed */
    const char *file;    /* its path in the bundle, or NULL; borrowed */
    const char *process; /* names the process, if a log has dumps of several; or NULL. It is interned in the pool */
    enum profile_kind kind;
    enum profile_span span;
    int64_t time, duration; /* 0 if unknown */
    bool derived;           /* made from other profiles in the same bundle */
    bool dump;              /* from a goroutine dump, so it has the labels above */
    bool go_text;           /* in Go's `debug=1` form, which leaves out the runtime's frames at the leaf */
    bool mangled_names;     /* its function names come from a symbol table, and may need demangling */
    bool keep_mangled;      /* other tools do not demangle this format, so output that imitates theirs does not */

    VEC(struct value_type) types;
    size_t default_type;
    struct value_type period_type;
    int64_t period;
    VEC(string_id) comments;
    string_id drop_frames, keep_frames; /* patterns that stack_rewrite_prune has yet to apply */

    VEC(struct sample) samples; /* the same stack and labels may occur more than once */
    VEC(int64_t) values;        /* a row per sample, a column per type */
    VEC(int64_t) cumulative;    /* a row per function, if the stacks were not kept; see function_totals.h */

    VEC(struct dump_thread) threads; /* only in a dump */
    VEC(struct object_ref) refs;
};

struct profile *profile_new(struct pool *pool);

/* Creates a profile with `model`'s metadata and sample types, and no samples. */
struct profile *profile_new_like(const struct profile *model);

void profile_free(struct profile *profile);
DEFINE_AUTO(profile, profile_free)

/* Adds a sample type, which becomes the default. Add all types before the first sample. */
void profile_add_type(struct profile *profile, const char *type, const char *unit);

/* `values` has one for each sample type. */
void profile_add_sample(struct profile *profile, stack_id stack, labels_id labels, const int64_t *values);

static inline int64_t *profile_values(const struct profile *profile, size_t sample) {
    return &profile->values.items[sample * profile->types.count];
}

const char *profile_type_name(const struct profile *profile, size_t sample_type);
const char *profile_type_unit(const struct profile *profile, size_t sample_type);

/* Finds a sample type by name. As in pprof, "inuse_space" also finds one called "space". */
bool profile_find_type(const struct profile *profile, const char *name, size_t *sample_type);

/* The sum of one sample type's absolute values, as in pprof. For a `-diff_base` profile, only the base counts. */
int64_t profile_total(const struct profile *profile, size_t sample_type);

/* The seconds that a value of 1 in the default sample type represents. It comes from the type's unit, or failing that
 * from the sampling period. It is NaN if neither is a time. */
double profile_seconds_per_unit(const struct profile *profile);

/* Adds `other`'s samples and duration to `into`. They must share a pool, and the sample types must agree.
 * `other` is not changed. */
struct error *profile_merge(struct profile *into, const struct profile *other) MUST_USE;

/* Merges samples that have the same stack and labels, and drops those whose values are all zero. */
void profile_compact(struct profile *profile);

/* The kind of profile that the name of a sample type or a perf event implies. */
enum profile_kind profile_kind_of_type(const char *type);

/* Sets `kind` and `span` from the sample types, the duration and the stacks. */
void profile_classify(struct profile *profile);

/* Sets `kind` and `span`, for a caller that knows the kind. */
void profile_set_kind(struct profile *profile, enum profile_kind kind);

/* The kinds that must be decoded to find every profile that can be shown as `kind`. A manifest can name a profile's
 * kind more exactly than its content does, and heap and allocs profiles stand in for each other. */
profile_kinds profile_kinds_needed_for(enum profile_kind kind);

/* The names that `--profile` and the manifest use, such as "cpu" and "heap". */
const char *profile_kind_name(enum profile_kind kind);
bool profile_kind_parse(struct bytes name, enum profile_kind *kind);
