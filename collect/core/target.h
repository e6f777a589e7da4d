/* One thing to collect from: a service at an address, a process, or only this machine.
 * Sources store their evidence and give their account through it. File names here are relative to its folder. */
#pragma once

#include <sys/types.h>

#include "base/interner.h"
#include "connect/connection_share.h"
#include "run/run.h"

/* Refusals that have come in, and are about to be told in one message. */
struct refusals {
    capture_set captures;
    long status;
    VEC(const char *) needs;
    struct timer timer;
};

struct profile;

/* A source that will know names which the kernel's samples lack. It copies a native profile, and stores it later. */
struct target_namer {
    void (*take)(void *context, enum capture capture, size_t snapshot, const char *name, const struct profile *profile);
    void *context;
};

/* Where a target stands in a cluster. It is zeroed for one that is in none. */
struct origin {
    const char *name, *group;  /* the cluster's for it; the second may be NULL */
    const struct target *seed; /* the member that told of it */
    bool relayed;              /* and that passes its requests on */
    const struct kube_pod *pod;
    const struct kube_cluster *cluster; /* the pod's */
};

/* A pid is given out again once its process has ended. With the time of its start, it names one process. */
struct target_process {
    pid_t pid;
    double started_s;
};

struct target {
    struct run *run;
    const char *name;   /* unique in the run, and fit for a folder's name */
    const char *folder; /* "" or "targets/<name>" */

    bool has_address;
    bool named_by_user;                /* by the user, and not found on a usual port */
    bool refused_probe;                /* it answered 401 or 403 while its product was being found out */
    struct http_access access;         /* once it has been met, with its product's token */
    const char *token_withheld_reason; /* why a token that there is was not sent, as a clause; or NULL */
    const struct service *service;     /* NULL without an address, and until it has been met */
    bool detected;                     /* that was found out by asking it */
    const char *peer;                  /* the numeric address that answered, or NULL */
    const char *version, *node;        /* as the service says, or "" */
    struct origin origin;
    bool unreachable;         /* from the start until it first answers; the user is spared what follows from that */
    bool token_needs_trust;   /* it was discovered, and so did not get a token that there is */
    bool is_down;             /* nothing listened at its address at the start, or its process was gone */
    bool is_unconfirmed;      /* it is taken for Go only for lack of anything better, and has given no profile yet */
    bool profiled_as_process; /* its address serves no Go profiles, so it is native */
    int64_t last_logged;      /* while it is down: when its --log-file was last written, or 0 */
    struct connection_share share;
    struct go_budget *budget; /* see go_budget_of */
    int64_t last_success;     /* when the latest request that succeeded was sent, on the loop's clock */

    pid_t pid;          /* 0: not on this machine, or not found */
    pid_t previous_pid; /* before its last restart, or a --pid that was gone at the start; or 0 */
    bool local;         /* this machine is the target's */
    struct target_process first_seen;
    VEC(struct target_process) processes; /* it and its descendants, when they were last listed */

    struct launch *launch; /* the command that it is, or NULL */
    bool all_processes;

    bool is_dotnet, is_jvm;
    bool is_traced;  /* its runtime can be asked where its threads stand and wait */
    bool is_sampled; /* the kernel samples its stacks; known once the sources are open */
    struct target_namer namer;

    VEC(void *) source_states;         /* by row of the table of sources */
    struct interner *printed_messages; /* so that a trouble is told once, however often it comes */
    struct refusals refusals;
};

/* Each adds a target to the run, which owns it. */
struct target *target_add_address(struct run *run, const struct address *address);
struct target *target_add_local(struct run *run, pid_t pid);

void target_free(struct target *target);

/* Gives each of the run's targets its name and folder. */
void target_name_all(struct run *run);

/* Whether the process that had `pid` at the first call has ended. That call also makes it the head of `family`. */
bool target_has_ended(struct target *target);

/* The process that serves the target's address, if it is on this machine and no tunnel or proxy. */
struct listener_process;
bool target_find_listener(const struct target *target, struct listener_process *listener);

/* The same, whatever the process is. */
bool target_find_any_listener(const struct target *target, struct listener_process *listener);

/* Makes that process the target's. True if it is a new one. */
bool target_find_process(struct target *target);

/* If its process has ended and another listens in its place, makes that the target's, and notes it. */
void target_follow_restart(struct target *target);

/* Writes the target's entry in the manifest, again if it has changed. */
void target_update_manifest(struct target *target);

/* "consul", "go", "dotnet" or "java"; "" where it is not known to be any. */
const char *target_product(const struct target *target);

/* Its name in its cluster, or its address, or else its name. */
const char *target_display_name(const struct target *target);

/* Whether it is asked for Go's profiles. */
static inline bool target_has_pprof(const struct target *target) {
    return target->service && !target->profiled_as_process;
}

/* Whether it is profiled from outside, through the kernel. */
static inline bool target_is_native(const struct target *target) {
    if (target->has_address)
        return target->profiled_as_process;
    return target->pid || target->launch || target->all_processes;
}

/* Whether its address came from a cluster, and not from the user or this machine. */
static inline bool target_is_discovered(const struct target *target) {
    return target->origin.seed || target->origin.pod;
}

static inline bool target_wants(const struct target *target, enum capture capture) {
    return target->run->captures & CAPTURE_BIT(capture);
}

/* "<the snapshot's folder>/<name>". The caller frees it. */
char *target_snapshot_file(const struct target *target, size_t snapshot, const char *name);

/* The file's path in the bundle. The caller frees it. */
char *target_path(const struct target *target, const char *file);

/* A new file, dated now. `kind` is one of the manifest's. */
struct spool_file *target_create_file(struct target *target, const char *file, const char *kind, enum spool_mode mode);

/* Stores a whole document, or enters the failure. */
void target_store_json(struct target *target, enum capture capture, const char *name, const char *kind,
                       const cJSON *document);

/* Stores `profile` as `name` in a snapshot's folder, under its kind, time and duration, or hands it to the namer. */
void target_store_profile(struct target *target, enum capture capture, size_t snapshot, const char *name,
                          const struct profile *profile);

/* The account, in core/target_errors.c. `file` may be NULL. */

/* Something went wrong: the run exits with 1, and the user is told, once for each reason. */
void target_fail(struct target *target, enum capture capture, const char *file, const char *format, ...)
    PRINTF_LIKE(4, 5);

/* The same for an error, which is taken over. True if there was none. */
bool target_check(struct target *target, enum capture capture, const char *file, struct error *err);

/* A failure for want of a permission, which `needs` names, if it is known. Those that come close together are told
 * in one message. */
void target_refuse(struct target *target, enum capture capture, const char *file, long status, const char *needs);
void target_flush_refusals(struct target *target);

/* The product does not offer it, or it was left out on purpose. */
void target_absent(struct target *target, enum capture capture, const char *file, const char *format, ...)
    PRINTF_LIKE(4, 5);

/* Something that the bundle's reader should know. */
void target_note(struct target *target, enum capture capture, const char *format, ...) PRINTF_LIKE(3, 4);

/* Tells the user, unless the same has been told already. */
void target_warn(struct target *target, const char *format, ...) PRINTF_LIKE(2, 3);

/* Lets each be told again. */
void target_reset_warnings(struct target *target);
