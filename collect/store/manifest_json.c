#include "store/manifest_json.h"

#include <math.h>

#include "base/timestamp.h"

enum { BUNDLE_FORMAT = 1 };

static const char *const key_names[MANIFEST_KEY_COUNT] = {
    [MANIFEST_TICKET] = "ticket",       [MANIFEST_NOTE] = "note",
    [MANIFEST_START] = "start",         [MANIFEST_END] = "end",
    [MANIFEST_DURATION] = "duration_s", [MANIFEST_INTERVAL] = "interval_s",
    [MANIFEST_TARGETS] = "targets",     [MANIFEST_FILES] = "files",
    [MANIFEST_FAILED] = "failed",       [MANIFEST_ABSENT] = "absent",
    [MANIFEST_NOTES] = "notes",         [MANIFEST_EVENTS] = "events",
    [MANIFEST_DROPPED] = "dropped",     [MANIFEST_COMMAND] = "command",
    [MANIFEST_TRIGGER] = "trigger",     [MANIFEST_REDACTIONS] = "redactions",
    [MANIFEST_OUTCOME] = "outcome",
};

cJSON *manifest_json_time(int64_t time) {
    return cJSON_CreateString(timestamp_format(time, TIMESTAMP_MILLISECONDS).text);
}

cJSON *manifest_json_seconds(int64_t duration) {
    int64_t milliseconds = duration / MILLISECOND;
    return cJSON_CreateNumber((double)milliseconds / 1000);
}

static cJSON *target_to_json(const struct manifest_target *target) {
    cJSON *json = cJSON_CreateObject();
    json_add_text(json, "name", target->name);
    json_add_text(json, "address", target->address);
    json_add_text(json, "service", target->service);
    json_add_text(json, "version", target->version);
    json_add_text(json, "node", target->node);
    json_add_text(json, "group", target->group);
    json_add_text(json, "folder", target->folder);
    cJSON_AddBoolToObject(json, "local", target->local);
    return json;
}

static cJSON *file_to_json(const struct manifest_file *file) {
    cJSON *json = cJSON_CreateObject();
    json_add_text(json, "path", file->path);
    json_add_text(json, "target", file->target);
    json_add_text(json, "kind", file->kind);
    cJSON_AddItemToObject(json, "start", manifest_json_time(file->start));
    cJSON_AddItemToObject(json, "duration_s", manifest_json_seconds(file->duration));
    cJSON_AddNumberToObject(json, "size", (double)file->size);
    json_add_text(json, "sha256", file->sha256);
    cJSON_AddBoolToObject(json, "derived", file->derived);
    if (file->decoded)
        cJSON_AddTrueToObject(json, "decoded");
    return json;
}

static cJSON *remark_to_json(const struct manifest *manifest, enum remark_type type, size_t index) {
    const struct manifest_remark *remark = &manifest->remarks[type].items[index];
    cJSON *json = cJSON_CreateObject();
    json_add_text(json, "target", remark->target);
    json_add_text(json, "capture", remark->capture);
    if (type != REMARK_NOTE)
        json_add_text(json, "file", remark->file);
    cJSON_AddItemToObject(json, "time", manifest_json_time(remark->time));
    json_add_text(json, type == REMARK_NOTE ? "text" : "reason", remark->text);
    return json;
}

static cJSON *event_to_json(const struct manifest_event *event) {
    cJSON *json = cJSON_CreateObject();
    json_add_text(json, "target", event->target);
    json_add_text(json, "kind", event->kind);
    cJSON_AddItemToObject(json, "time", manifest_json_time(event->time));
    if (event->already)
        cJSON_AddTrueToObject(json, "already");
    if (event->oom_ruled_out)
        cJSON_AddTrueToObject(json, "oom_ruled_out");
    return json;
}

static cJSON *dropped_to_json(const struct manifest_dropped *dropped) {
    cJSON *json = cJSON_CreateObject();
    json_add_text(json, "path", dropped->path);
    json_add_text(json, "target", dropped->target);
    json_add_text(json, "kind", dropped->kind);
    cJSON_AddBoolToObject(json, "partly", dropped->partly);
    return json;
}

static cJSON *command_to_json(const struct manifest_command *command) {
    cJSON *json = cJSON_CreateObject();
    json_add_text(json, "program", command->program);
    cJSON_AddNumberToObject(json, "pid", command->pid);
    if (command->state == COMMAND_RUNNING)
        return json;
    cJSON_AddNumberToObject(json, command->state == COMMAND_KILLED ? "signal" : "exit_status", command->code);
    cJSON_AddItemToObject(json, "end", manifest_json_time(command->end));
    cJSON_AddBoolToObject(json, "interrupted", command->interrupted);
    return json;
}

cJSON *manifest_json_trigger(const struct manifest_trigger *trigger) {
    cJSON *json = cJSON_CreateObject();
    json_add_text(json, "cause", trigger->cause);
    json_add_text(json, "condition", trigger->condition);
    json_add_text(json, "readings", trigger->readings);
    json_add_text(json, "target", trigger->target);
    if (isfinite(trigger->cores))
        cJSON_AddNumberToObject(json, "cores", round(trigger->cores * 1000) / 1000);
    cJSON_AddItemToObject(json, "time", manifest_json_time(trigger->time));
    cJSON_AddItemToObject(json, "since", manifest_json_time(trigger->since));
    return json;
}

static size_t list_length(const struct manifest *manifest, enum manifest_key list) {
    switch (list) {
    case MANIFEST_TARGETS:
        return manifest->targets.count;
    case MANIFEST_FILES:
        return manifest->files.count;
    case MANIFEST_FAILED:
        return manifest->remarks[REMARK_FAILED].count;
    case MANIFEST_ABSENT:
        return manifest->remarks[REMARK_ABSENT].count;
    case MANIFEST_NOTES:
        return manifest->remarks[REMARK_NOTE].count;
    case MANIFEST_EVENTS:
        return manifest->events.count;
    default:
        return manifest->dropped.count;
    }
}

static cJSON *entry_to_json(const struct manifest *manifest, enum manifest_key list, size_t index) {
    switch (list) {
    case MANIFEST_TARGETS:
        return target_to_json(&manifest->targets.items[index]);
    case MANIFEST_FILES:
        return file_to_json(&manifest->files.items[index]);
    case MANIFEST_FAILED:
        return remark_to_json(manifest, REMARK_FAILED, index);
    case MANIFEST_ABSENT:
        return remark_to_json(manifest, REMARK_ABSENT, index);
    case MANIFEST_NOTES:
        return remark_to_json(manifest, REMARK_NOTE, index);
    case MANIFEST_EVENTS:
        return event_to_json(&manifest->events.items[index]);
    default:
        return dropped_to_json(&manifest->dropped.items[index]);
    }
}

static cJSON *list_to_json(const struct manifest *manifest, enum manifest_key list) {
    cJSON *array = cJSON_CreateArray();
    for (size_t i = 0; i < list_length(manifest, list); i++)
        cJSON_AddItemToArray(array, entry_to_json(manifest, list, i));
    return array;
}

static cJSON *value_to_json(const struct manifest *manifest, enum manifest_key key) {
    switch (key) {
    case MANIFEST_TICKET:
        return json_new_text(bytes_of(manifest->ticket));
    case MANIFEST_NOTE:
        return json_new_text(bytes_of(manifest->note));
    case MANIFEST_START:
        return manifest_json_time(manifest->start);
    case MANIFEST_END:
        return manifest_json_time(manifest->end);
    case MANIFEST_DURATION:
        return manifest_json_seconds(manifest->duration);
    case MANIFEST_INTERVAL:
        return manifest_json_seconds(manifest->interval);
    case MANIFEST_COMMAND:
        return command_to_json(&manifest->command);
    case MANIFEST_TRIGGER:
        return manifest_json_trigger(&manifest->trigger);
    case MANIFEST_REDACTIONS:
        return alloc_check(cJSON_Duplicate(manifest->redactions, true));
    case MANIFEST_OUTCOME:
        return cJSON_CreateString(manifest->interrupted ? "interrupted" : "complete");
    default:
        return list_to_json(manifest, key);
    }
}

cJSON *manifest_json_all(const struct manifest *manifest) {
    cJSON *json = cJSON_CreateObject();
    cJSON_AddNumberToObject(json, "format", BUNDLE_FORMAT);
    cJSON *tool = cJSON_AddObjectToObject(json, "tool");
    json_add_text(tool, "name", "cprof-debug");
    json_add_text(tool, "version", CPROF_VERSION);
    for (size_t i = 0; i < manifest->key_count; i++) {
        enum manifest_key key = manifest->keys[i];
        cJSON_AddItemToObject(json, key_names[key], value_to_json(manifest, key));
    }
    return json;
}

cJSON *manifest_json_without_files(const struct manifest *manifest) {
    cJSON *json = manifest_json_all(manifest);
    cJSON_DeleteItemFromObjectCaseSensitive(json, key_names[MANIFEST_FILES]);
    cJSON *list = cJSON_AddArrayToObject(json, key_names[MANIFEST_DROPPED]);
    vec_each(file, &manifest->files) {
        struct manifest_dropped dropped = {.path = file->path, .target = file->target, .kind = file->kind};
        cJSON_AddItemToArray(list, dropped_to_json(&dropped));
    }
    return json;
}

cJSON *manifest_json_value_update(const struct manifest *manifest, enum manifest_key key) {
    cJSON *json = cJSON_CreateObject();
    cJSON_AddItemToObject(json, key_names[key], value_to_json(manifest, key));
    return json;
}

cJSON *manifest_json_entry_update(const struct manifest *manifest, enum manifest_key list, size_t index) {
    cJSON *json = cJSON_CreateObject();
    cJSON_AddItemToArray(cJSON_AddArrayToObject(json, key_names[list]), entry_to_json(manifest, list, index));
    return json;
}
