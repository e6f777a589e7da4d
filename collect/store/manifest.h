/* The bundle's table of contents, as typed data. docs/bundle-format.md describes its JSON form, which manifest_json.h
 * writes. Each change is also appended to a journal at once, so the manifest survives a collector that is killed.
 *
 * Anyone may read the struct; only the functions below change it. They copy the strings that they are given, which
 * must be redacted already. Times are dates in nanoseconds. */
#pragma once

#include "store/manifest_data.h"

struct manifest *manifest_new(void);
void manifest_free(struct manifest *manifest);

/* Takes ownership of `fd`, and closes any earlier journal. Writes the whole manifest to it, and then each change. */
void manifest_start_journal(struct manifest *manifest, int fd);

/* Describes the run, and adds the lists that every manifest has. `ticket` and `note` may be NULL. */
void manifest_begin(struct manifest *manifest, const char *ticket, const char *note, int64_t start, int64_t duration,
                    int64_t interval);

void manifest_set_start(struct manifest *manifest, int64_t start);
void manifest_set_end(struct manifest *manifest, int64_t end);
void manifest_set_duration(struct manifest *manifest, int64_t duration);
void manifest_set_interval(struct manifest *manifest, int64_t interval);
void manifest_set_outcome(struct manifest *manifest, bool interrupted);
void manifest_set_command(struct manifest *manifest, struct manifest_command command);
void manifest_set_trigger(struct manifest *manifest, struct manifest_trigger trigger);

/* Takes ownership of the result of redactor_counts. */
void manifest_set_redactions(struct manifest *manifest, cJSON *counts);

void manifest_add_remark(struct manifest *manifest, enum remark_type type, struct manifest_remark remark);
void manifest_add_event(struct manifest *manifest, struct manifest_event event);

/* Each replaces an earlier entry with the same name or path. */
void manifest_put_target(struct manifest *manifest, struct manifest_target target);
void manifest_put_file(struct manifest *manifest, struct manifest_file file);
void manifest_put_dropped(struct manifest *manifest, const struct manifest_file *file, bool partly);

/* The journal can't record a removal, so it has to be started again after these. */

/* Returns false to remove the file. It may change `path`, which is then copied, and `size` and `sha256`. */
typedef bool manifest_file_filter(void *context, struct manifest_file *file);

/* Calls `keep` once for each file, in order. */
void manifest_filter_files(struct manifest *manifest, manifest_file_filter *keep, void *context);

void manifest_remove_remarks_before(struct manifest *manifest, int64_t time);
