/* Writes a manifest as the JSON that docs/bundle-format.md describes. The caller owns each result. */
#pragma once

#include "store/manifest_data.h"

cJSON *manifest_json_all(const struct manifest *manifest);

/* The manifest as it would be if --max-size had dropped every file. */
cJSON *manifest_json_without_files(const struct manifest *manifest);

/* The lines of the journal: {"key": value} replaces a value, and {"list": [entry]} adds or replaces an entry. */
cJSON *manifest_json_value_update(const struct manifest *manifest, enum manifest_key key);
cJSON *manifest_json_entry_update(const struct manifest *manifest, enum manifest_key list, size_t index);

cJSON *manifest_json_trigger(const struct manifest_trigger *trigger);

/* A date and a duration, in the manifest's notation. */
cJSON *manifest_json_time(int64_t time);
cJSON *manifest_json_seconds(int64_t duration);
