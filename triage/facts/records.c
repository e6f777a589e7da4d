#include "facts/records.h"

#include <math.h>

#include "base/timestamp.h"

typedef VEC(const char *) text_list;

static bool is_other_host(const struct facts *facts, const char *name) {
    return !facts->target->local && strcmp(name, "system") == 0;
}

bool records_match(const struct facts *facts, const struct record *record, const char *name) {
    return strcmp(record->name, name) == 0 && !is_other_host(facts, name);
}

const char *records_missing_reason(struct facts *facts, const char *name) {
    if (strcmp(name, "system") != 0)
        return arena_printf(facts->arena, "no %s.json that says", name);
    if (is_other_host(facts, name) && evidence_record(facts->evidence, name))
        return "the collector ran on another machine than the target";
    return "no figures of the host";
}

static void collect_scalars(struct arena *arena, const cJSON *json, struct bytes path, text_list *found) {
    while (json && path.length) {
        AUTO_FREE char *step = bytes_dup(bytes_cut(&path, '.'));
        if (strcmp(step, "*") == 0) {
            for (const cJSON *item = json->child; item; item = item->next)
                collect_scalars(arena, item, path, found);
            return;
        }
        json = json_at(json, step);
    }
    if (!json)
        return;
    if (cJSON_IsString(json))
        vec_push(found, json->valuestring);
    else if (cJSON_IsNumber(json))
        vec_push(found, arena_printf(arena, "%.15g", json->valuedouble));
    else if (cJSON_IsBool(json))
        vec_push(found, cJSON_IsTrue(json) ? "true" : "false");
}

struct value records_read(struct facts *facts, const char *name, const char *path) {
    AUTO_FREE text_list found = {0};
    for (size_t i = facts->evidence->records.count; found.count == 0 && i-- > 0;)
        if (records_match(facts, &facts->evidence->records.items[i], name))
            collect_scalars(facts->arena, facts->evidence->records.items[i].document, bytes_of(path), &found);
    if (found.count == 0)
        return (struct value){.missing = records_missing_reason(facts, name)};
    return (struct value){.texts = {arena_copy_vec(facts->arena, &found), found.count}};
}

double records_seconds_between(const struct record *earlier, const struct record *later) {
    double monotonic = json_number(later->document, "uptime_s") - json_number(earlier->document, "uptime_s");
    if (monotonic > 0)
        return monotonic;
    return timestamp_seconds(later->time) - timestamp_seconds(earlier->time);
}
