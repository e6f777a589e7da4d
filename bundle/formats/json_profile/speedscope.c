/* speedscope's format, which py-spy, dotnet-trace and others write: a table of frames, and a profile for each thread.
 * A "sampled" one lists stacks with weights. An "evented" one lists when frames open and close. */
#include <math.h>

#include "formats/common/json_stream.h"
#include "formats/common/label.h"
#include "formats/common/profile_text.h"
#include "formats/json_profile/json_profile.h"
#include "formats/nettrace/nettrace_name.h"
#include "model/script_function.h"

static const struct speedscope_unit {
    const char *name, *pprof_name;
    double scale;
} units[] = {
    {"nanoseconds", "nanoseconds", 1},
    {"microseconds", "nanoseconds", 1e3},
    {"milliseconds", "nanoseconds", 1e6},
    {"seconds", "nanoseconds", 1e9},
    {"bytes", "bytes", 1},
    {"none", "count", 1},
};

struct speedscope_reader {
    struct json_profile *out;
    frame_list frames;      /* the file's table of frames; 0 for an entry that is not a function */
    frame_list open_frames; /* the current stack, root first */
    labels_id labels;       /* of the current profile */
    double scale;
};

static int speedscope_bid(struct bytes head) {
    if (!bytes_starts_with(bytes_trim(head), "{"))
        return BID_NO;
    bool has_schema = bytes_contains(head, "\"$schema\"") && bytes_contains(head, "www.speedscope.app");
    bool starts_with_frames = bytes_is(json_stream_first_key(head), "shared") && bytes_contains(head, "\"frames\"");
    return has_schema || starts_with_frames ? BID_CERTAIN : BID_NO;
}

/* dotnet-trace writes "Module!Type.Method(arguments)". Its other frames name the process, the thread and the kind of
 * time. They are not functions, so nothing is appended for them. */
static void add_dotnet_name(struct buffer *out, struct bytes name) {
    if (!bytes_contains(name, "!"))
        return;
    bytes_cut(&name, '!');
    name = bytes_cut(&name, '(');
    ptrdiff_t dot = bytes_find_last(name, '.');
    if (dot > 0 && name.data[dot - 1] == '.') /* "Type..ctor" */
        dot--;
    nettrace_name_add(out, bytes_prefix(name, (size_t)MAX(dot, 0)), bytes_skip(name, (size_t)(dot + 1)));
}

static frame_id decode_frame(struct pool *pool, const cJSON *json, bool is_dotnet) {
    struct bytes function = json_profile_text(json, "name");
    struct bytes file = json_profile_text(json, "file");
    AUTO_BUFFER name = {0};
    if (is_dotnet) {
        add_dotnet_name(&name, function);
    } else {
        if (file.length && !script_function_parse(function).language)
            script_function_format(&name, function, file, 0);
        if (!script_function_parse(buffer_bytes(&name)).language) {
            buffer_set_length(&name, 0);
            buffer_add(&name, function);
        }
    }
    if (!name.length)
        return 0;
    return pool_add_frame(pool, (struct frame){.function = pool_add_function(pool, buffer_bytes(&name)),
                                               .file = pool_add_string(pool, file),
                                               .line = (uint32_t)profile_text_to_int64(json_number(json, "line"))});
}

static struct error *open_frame(struct speedscope_reader *reader, double index) {
    if (!(index >= 0 && index < (double)reader->frames.count))
        return error_new("a stack has a frame that is not in its table of frames");
    vec_push(&reader->open_frames, reader->frames.items[(size_t)index]);
    return NULL;
}

/* Adds the current stack as a sample. Entries that are not functions are dropped, but count toward the frame limit. */
static bool add_open_stack(struct speedscope_reader *reader, double weight) {
    AUTO_FREE frame_list leaf_first = {0};
    for (size_t i = reader->open_frames.count; i-- > 0;)
        if (reader->open_frames.items[i])
            vec_push(&leaf_first, reader->open_frames.items[i]);
    struct json_profile *out = reader->out;
    size_t skipped = reader->open_frames.count - leaf_first.count;
    if (skipped > out->frames_left)
        out->too_many_frames = true;
    out->frames_left -= MIN(skipped, out->frames_left);
    int64_t value = profile_text_to_int64(round(weight * reader->scale));
    return json_profile_add_sample(out, &leaf_first, reader->labels, &value);
}

static struct error *decode_sampled(struct speedscope_reader *reader, const cJSON *json) {
    const cJSON *weight = json_profile_items(json, "weights");
    for (const cJSON *stack = json_profile_items(json, "samples"); stack; stack = stack->next, weight = weight->next) {
        if (!weight)
            return error_new("a profile has fewer weights than samples");
        reader->open_frames.count = 0;
        for (const cJSON *index = stack->child; index; index = index->next) {
            struct error *err = open_frame(reader, cJSON_GetNumberValue(index));
            if (err)
                return err;
        }
        if (!add_open_stack(reader, cJSON_GetNumberValue(weight)))
            break;
    }
    return NULL;
}

static struct error *decode_evented(struct speedscope_reader *reader, const cJSON *json) {
    reader->open_frames.count = 0;
    double previous = NAN;
    for (const cJSON *event = json_profile_items(json, "events"); event; event = event->next) {
        double at = json_number(event, "at");
        if (reader->open_frames.count && at > previous && !add_open_stack(reader, at - previous))
            break;
        previous = at;
        if (bytes_is(json_profile_text(event, "type"), "O")) {
            struct error *err = open_frame(reader, json_number(event, "frame"));
            if (err)
                return err;
        } else if (reader->open_frames.count) {
            reader->open_frames.count--;
        } else {
            return error_new("an event closes a frame that is not open");
        }
    }
    return NULL;
}

static const struct speedscope_unit *unit_of(const cJSON *json) {
    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (bytes_is(json_profile_text(json, "unit"), units[i].name))
            return &units[i];
    return &units[COUNT_OF(units) - 1];
}

static bool is_evented(const cJSON *json) {
    return bytes_is(json_profile_text(json, "type"), "evented");
}

/* The format does not say what was measured, unless a profile is named after it, as in our own export. */
static const char *sample_type_of(const cJSON *json) {
    const char *name = json_profile_text(json, "name").data;
    if (profile_kind_of_type(name) != PROFILE_OTHER)
        return name;
    const char *unit = unit_of(json)->pprof_name;
    if (strcmp(unit, "nanoseconds") == 0)
        return is_evented(json) ? "wall" : "cpu";
    return strcmp(unit, "bytes") == 0 ? "space" : "samples";
}

static struct error *decode_profile(struct speedscope_reader *reader, const cJSON *json) {
    struct profile *profile = reader->out->profile;
    if (strcmp(unit_of(json)->pprof_name, profile_type_unit(profile, 0)) != 0)
        return error_new("its profiles have different units, and can't be added; export one at a time");
    bool is_one_of_several = json->next || json->prev != json;
    if (is_one_of_several)
        reader->labels = label_set_of_one(profile->pool, "thread", json_profile_text(json, "name"));
    reader->scale = unit_of(json)->scale;
    if (!is_evented(json))
        return decode_sampled(reader, json);
    /* Only in an evented profile are these two values times. */
    double span = json_number(json, "endValue") - json_number(json, "startValue");
    if (strcmp(profile_type_unit(profile, 0), "nanoseconds") == 0)
        profile->duration = MAX(profile->duration, profile_text_to_int64(span * reader->scale));
    return decode_evented(reader, json);
}

static struct error *decode(const cJSON *document, struct json_profile *out) {
    const cJSON *first = json_profile_items(document, "profiles");
    if (!first)
        return error_new("it is a speedscope file that holds no profile");
    profile_add_type(out->profile, sample_type_of(first), unit_of(first)->pprof_name);

    struct speedscope_reader reader = {.out = out};
    bool is_dotnet = bytes_starts_with(json_profile_text(document, "exporter"), "Microsoft.Diagnostics.");
    for (const cJSON *frame = json_profile_items(document, "shared.frames"); frame; frame = frame->next)
        vec_push(&reader.frames, decode_frame(out->profile->pool, frame, is_dotnet));
    struct error *err = NULL;
    for (const cJSON *json = first; json && !err && !out->too_many_frames; json = json->next)
        err = decode_profile(&reader, json);
    vec_free(&reader.frames);
    vec_free(&reader.open_frames);
    return err;
}

static struct error *speedscope_read(struct stream *in, struct sink *sink) {
    return json_profile_read(in, sink, decode);
}

const struct format speedscope_format = {.name = "speedscope", .bid = speedscope_bid, .read = speedscope_read};
