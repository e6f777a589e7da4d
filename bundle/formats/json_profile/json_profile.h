/* Profiles that are one JSON document: V8's .cpuprofile (cpuprofile.c) and speedscope's format (speedscope.c).
 * Each of those files describes its format, and supplies a `decode` function. The functions here parse the document,
 * enforce the limits and hand the profile to the sink. */
#pragma once

#include "formats/common/format.h"
#include "model/stack_rewrite.h"
#include "parse/json.h"

extern const struct format cpuprofile_format, speedscope_format;

struct json_profile {
    struct profile *profile;
    size_t frames_left; /* stacks share frames in both formats, so a small file can expand to very many */
    bool too_many_frames;
};

/* Parses the document within the JSON limits, calls `decode` to fill a new profile, and adds that to the sink. */
struct error *json_profile_read(struct stream *in, struct sink *sink,
                                struct error *(*decode)(const cJSON *document, struct json_profile *out)) MUST_USE;

/* `frames` are leaf first. Returns false once the file is over its limit on frames, and the decoder should
 * then stop. */
bool json_profile_add_sample(struct json_profile *out, const frame_list *frames, labels_id labels,
                             const int64_t *values);

/* Returns the first item of the array at `path`. Returns NULL if that is empty or not an array. */
const cJSON *json_profile_items(const cJSON *document, const char *path);

/* The string at `path`, or an empty one. */
struct bytes json_profile_text(const cJSON *document, const char *path);
