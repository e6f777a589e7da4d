/* What layouts share in looking through a site's files. */
#pragma once

#include "layouts/layout.h"

/* The member's path from the site's top folder. */
struct bytes bundle_dir_path(const struct bundle_dir *site, const struct member *member);

/* The member at `path`, and its first record's document; or NULL. */
struct member *bundle_dir_member(const struct bundle_dir *site, const char *path);
const cJSON *bundle_dir_document(const struct bundle_dir *site, const char *path);

/* Whether there are members under `path`, as there are under that of an archive. */
bool bundle_dir_has_folder(const struct bundle_dir *site, const char *path);

/* Each of the three texts may be NULL, and is copied. */
struct bundle_target *bundle_dir_add_target(struct bundle_dir *site, const char *name, const char *service,
                                            const char *version);

/* Gives every member that has no target yet to `target`. */
void bundle_dir_assign_remaining(struct bundle_dir *site, struct bundle_target *target);

/* A number of seconds as a duration; 0 if it is NaN, negative or absurd. */
int64_t layout_duration_from_seconds(double seconds);

/* The RFC 3339 time, or the Go duration, at `path` in `document`; or 0. */
int64_t layout_duration_at(const cJSON *document, const char *path);

/* Notes that `target` lacks `capture`. */
void bundle_dir_add_missing(struct bundle_dir *site, struct bundle_target *target, const char *capture,
                            const char *reason);

/* The same, unless a later attempt brought the file. It will also be a problem. The strings are copied. */
void bundle_dir_add_failure(struct bundle_dir *site, const char *capture, struct failed_request failure);
