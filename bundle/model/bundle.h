/* A loaded bundle: evidence by target, and an account of every file that it came from. */
#pragma once

#include "model/dropped_files.h"
#include "model/evidence.h"

/* Something that the collector did not bring, and its reason. */
struct missing_capture {
    const char *capture, *reason;
};

enum run_event_kind {
    RUN_EVENT_ENDED,       /* its process was gone */
    RUN_EVENT_SIGNAL,      /* the command that the collector ran was killed by signal `number` */
    RUN_EVENT_EXIT_STATUS, /* or exited with status `number` */
    RUN_EVENT_STOPPED,     /* by a signal or a debugger */
    RUN_EVENT_FROZEN,      /* its cgroup was */
    RUN_EVENT_OOM_KILL,    /* of a process in its cgroup */
    RUN_EVENT_NO_ANSWER,   /* `number` requests in a row failed */
    RUN_EVENT_UNREACHABLE, /* the same, where none was ever answered */
    RUN_EVENT_LATE_ANSWER,
};

/* Something that the collector saw happen to a target. */
struct run_event {
    enum run_event_kind kind;
    int64_t time;
    int64_t end; /* 0: it was one moment, or had not ended with the run */
    int64_t number;
    const char *message; /* the command's name, or why the requests failed; or NULL */
    bool at_start;       /* it was so at the first look, which `time` is */
    bool oom_ruled_out;  /* the process ended, and its cgroup had counted no OOM kill */
    bool requested;      /* the collector had passed a signal to end on to the command */
};

struct bundle_target {
    const char *name, *service, *version; /* "" where unknown */
    const char *group;                    /* its role in its cluster, as in "servers"; or NULL */
    bool local;                           /* its "system" records describe the machine that it ran on */
    struct evidence evidence;
    const struct evidence *plausible;   /* borrows all of that but its impossible profiles; NULL if it has none */
    VEC(struct missing_capture) absent; /* what was not offered, was left out or failed; each once */
    const char *folder;                 /* of its own bundle, where the input holds several; or NULL */
    const char *address;                /* where the collector asked it; or NULL */
    int64_t start, duration;            /* of its bundle's capture; 0: unknown */
    VEC(struct run_event) run_events;
    int64_t last_answer;       /* when the last request that it answered was sent; 0: unknown */
    size_t refused_requests;   /* those that it answered with HTTP 401 or 403 */
    bool truncated, altered;   /* the input has a problem of that kind */
    bool is_from_cluster_dump; /* a pod in a Kubernetes bundle, or the rest of that cluster */
    bool is_attachment;        /* files that came with a bundle, and no target that a collector asked */
};

struct member {
    const char *path;            /* from the bundle's top folder; a loose file's is as the user gave it */
    const struct format *format; /* NULL: not recognised */
    uint64_t size;
    struct bundle_target *target; /* set by the layout; NULL if it belongs to none */
    struct evidence evidence;     /* until the layout has moved it to the target */
    const char *content;          /* what it gave, as in "heap profile, 212 samples"; "" if nothing */
    const char *note;             /* why it, or a part of it, was not recognised or not used; or NULL */
    int64_t time;                 /* when it was captured; 0: unknown */

    /* For loading and reading again. */
    const char *walk_path; /* the path that the walk gave */
    size_t position;       /* in the walk */
    int64_t modified;      /* 0: unknown */
    const uint8_t *sha256; /* of the file as stored; NULL if it was not taken */
    unsigned shapes;       /* those that it gave, or would have given if they had been wanted */
    bool loose;            /* named by the user, and not found in a folder or an archive */
    bool damaged;          /* `note` is one of the bundle's problems */
    bool ignored;          /* it was read, and is not used */
};

enum problem_kind {
    PROBLEM_UNREADABLE,    /* a file, or a part of one, could not be read */
    PROBLEM_TRUNCATED,     /* the bundle is cut off or unfinished, or lacks files that it lists */
    PROBLEM_ALTERED,       /* a file's checksum is wrong */
    PROBLEM_IMPOSSIBLE,    /* a figure can't be true */
    PROBLEM_NOT_COLLECTED, /* the collector asked for something and did not get it */
    PROBLEM_OTHER,
};

struct problem {
    enum problem_kind kind;
    const char *file, *message;
};

/* What made a watch collect. */
struct bundle_trigger {
    const char *cause;                         /* NULL: there was no watch. Else "condition", "signal" or "exit" */
    const char *condition, *readings, *target; /* "" where unknown */
    int64_t time, since;                       /* when it fired, and since when the condition had held; or 0 */
};

struct bundle_input {
    const char *path;
    struct bytes content; /* all of a pipe, where `read_again` asked for that; else `data` is NULL */
};

/* Its strings live in its pool. */
struct bundle {
    struct pool *pool;
    const char *path;                    /* as the user gave it */
    const char *layout;                  /* "cprof", "consul", "vault", "nomad", "hcdiag", "kubernetes" or "files" */
    int64_t start, duration;             /* 0: unknown */
    VEC(struct member) members;          /* by path */
    VEC(struct bundle_target *) targets; /* by name; at least one */
    VEC(struct problem) problems;        /* by file */
    VEC(struct bundle_input) inputs;

    const char *ticket, *note; /* as the collector was told; or NULL */
    struct bundle_trigger trigger;
    VEC(struct dropped_file) dropped;
};

void bundle_free(struct bundle *bundle);
DEFINE_AUTO(bundle, bundle_free)

struct bundle_target *bundle_add_target(struct bundle *bundle, const char *name);
void bundle_add_problem(struct bundle *bundle, enum problem_kind kind, const char *file, const char *format, ...)
    PRINTF_LIKE(4, 5);

/* "unreadable", "not-collected" and so on, as a JSON report has them. */
const char *problem_kind_name(enum problem_kind kind);

/* Drops what the member gave, for the reason in `note`. */
void member_ignore(struct member *member, const char *note);

/* The document of its first record, if it has one and its file has that name; else NULL. */
const cJSON *member_document(const struct member *member, const char *name);

/* The deepest folder that holds both, with the slash; or empty. */
struct bytes member_shared_folder(const struct member *a, const struct member *b);

/* What comes before the last step of `path`, with the slash. */
static inline struct bytes member_folder(struct bytes path) {
    return bytes_prefix(path, path.length - bytes_base_name(path).length);
}
