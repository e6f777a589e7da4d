#include "views/profile/export.h"

#include <inttypes.h>

#include "base/compare.h"
#include "base/interner.h"
#include "base/text.h"
#include "formats/pprof/pprof.h"
#include "views/profile/merged_stacks.h"

struct error *export_pprof(const struct display *display, const struct selected_profile *subject) {
    if (display->terminal->is_tty)
        return error_new("a pprof file is not for a terminal; give -o FILE, or --format folded");
    subject->profile->default_type = subject->type;
    profile_compact(subject->profile);
    AUTO_BUFFER packed = {0};
    pprof_write(subject->profile, &packed);
    fwrite(packed.data, 1, packed.length, display->terminal->out);
    return NULL;
}

/* A semicolon would split the frame in two. */
static const char *folded_name(struct arena *arena, const char *function) {
    AUTO_BUFFER name = {0};
    text_add_escaped(&name, bytes_of(*function ? function : "<unknown>"));
    for (char *at = name.data; (at = strchr(at, ';'));)
        *at = ':';
    return arena_copy(arena, buffer_bytes(&name));
}

struct error *export_folded(const struct display *display, const struct selected_profile *subject) {
    const struct pool *pool = subject->profile->pool;
    AUTO(arena) scratch = arena_new();
    AUTO_FREE merged_stacks paths = merged_stacks_of(subject->profile, subject->type, 0);
    const char **names = arena_array(scratch, const char *, pool_function_count(pool));
    AUTO_VEC(const char *) lines = {0};
    AUTO_BUFFER line = {0};
    vec_each(path, &paths) {
        buffer_set_length(&line, 0);
        for (size_t i = path->stack.depth; i-- > 0;) {
            function_id function = pool_frame(pool, path->stack.frames[i])->function;
            if (!names[function])
                names[function] = folded_name(scratch, pool_function(pool, function));
            buffer_add_text(&line, names[function]);
            buffer_add_text(&line, i ? ";" : "");
        }
        buffer_printf(&line, "%s %" PRId64 "\n", line.length ? "" : "<unknown>", path->value);
        vec_push(&lines, arena_copy(scratch, buffer_bytes(&line)));
    }
    vec_sort(&lines, compare_strings);
    vec_each(text, &lines)
        fputs(*text, display->terminal->out);
    return NULL;
}

static const char *speedscope_unit(const char *unit) {
    static const char *const known[] = {"nanoseconds", "microseconds", "milliseconds", "seconds", "bytes"};
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (strcmp(unit, known[i]) == 0)
            return known[i];
    return "none";
}

/* Returns the array of the stack's frames, root first, as text: a node for each would take ten times the memory. */
static cJSON *speedscope_sample(const struct pool *pool, struct stack stack, struct interner *seen, cJSON *frames) {
    AUTO_BUFFER text = {0};
    buffer_add_byte(&text, '[');
    for (size_t i = stack.depth; i-- > 0;) {
        const struct frame *frame = pool_frame(pool, stack.frames[i]);
        uint32_t known = interner_count(seen);
        uint32_t id = interner_add(seen, KEY_OF(frame->function));
        buffer_printf(&text, "%u%s", id, i ? "," : "");
        if (id < known)
            continue;
        cJSON *entry = cJSON_CreateObject();
        display_add_json(entry, "name", pool_function(pool, frame->function));
        if (frame->file)
            display_add_json(entry, "file", pool_string(pool, frame->file));
        cJSON_AddItemToArray(frames, entry);
    }
    buffer_add_byte(&text, ']');
    return cJSON_CreateRaw(buffer_text(&text));
}

struct error *export_speedscope(const struct display *display, const struct selected_profile *subject) {
    AUTO_FREE merged_stacks paths = merged_stacks_of(subject->profile, subject->type, 0);
    AUTO(interner) seen = interner_new();
    AUTO(cJSON) file = cJSON_CreateObject();
    cJSON_AddStringToObject(file, "$schema", "https://www.speedscope.app/file-format-schema.json");
    cJSON_AddStringToObject(file, "exporter", "cprof-triage@" CPROF_VERSION);
    cJSON *frames = cJSON_AddArrayToObject(cJSON_AddObjectToObject(file, "shared"), "frames");
    cJSON *profile = cJSON_CreateObject();
    cJSON_AddItemToArray(cJSON_AddArrayToObject(file, "profiles"), profile);
    cJSON_AddStringToObject(profile, "type", "sampled");
    display_add_json(profile, "name", profile_type_name(subject->profile, subject->type));
    cJSON_AddStringToObject(profile, "unit", speedscope_unit(profile_type_unit(subject->profile, subject->type)));
    cJSON *samples = cJSON_AddArrayToObject(profile, "samples");
    cJSON *weights = cJSON_AddArrayToObject(profile, "weights");
    double sum = 0;
    vec_each(path, &paths) {
        if (path->value < 0)
            return error_new("speedscope can't show negative values; export a difference as pprof or folded");
        cJSON_AddItemToArray(samples, speedscope_sample(subject->profile->pool, path->stack, seen, frames));
        cJSON_AddItemToArray(weights, cJSON_CreateNumber((double)path->value));
        sum += (double)path->value;
    }
    cJSON_AddNumberToObject(profile, "startValue", 0);
    cJSON_AddNumberToObject(profile, "endValue", sum);
    display_json(display, file);
    return NULL;
}
