#include "views/profile/export.h"

#include "formats/pprof/pprof.h"
#include "views/profile/merged_stacks.h"
#include "views/text/quantity.h"

struct error *export_pprof(const struct display *display, const struct selected_profile *selected) {
    if (display->terminal->is_tty)
        return error_new("a pprof file is not for a terminal; give -o FILE, or --format folded");
    selected->profile->default_type = selected->type;
    profile_compact(selected->profile);
    AUTO_BUFFER packed = {0};
    pprof_write(selected->profile, &packed);
    fwrite(packed.data, 1, packed.length, display->terminal->out);
    return NULL;
}

static const char *speedscope_unit(const char *unit) {
    static const char *const known[] = {"nanoseconds", "microseconds", "milliseconds", "seconds", "bytes"};
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (strcmp(unit, known[i]) == 0)
            return known[i];
    return "none";
}

/* speedscope's table of frames, which has one entry for each function. */
struct speedscope_frames {
    cJSON *array;
    uint32_t count;
    uint32_t *of_function; /* an index plus 1, or 0 */
};

static uint32_t frame_index(struct speedscope_frames *frames, const struct pool *pool, frame_id id) {
    const struct frame *frame = pool_frame(pool, id);
    if (!frames->of_function[frame->function]) {
        cJSON *entry = json_add_object(frames->array);
        display_add_json(entry, "name", pool_function(pool, frame->function));
        if (frame->file)
            display_add_json(entry, "file", pool_string(pool, frame->file));
        frames->count++;
        frames->of_function[frame->function] = frames->count;
    }
    return frames->of_function[frame->function] - 1;
}

/* Returns a stack's frame indexes, root first, as raw JSON. A cJSON node for each would take ten times the memory. */
static cJSON *speedscope_sample(struct speedscope_frames *frames, const struct pool *pool, struct stack stack) {
    AUTO_BUFFER text = {0};
    buffer_add_byte(&text, '[');
    for (size_t i = stack.depth; i-- > 0;) {
        quantity_add_integer(&text, frame_index(frames, pool, stack.frames[i]));
        if (i > 0)
            buffer_add_byte(&text, ',');
    }
    buffer_add_byte(&text, ']');
    return cJSON_CreateRaw(buffer_text(&text));
}

struct error *export_speedscope(const struct display *display, const struct selected_profile *selected) {
    AUTO_FREE merged_stacks stacks = merged_stacks_of(selected->profile, selected->type, 0);
    const struct pool *pool = selected->profile->pool;
    AUTO_FREE uint32_t *frame_of_function = xcalloc(pool_function_count(pool), sizeof *frame_of_function);
    AUTO(cJSON) file = cJSON_CreateObject();
    cJSON_AddStringToObject(file, "$schema", "https://www.speedscope.app/file-format-schema.json");
    cJSON_AddStringToObject(file, "exporter", "cprof-triage@" CPROF_VERSION);
    cJSON *shared = cJSON_AddObjectToObject(file, "shared");
    struct speedscope_frames frames = {.array = cJSON_AddArrayToObject(shared, "frames"),
                                       .of_function = frame_of_function};
    cJSON *profile = cJSON_CreateObject();
    cJSON_AddItemToArray(cJSON_AddArrayToObject(file, "profiles"), profile);
    cJSON_AddStringToObject(profile, "type", "sampled");
    display_add_json(profile, "name", profile_type_name(selected->profile, selected->type));
    cJSON_AddStringToObject(profile, "unit", speedscope_unit(profile_type_unit(selected->profile, selected->type)));
    cJSON *samples = cJSON_AddArrayToObject(profile, "samples");
    cJSON *weights = cJSON_AddArrayToObject(profile, "weights");
    double sum = 0;
    vec_each(merged, &stacks) {
        if (merged->value < 0)
            return error_new("speedscope can't show negative values; export a difference as pprof or folded");
        cJSON_AddItemToArray(samples, speedscope_sample(&frames, pool, merged->stack));
        cJSON_AddItemToArray(weights, cJSON_CreateNumber((double)merged->value));
        sum += (double)merged->value;
    }
    cJSON_AddNumberToObject(profile, "startValue", 0);
    cJSON_AddNumberToObject(profile, "endValue", sum);
    display_json(display, file);
    return NULL;
}
