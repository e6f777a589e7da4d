/* What layouts share in looking through a site's files. */
#pragma once

#include "archive/layout.h"

/* The member's path from the site's top folder. */
struct bytes site_path(const struct site *site, const struct member *member);

/* The member at `path`, and its first record's document; or NULL. */
struct member *site_member(const struct site *site, const char *path);
const cJSON *site_document(const struct site *site, const char *path);

/* Whether there are members under `path`, as there are under that of an archive. */
bool site_has_folder(const struct site *site, const char *path);

/* Each of the three texts may be NULL, and is copied. */
struct target *site_add_target(struct site *site, const char *name, const char *service, const char *version);

/* Gives every member that has no target yet to `target`. */
void site_give_rest_to(struct site *site, struct target *target);

/* A number of seconds as a duration; 0 if it is NaN, negative or absurd. */
int64_t site_seconds(double seconds);

/* The RFC 3339 time, or the Go duration, at `path` in `document`; or 0. */
int64_t site_time_at(const cJSON *document, const char *path);
int64_t site_duration_at(const cJSON *document, const char *path);

/* Notes that `target` lacks `capture`. */
void site_add_absence(struct site *site, struct target *target, const char *capture, const char *reason);

/* The same, unless a later attempt brought the file. It will also be a problem. The strings are copied. */
void site_add_failure(struct site *site, const char *capture, struct failure failure);
