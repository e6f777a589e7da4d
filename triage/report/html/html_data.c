#include "report/html/html_data.h"

#include <math.h>

#include "base/timestamp.h"
#include "facts/stacks/function_name.h"
#include "views/text/quantity.h"

static const char *role_of(const struct function_info *function) {
    if (roles_has(function->roles, ROLE_GC))
        return "gc";
    if (roles_has(function->roles, ROLE_RUNTIME))
        return "runtime";
    return function->is_app ? "own" : "library";
}

static uint32_t position_of(struct html_data *data, const char *name, const char *role) {
    uint32_t count = interner_count(data->function_names);
    uint32_t position = interner_add(data->function_names, bytes_of(name));
    if (position == count) {
        AUTO(arena) scratch = arena_new();
        json_add_text(data->names, NULL, name);
        json_add_text(data->short_names, NULL, function_name_shorten(scratch, name));
        json_add_text(data->roles, NULL, role);
    }
    return position;
}

void html_data_set_facts(struct html_data *data, struct facts *facts) {
    data->facts = facts;
    vec_free(&data->positions);
}

uint32_t html_data_function(struct html_data *data, function_id function) {
    uint32_t *position = vec_at(&data->positions, function);
    if (!*position)
        *position = 1 + position_of(data, pool_function(data->facts->pool, function),
                                    role_of(frames_function(data->facts->frames, function)));
    return *position - 1;
}

uint32_t html_data_pruned(struct html_data *data) {
    return position_of(data, "(pruned)", "pruned");
}

size_t html_data_target_quota(const struct html_data *data, size_t limit, size_t minimum) {
    return MAX(limit / data->bundle->targets.count, minimum);
}

size_t html_data_sample_index(size_t index, size_t kept, size_t count) {
    return kept > 1 ? index * (count - 1) / (kept - 1) : count - 1;
}

double html_data_time(int64_t time) {
    return round(timestamp_seconds(time) * 1000) / 1000;
}

void html_data_push(struct buffer *list, double number) {
    buffer_add_byte(list, list->length ? ',' : '[');
    if (fabs(number) < 0x1p63 && number == (double)(int64_t)number)
        quantity_add_integer(list, (int64_t)number);
    else
        buffer_printf(list, "%.13g", isfinite(number) ? number : 0);
}

void html_data_finish_list(cJSON *parent, const char *key, struct buffer *list) {
    buffer_add_text(list, list->length ? "]" : "[]");
    cJSON *raw = alloc_check(cJSON_CreateRaw(buffer_text(list)));
    if (key)
        cJSON_AddItemToObject(parent, key, raw);
    else
        cJSON_AddItemToArray(parent, raw);
    buffer_set_length(list, 0);
}
