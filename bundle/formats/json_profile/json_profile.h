/* Profiles that are one JSON document: V8's .cpuprofile and speedscope's format. */
#pragma once

#include "formats/common/format.h"
#include "model/stack_rewrite.h"
#include "parse/json.h"

extern const struct format cpuprofile_format, speedscope_format;

struct json_profile {
    struct profile *profile;
    size_t frames_left; /* both formats share the frames of stacks, so a small file can describe very many */
    bool too_many_frames;
};

/* Parses the document within the limits on JSON, and has `decode` fill a new profile, which then goes to the sink. */
struct error *json_profile_read(struct stream *in, struct sink *sink,
                                struct error *(*decode)(const cJSON *document, struct json_profile *out)) MUST_USE;

/* `frames` are leaf first. False once the file has used up its limit: the decoder should then return. */
bool json_profile_add_sample(struct json_profile *out, const frame_list *frames, labels_id labels,
                             const int64_t *values);

/* The first item of the array at `path`; NULL if it is empty, or no array. */
const cJSON *json_profile_items(const cJSON *document, const char *path);

/* The string at `path`, or an empty one. */
struct bytes json_profile_text(const cJSON *document, const char *path);
