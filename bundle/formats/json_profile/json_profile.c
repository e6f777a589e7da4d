#include "formats/json_profile/json_profile.h"

#include "formats/common/json_stream.h"

struct error *json_profile_read(struct stream *in, struct sink *sink,
                                struct error *(*decode)(const cJSON *document, struct json_profile *out)) {
    struct json_stream json = {.in = in};
    AUTO(arena) arena = arena_new();
    const cJSON *document = json_stream_next(&json, arena);
    if (!document) {
        struct error *err = json_stream_error(&json);
        return err ? err : error_new("it holds no profile");
    }
    AUTO(profile) profile = profile_new(sink->pool);
    struct json_profile out = {profile, .frames_left = stream_offset(in) * limit_value(LIMIT_PROFILE_GROWTH)};
    struct error *err = decode(document, &out);
    if (err)
        return err;
    if (out.too_many_frames)
        return limit_error(LIMIT_PROFILE_GROWTH, "its stacks have too many frames for a file of its size");
    profile_compact(profile);
    profile_classify(profile);
    sink_add_profile(sink, TAKE(profile));
    return NULL;
}

bool json_profile_add_sample(struct json_profile *out, const frame_list *frames, labels_id labels,
                             const int64_t *values) {
    if (frames->count > out->frames_left)
        out->too_many_frames = true;
    if (out->too_many_frames)
        return false;
    out->frames_left -= frames->count;
    size_t depth = frames->count;
    if (depth && !limit_has_room(LIMIT_STACK_DEPTH, depth - 1))
        depth = limit_value(LIMIT_STACK_DEPTH);
    profile_add_sample(out->profile, pool_add_stack(out->profile->pool, frames->items, depth), labels, values);
    return true;
}

const cJSON *json_profile_items(const cJSON *document, const char *path) {
    const cJSON *array = json_at(document, path);
    return cJSON_IsArray(array) ? array->child : NULL;
}

struct bytes json_profile_text(const cJSON *document, const char *path) {
    const char *text = json_text(document, path);
    return bytes_of(text ? text : "");
}
