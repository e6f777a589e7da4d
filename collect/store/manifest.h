/* The bundle's account of itself, as docs/bundle-format.md describes it. It is held in memory, and each change is
 * appended to a journal at once, so that it outlives a collector that is killed. */
#pragma once

#include "parse/json.h"

struct manifest;

struct manifest *manifest_new(void);
void manifest_free(struct manifest *manifest);

/* Takes `descriptor` over in place of any earlier one, writes what is known so far to it, and every later change. */
void manifest_keep_journal(struct manifest *manifest, int descriptor);

/* Each takes its JSON over, which must be redacted already. */
void manifest_set(struct manifest *manifest, const char *key, cJSON *value);
void manifest_add(struct manifest *manifest, const char *list, cJSON *entry);

/* The same, but in place of an earlier entry that has the same text under `key`. */
void manifest_put(struct manifest *manifest, const char *list, const char *key, cJSON *entry);

/* Removes the entries of a list for which `goes` is true. The journal can't tell of that, and has to be started anew.
 */
void manifest_remove(struct manifest *manifest, const char *list, bool (*goes)(void *context, const cJSON *entry),
                     void *context);

const cJSON *manifest_document(const struct manifest *manifest);

/* A time and a length of time, as the manifest writes them. */
cJSON *manifest_time(int64_t time);
cJSON *manifest_seconds(int64_t duration);
