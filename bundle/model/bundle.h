/* A loaded bundle: the evidence of each target, the files that it came from, and the problems that were found.
 * loader/bundle_load.h creates one. */
#pragma once

#include "model/dropped_files.h"
#include "model/evidence.h"

/* A kind of evidence that the collector did not get, and why. */
struct missing_capture {
    const char *capture, *reason;
};

enum run_event_kind {
    RUN_EVENT_ENDED,       /* the process exited */
    RUN_EVENT_SIGNAL,      /* the command that the collector ran was killed by signal `number` */
    RUN_EVENT_EXIT_STATUS, /* that command exited with status `number` */
    RUN_EVENT_STOPPED,     /* the process was stopped by a signal or a debugger */
    RUN_EVENT_FROZEN,      /* its cgroup was frozen */
    RUN_EVENT_OOM_KILL,    /* a process in its cgroup was OOM-killed */
    RUN_EVENT_NO_ANSWER,   /* `number` consecutive requests failed */
    RUN_EVENT_UNREACHABLE, /* `number` requests failed, and none was ever answered */
    RUN_EVENT_LATE_ANSWER, /* a profile was taken well after it was requested */
};

/* Something that the collector saw happen to a target. */
struct run_event {
    enum run_event_kind kind;
    int64_t time;
    int64_t end; /* 0 for an instant, or if it was still going on when the run ended */
    int64_t number;
    const char *message; /* the command's name, or why the requests failed; or NULL */
    bool at_start;       /* it was already so at the first check, so `time` is not when it began */
    bool oom_ruled_out;  /* the process ended, and its cgroup had counted no OOM kill */
    bool requested;      /* the collector had forwarded a termination signal to the command */
};

/* One process or node. */
struct bundle_target {
    const char *name, *service, *version; /* "" if unknown */
    const char *group;                    /* its role in its cluster, such as "servers"; or NULL */
    bool local;                           /* the "system" records describe the machine that it ran on */
    struct evidence evidence;
    const struct evidence *plausible;   /* a shallow copy of `evidence` without impossible profiles; NULL if none is */
    VEC(struct missing_capture) absent; /* not offered, left out or failed; without duplicates */
    const char *folder;                 /* its bundle's top folder, if the input holds several bundles; or NULL */
    const char *address;                /* where the collector reached it; or NULL */
    int64_t start, duration;            /* of the capture; 0 if unknown */
    VEC(struct run_event) run_events;
    int64_t last_answer;       /* when the last request that it answered was sent; 0 if unknown */
    size_t refused_requests;   /* answered with HTTP 401 or 403 */
    bool truncated, altered;   /* the input has a problem of that kind */
    bool is_from_cluster_dump; /* a pod in a Kubernetes bundle, or the rest of that cluster */
    bool is_attachment;        /* extra files that came with a bundle, not a target of the collector */
};

/* One file of the input. */
struct member {
    const char *path;            /* relative to the bundle's top folder; for a loose file, as the user gave it */
    const struct format *format; /* NULL if not recognised */
    uint64_t size;
    struct bundle_target *target; /* set by the layout; NULL if it belongs to no target */
    struct evidence evidence;     /* empty once the loader has moved it to the target */
    const char *content;          /* a summary such as "heap profile, 212 samples"; "" if it held nothing */
    const char *note;             /* why all or part of it was not recognised or not used; or NULL */
    int64_t time;                 /* when it was captured; 0 if unknown */

    /* For the loader and the layouts. */
    const char *walk_path; /* the full path, as archive/walk.h gives it */
    size_t position;       /* in the order of the walk */
    int64_t modified;      /* 0 if unknown */
    const uint8_t *sha256; /* of the file as stored; NULL if it was not hashed */
    unsigned shapes;       /* the SHAPE_ flags of what it holds, even if that was skipped */
    bool loose;            /* named by the user, not found in a folder or an archive */
    bool damaged;          /* `note` is also one of the bundle's problems */
    bool ignored;          /* it was read, but is not used */
};

enum problem_kind {
    PROBLEM_UNREADABLE,    /* all or part of a file could not be read */
    PROBLEM_TRUNCATED,     /* the bundle is truncated or unfinished, or lacks files that it lists */
    PROBLEM_ALTERED,       /* a file's checksum is wrong */
    PROBLEM_IMPOSSIBLE,    /* a value cannot be true */
    PROBLEM_NOT_COLLECTED, /* a request of the collector's failed */
    PROBLEM_OTHER,
};

struct problem {
    enum problem_kind kind;
    const char *file, *message;
};

/* What made `cprof-debug watch` collect. */
struct bundle_trigger {
    const char *cause;                         /* "condition", "signal" or "exit"; NULL if there was no watch */
    const char *condition, *readings, *target; /* "" if unknown */
    int64_t time, since;                       /* when it fired, and since when the condition had held; or 0 */
};

struct bundle_input {
    const char *path;
    struct bytes content; /* a pipe's whole content, if it was kept for a second pass; otherwise `data` is NULL */
};

/* All its strings live in its pool. */
struct bundle {
    struct pool *pool;
    const char *path;                    /* as the user gave it */
    const char *layout;                  /* "cprof", "consul", "vault", "nomad", "hcdiag", "kubernetes" or "files" */
    int64_t start, duration;             /* 0 if unknown */
    VEC(struct member) members;          /* sorted by path */
    VEC(struct bundle_target *) targets; /* sorted by name; at least one */
    VEC(struct problem) problems;        /* sorted by file */
    VEC(struct bundle_input) inputs;

    const char *ticket, *note; /* from the collector's options; or NULL */
    struct bundle_trigger trigger;
    VEC(struct dropped_file) dropped;
};

void bundle_free(struct bundle *bundle);
DEFINE_AUTO(bundle, bundle_free)

struct bundle_target *bundle_add_target(struct bundle *bundle, const char *name);
void bundle_add_problem(struct bundle *bundle, enum problem_kind kind, const char *file, const char *format, ...)
    PRINTF_LIKE(4, 5);

/* The name that a JSON report uses, such as "unreadable" or "not-collected". */
const char *problem_kind_name(enum problem_kind kind);

/* Discards the member's evidence. If it had any, `note` records why. */
void member_ignore(struct member *member, const char *note);

/* The document of the member's first record, if its file has the base name `name`; otherwise NULL. */
const cJSON *member_document(const struct member *member, const char *name);

/* The deepest folder that contains both members, with its trailing slash. It may be empty. */
struct bytes member_shared_folder(const struct member *a, const struct member *b);

/* The folder part of `path`, with its trailing slash. It may be empty. */
static inline struct bytes member_folder(struct bytes path) {
    return bytes_prefix(path, path.length - bytes_base_name(path).length);
}
