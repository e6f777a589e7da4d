/* The folder of one tool's bundle within the input, and the helpers that layouts use to look up its files. */
#pragma once

#include "model/bundle.h"

/* A request of the collector's that failed. */
struct failed_request {
    struct bundle_target *target; /* or NULL */
    const char *file;             /* relative to the root */
    const char *reason;
    int64_t time; /* 0 if unknown */
    bool retried; /* a later attempt got the file */
};

struct bundle_dir {
    struct bundle *bundle;
    struct bytes root;                   /* the top folder, with its trailing slash; or empty */
    VEC(struct member *) members;        /* sorted by path */
    int64_t start, duration;             /* of the capture; 0 if the bundle does not say */
    VEC(struct failed_request) failures; /* failed_requests_report frees these */
};

/* The member's path relative to the root. */
struct bytes bundle_dir_path(const struct bundle_dir *dir, const struct member *member);

/* These return the member at `path`, and the document of its first record; or NULL. */
struct member *bundle_dir_member(const struct bundle_dir *dir, const char *path);
const cJSON *bundle_dir_document(const struct bundle_dir *dir, const char *path);

/* Whether there are members under `path`. A nested archive counts as a folder. */
bool bundle_dir_has_folder(const struct bundle_dir *dir, const char *path);

/* The three strings are copied. Each may be NULL. */
struct bundle_target *bundle_dir_add_target(struct bundle_dir *dir, const char *name, const char *service,
                                            const char *version);

/* Assigns every member that has no target yet to `target`. */
void bundle_dir_assign_remaining(struct bundle_dir *dir, struct bundle_target *target);

/* Records that `target` lacks `capture`. */
void bundle_dir_add_missing(struct bundle_dir *dir, struct bundle_target *target, const char *capture,
                            const char *reason);

/* Records a failed request. Unless it was retried, its target also lacks `capture`. The strings are copied. */
void bundle_dir_add_failure(struct bundle_dir *dir, const char *capture, struct failed_request failure);

/* Converts seconds to nanoseconds. It returns 0 for NaN, a negative number, or ten years and more. */
int64_t layout_duration_from_seconds(double seconds);

/* The Go duration at `path` in `document`, or 0. */
int64_t layout_duration_at(const cJSON *document, const char *path);
