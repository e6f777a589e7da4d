/* The types that a manifest is made of. See manifest.h. */
#pragma once

#include <sys/types.h>

#include "base/interner.h"
#include "base/vec.h"
#include "parse/json.h"

/* The top-level keys, other than `format` and `tool`. */
enum manifest_key {
    MANIFEST_TICKET,
    MANIFEST_NOTE,
    MANIFEST_START,
    MANIFEST_END,
    MANIFEST_DURATION,
    MANIFEST_INTERVAL,
    MANIFEST_TARGETS,
    MANIFEST_FILES,
    MANIFEST_FAILED,
    MANIFEST_ABSENT,
    MANIFEST_NOTES,
    MANIFEST_EVENTS,
    MANIFEST_DROPPED,
    MANIFEST_COMMAND,
    MANIFEST_TRIGGER,
    MANIFEST_REDACTIONS,
    MANIFEST_OUTCOME,
    MANIFEST_KEY_COUNT,
};

/* A string that is unknown is "". */
struct manifest_target {
    const char *name, *address, *service, *version, *node, *group, *folder;
    bool local;
};

enum { SHA256_HEX_LENGTH = 64 };

struct manifest_file {
    const char *path, *target, *kind;
    int64_t start, duration;
    uint64_t size;
    char sha256[SHA256_HEX_LENGTH + 1];
    bool derived; /* it was made from other files in the bundle */
    bool decoded; /* other files were made from it */
};

enum remark_type { REMARK_FAILED, REMARK_ABSENT, REMARK_NOTE, REMARK_TYPE_COUNT };

/* An entry of `failed`, `absent` or `notes`. */
struct manifest_remark {
    const char *target;
    const char *capture; /* "" if it concerns the whole target */
    const char *file;    /* "" if it concerns no file */
    const char *text;
    int64_t time;
};

/* A change in the state of a target's process. */
struct manifest_event {
    const char *target, *kind;
    int64_t time;
    bool already;       /* the process was in that state when the run began */
    bool oom_ruled_out; /* it has ended, and its cgroup had no OOM kill */
};

/* A file that --max-size removed or shortened. */
struct manifest_dropped {
    const char *path, *target, *kind;
    bool partly;
};

/* The command after `--`. */
struct manifest_command {
    const char *program;
    pid_t pid;
    enum { COMMAND_RUNNING, COMMAND_EXITED, COMMAND_KILLED } state;
    /* Unless it is running: */
    int code; /* its exit status, or the signal */
    int64_t end;
    bool interrupted; /* the collector sent it a signal to end it */
};

/* Why a watch wrote this bundle. */
struct manifest_trigger {
    const char *cause;
    const char *condition, *readings, *target; /* "" unless a condition was met */
    double cores;                              /* the CPU in use then, or NaN */
    int64_t time;
    int64_t since; /* when the condition began to hold */
};

struct manifest {
    enum manifest_key keys[MANIFEST_KEY_COUNT]; /* those that have been set, in the order in which they first were */
    size_t key_count;

    const char *ticket, *note;
    int64_t start, end, duration, interval;
    VEC(struct manifest_target) targets;
    VEC(struct manifest_file) files;
    VEC(struct manifest_remark) remarks[REMARK_TYPE_COUNT];
    VEC(struct manifest_event) events;
    VEC(struct manifest_dropped) dropped;
    struct manifest_command command;
    struct manifest_trigger trigger; /* its `cause` is NULL outside a watch */
    cJSON *redactions;
    bool interrupted;

    /* Private to manifest.c. */
    struct arena *arena; /* for all strings but those of files and remarks, which a watch keeps adding and removing */
    struct interner *target_names, *file_paths, *dropped_paths; /* their ids index the lists */
    int journal_fd;                                             /* -1: none */
};
