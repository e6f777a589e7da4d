/* One thing to collect from: a service at an address, a process, or just this machine.
 * This header is a source's whole view of the run: it stores files and reports failures through these functions, which
 * mask secrets in all that they are given. File names are relative to the target's folder. */
#pragma once

#include <sys/types.h>

#include "base/interner.h"
#include "base/vec.h"
#include "core/origin.h"
#include "core/run_context.h"
#include "services/service.h"
#include "store/spool.h"

struct listener_process;
struct profile;

/* The target's part of the connections that its address allows. All zero means that it gets all it wants. */
struct connection_share {
    size_t slot, slot_count; /* CPU profiles run in one of several time slots, unless `slot_count` is 0 */
    bool no_stream, no_trace;
};

#define CONNECTION_SHARE_LEFT_OUT \
    "left out, as too many targets share the connections to its address; --connections allows more"

/* A managed runtime in the target's process. It is detected before any source opens. */
struct target_runtime {
    bool is_dotnet, is_jvm;
    bool can_attach; /* the runtime can be asked for its threads' stacks */
};

/* Pids are reused, so it takes the start time too to identify a process. */
struct target_process {
    pid_t pid;
    double started_s;
};

/* Takes a native profile in place of target_write_profile. See `defer_profile` in sources/source.h. */
typedef void profile_handler(void *context, enum capture capture, size_t snapshot, const char *name,
                             const struct profile *profile);

struct target {
    const struct run_context *context;
    const char *name;   /* unique in the run, and safe as a folder name */
    const char *folder; /* "" or "targets/<name>" */
    struct origin origin;

    /* Its address, if it has one. */
    struct http_access access;         /* has the credentials after the preflight */
    const char *token_withheld_reason; /* why an available token is not sent, as a clause; or NULL */
    const char *peer;                  /* the numeric address that answered, or NULL */
    int64_t last_success;              /* when the latest successful request was sent, on the loop's clock */
    struct connection_share share;
    bool has_address;
    bool named_by_user;     /* as opposed to found on a product's default port */
    bool refused_probe;     /* it answered 401 or 403 during product detection */
    bool token_needs_trust; /* a token is not sent, because the target was discovered */
    bool unreachable;       /* it has never answered; its later failures are not printed */

    /* Its product. */
    const struct service *service; /* NULL without an address, and before the preflight */
    const char *version, *node;    /* as the service reports them, or "" */
    struct go_budget *budget;      /* private to sources/http/go_budget.c */
    struct target_runtime runtime;
    bool detected;            /* `service` was found by probing, and not given */
    bool is_unconfirmed;      /* it is assumed to be Go for lack of a better guess, and has served no profile yet */
    bool profiled_as_process; /* its address serves no Go profiles, so it is profiled through the kernel */
    bool is_down;             /* at the start, nothing listened at its address, or its process was gone */

    /* Its processes. */
    struct launch *launch; /* the command after `--`, or NULL */
    pid_t pid;             /* 0: not on this machine, or not found */
    pid_t previous_pid;    /* before its last restart, or a --pid that was gone at the start; or 0 */
    bool local;            /* it runs on this machine */
    bool owns_local_files; /* --log-file, --unit and --include are collected for this target */
    bool all_processes;

    /* Private to core/. */
    struct reporter *reporter;
    struct target_messages *messages;
    struct target_process first_seen;
    VEC(struct target_process) processes; /* the process and its descendants, as last listed */
    profile_handler *profile_handler;
    void *profile_handler_context;
};

/* What it is: target.c */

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
    return target->context->captures & CAPTURE_BIT(capture);
}

/* "consul", "go", "dotnet", "java" and so on; "" if the product is unknown. */
const char *target_product(const struct target *target);

/* Its name in its cluster, or else its address, or else its name. */
const char *target_display_name(const struct target *target);

/* Returns "<the snapshot's folder>/<name>". The caller frees it. */
char *target_snapshot_file(const struct target *target, size_t snapshot, const char *name);

/* Returns the file's path in the bundle. The caller frees it. */
char *target_path(const struct target *target, const char *file);

/* Its processes: target_processes.c */

/* Finds the process that listens at the target's address, if that is on this machine. */
bool target_find_any_listener(const struct target *target, struct listener_process *listener);

/* The same, but only if it is a Go program, and not a tunnel or a proxy. */
bool target_find_listener(const struct target *target, struct listener_process *listener);

/* Sets `pid` to that Go program's. Returns true if it has changed. */
bool target_find_process(struct target *target);

/* If the process has exited and another listens at its address, switches to that one and adds a note. */
void target_follow_restart(struct target *target);

/* Whether the process that had `pid` at the first call has exited. */
bool target_has_ended(struct target *target);

/* Its files: target_store.c */

/* Creates a file, dated now. `kind` is one of the manifest's. */
struct spool_file *target_create_file(struct target *target, const char *file, const char *kind, enum spool_mode mode);

/* Stores a JSON document, or records the failure. */
void target_store_json(struct target *target, enum capture capture, const char *file, const char *kind,
                       const cJSON *document);

/* Stores `profile` as `name` in a snapshot's folder, or records the failure. */
void target_write_profile(struct target *target, enum capture capture, size_t snapshot, const char *name,
                          const struct profile *profile);

/* The same for a native profile, which goes to the profile handler instead if there is one. */
void target_store_profile(struct target *target, enum capture capture, size_t snapshot, const char *name,
                          const struct profile *profile);

/* For run/source_table.c. NULL removes the handler. */
void target_set_profile_handler(struct target *target, profile_handler *handler, void *context);

/* Marks the target's traces in the manifest as decoded into other files, so that triage does not count them twice. */
void target_mark_traces_decoded(struct target *target);

/* A path to the spool's folder. */
const char *target_spool_path(const struct target *target);

/* Its failures and notes: target_report.c. `file` may be NULL. */

/* Writes the target's entry in the manifest, or replaces it. */
void target_update_manifest(struct target *target);

/* Adds an event to the manifest. Its target and time are filled in here. */
void target_record_event(struct target *target, struct manifest_event event);

/* Writes the state of the command after `--` to the manifest. */
void target_record_command(struct target *target, struct manifest_command command);

/* Records a failure, so the exit status is 1. Each distinct reason is printed once. */
void target_fail(struct target *target, enum capture capture, const char *file, const char *format, ...)
    PRINTF_LIKE(4, 5);

/* The same for an error, which is freed. Returns true if `err` is NULL. */
bool target_check(struct target *target, enum capture capture, const char *file, struct error *err);

/* Records a failure for lack of the permission `needs`, which may be NULL. Refusals that arrive close together are
 * printed as one message. */
void target_refuse(struct target *target, enum capture capture, const char *file, long status, const char *needs);

/* Records that the product does not offer the file, or that it was left out on purpose. This is not a failure. */
void target_absent(struct target *target, enum capture capture, const char *file, const char *format, ...)
    PRINTF_LIKE(4, 5);

/* Adds a note for the bundle's reader to the manifest. */
void target_note(struct target *target, enum capture capture, const char *format, ...) PRINTF_LIKE(3, 4);

/* Prints a warning, unless the same one has been printed for this target. */
void target_warn(struct target *target, const char *format, ...) PRINTF_LIKE(2, 3);

/* Prints a message that --quiet hides. */
void target_inform(struct target *target, const char *format, ...) PRINTF_LIKE(2, 3);

/* The number of failures in the whole run so far. */
size_t target_failure_count(const struct target *target);
