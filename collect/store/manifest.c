#include "store/manifest.h"

#include "base/interner.h"
#include "base/timestamp.h"
#include "base/vec.h"
#include "os/fd.h"

struct manifest {
    cJSON *document;
    int journal; /* -1: none */
    struct interner *entry_names;
    VEC(cJSON *) entries;
};

struct manifest *manifest_new(void) {
    struct manifest *manifest = xmalloc(sizeof *manifest);
    *manifest = (struct manifest){.document = cJSON_CreateObject(), .journal = -1, .entry_names = interner_new()};
    cJSON_AddNumberToObject(manifest->document, "format", 1);
    cJSON *tool = cJSON_AddObjectToObject(manifest->document, "tool");
    json_add_text(tool, "name", "cprof-debug");
    json_add_text(tool, "version", CPROF_VERSION);
    return manifest;
}

void manifest_free(struct manifest *manifest) {
    if (manifest->journal >= 0)
        close(manifest->journal);
    cJSON_Delete(manifest->document);
    interner_free(manifest->entry_names);
    vec_free(&manifest->entries);
    free(manifest);
}

/* On a full disk the journal ends, as only its last line may be cut off. The document is still whole. */
static void append_line(struct manifest *manifest, const char *line) {
    if (manifest->journal >= 0 && fd_write(manifest->journal, bytes_of(line)) < strlen(line)) {
        close(manifest->journal);
        manifest->journal = -1;
    }
}

void manifest_keep_journal(struct manifest *manifest, int descriptor) {
    if (manifest->journal >= 0)
        close(manifest->journal);
    manifest->journal = descriptor;
    AUTO_FREE char *json = alloc_check(cJSON_PrintUnformatted(manifest->document));
    AUTO_FREE char *line = xasprintf("%s\n", json);
    append_line(manifest, line);
}

static void journal(struct manifest *manifest, const char *key, const cJSON *value, bool listed) {
    AUTO_FREE char *json = alloc_check(cJSON_PrintUnformatted(value));
    AUTO_FREE char *line = xasprintf(listed ? "{\"%s\":[%s]}\n" : "{\"%s\":%s}\n", key, json);
    append_line(manifest, line);
}

void manifest_set(struct manifest *manifest, const char *key, cJSON *value) {
    journal(manifest, key, value, false);
    if (json_at(manifest->document, key))
        cJSON_ReplaceItemInObjectCaseSensitive(manifest->document, key, value);
    else
        cJSON_AddItemToObject(manifest->document, key, value);
}

void manifest_add(struct manifest *manifest, const char *list, cJSON *entry) {
    journal(manifest, list, entry, true);
    cJSON *entries = json_at(manifest->document, list);
    cJSON_AddItemToArray(entries ? entries : cJSON_AddArrayToObject(manifest->document, list), entry);
}

void manifest_put(struct manifest *manifest, const char *list, const char *key, cJSON *entry) {
    AUTO_FREE char *name = xasprintf("%s %s", list, json_text(entry, key));
    cJSON **held = vec_at(&manifest->entries, interner_add(manifest->entry_names, bytes_of(name)));
    if (*held) {
        journal(manifest, list, entry, true);
        cJSON_ReplaceItemViaPointer(json_at(manifest->document, list), *held, entry);
    } else {
        manifest_add(manifest, list, entry);
    }
    *held = entry;
}

static void forget_names(struct manifest *manifest, const struct interner *gone) {
    AUTO(interner) names = manifest->entry_names;
    manifest->entry_names = interner_new();
    for (uint32_t id = 0; id < manifest->entries.count; id++) {
        uintptr_t address = (uintptr_t)manifest->entries.items[id];
        if (interner_find(gone, KEY_OF(address)) == INTERNER_NOT_FOUND)
            manifest->entries.items[interner_add(manifest->entry_names, interner_key(names, id))] =
                manifest->entries.items[id];
    }
    manifest->entries.count = interner_count(manifest->entry_names);
}

void manifest_remove(struct manifest *manifest, const char *list, bool (*goes)(void *context, const cJSON *entry),
                     void *context) {
    AUTO(interner) gone = interner_new();
    cJSON *entries = json_at(manifest->document, list);
    for (cJSON *entry = entries ? entries->child : NULL, *next; entry; entry = next) {
        next = entry->next;
        uintptr_t address = (uintptr_t)entry;
        if (!goes(context, entry))
            continue;
        interner_add(gone, KEY_OF(address));
        cJSON_Delete(cJSON_DetachItemViaPointer(entries, entry));
    }
    if (interner_count(gone))
        forget_names(manifest, gone);
}

const cJSON *manifest_document(const struct manifest *manifest) {
    return manifest->document;
}

cJSON *manifest_time(int64_t time) {
    return cJSON_CreateString(timestamp_format(time, TIMESTAMP_MILLISECONDS).text);
}

cJSON *manifest_seconds(int64_t duration) {
    return cJSON_CreateNumber((double)(int64_t)(duration / MILLISECOND) / 1000);
}
