#include "rewrite/manifest_checksums.h"

#include "base/buffer.h"
#include "base/interner.h"
#include "base/limit.h"

#define MANIFEST "manifest.json"

struct staged_manifest {
    struct staged_file *file;
    cJSON *documents; /* an array: one item for a finished manifest, or one for each line of a journal */
};

static struct error *append_to_buffer(void *buffer, struct bytes chunk) {
    buffer_add(buffer, chunk);
    return NULL;
}

/* Returns the file's JSON documents, or NULL if it is not our manifest. hcdiag has a manifest.json too. */
static cJSON *read_manifest(const struct staging *staging, const struct staged_file *file) {
    if (!bytes_is(bytes_base_name(bytes_of(file->path)), MANIFEST) || file->size > limit_value(LIMIT_JSON_SIZE))
        return NULL;
    AUTO_BUFFER text = {0};
    AUTO(error) err = staging_read(staging, file, append_to_buffer, &text);
    if (err)
        return NULL;
    AUTO(cJSON) documents = cJSON_CreateArray();
    bool has_format = false;
    bool has_tool = false;
    const char *pos = buffer_text(&text);
    const char *end = pos + text.length;
    for (;;) {
        cJSON *document = cJSON_ParseWithLengthOpts(pos, (size_t)(end - pos), &pos, false);
        if (!document)
            break;
        cJSON_AddItemToArray(documents, document);
        if (cJSON_IsNumber(json_at(document, "format")))
            has_format = true;
        if (json_text(document, "tool.name"))
            has_tool = true;
    }
    if (!has_format || !has_tool)
        return NULL;
    return TAKE(documents);
}

static void set_member(cJSON *object, const char *key, cJSON *value) {
    if (cJSON_GetObjectItemCaseSensitive(object, key))
        cJSON_ReplaceItemInObjectCaseSensitive(object, key, value);
    else
        cJSON_AddItemToObject(object, key, value);
}

/* `files_by_path` is indexed by the ids of `paths`. */
static void update_entries(const struct staged_manifest *manifest, const struct interner *paths,
                           struct staged_file *const *files_by_path) {
    struct bytes directory = bytes_of(manifest->file->path);
    directory.length -= strlen(MANIFEST);
    for (cJSON *document = manifest->documents->child; document; document = document->next) {
        cJSON *entries = json_at(document, "files");
        cJSON *entry = NULL;
        cJSON_ArrayForEach(entry, entries) {
            const char *name = json_text(entry, "path");
            if (!name)
                continue;
            AUTO_FREE char *path = xasprintf("%.*s%s", BYTES_ARG(directory), name);
            uint32_t id = interner_find(paths, bytes_of(path));
            if (id == INTERNER_NOT_FOUND)
                continue;
            set_member(entry, "size", cJSON_CreateNumber((double)files_by_path[id]->size));
            set_member(entry, "sha256", cJSON_CreateString(files_by_path[id]->sha256));
        }
    }
}

/* In a journal, the last "redactions" is the one in force. */
static void add_counts(cJSON *documents, const cJSON *counts) {
    cJSON *totals = NULL;
    for (cJSON *document = documents->child; document; document = document->next) {
        if (cJSON_IsObject(json_at(document, "redactions")))
            totals = json_at(document, "redactions");
    }
    if (!totals)
        return;
    for (const cJSON *count = counts->child; count; count = count->next) {
        double total = count->valuedouble;
        double earlier = json_number(totals, count->string); /* NaN if there is none */
        if (earlier > 0)
            total += earlier;
        set_member(totals, count->string, cJSON_CreateNumber(total));
    }
}

static struct bytes print_manifest(struct arena *arena, const cJSON *documents) {
    bool is_journal = documents->child->next != NULL;
    AUTO_BUFFER text = {0};
    for (const cJSON *document = documents->child; document; document = document->next) {
        AUTO_FREE char *json = alloc_check(is_journal ? cJSON_PrintUnformatted(document) : cJSON_Print(document));
        buffer_printf(&text, "%s\n", json);
    }
    return (struct bytes){arena_copy(arena, buffer_bytes(&text)), text.length};
}

void manifest_checksums_update(struct staging *staging, const cJSON *counts) {
    AUTO(interner) paths = interner_new();
    AUTO_VEC(struct staged_file *) files_by_path = {0};
    AUTO_VEC(struct staged_manifest) manifests = {0};
    vec_each(file, &staging->files) {
        *vec_at(&files_by_path, interner_add(paths, bytes_of(file->path))) = file;
        cJSON *documents = read_manifest(staging, file);
        if (documents)
            vec_push(&manifests, (struct staged_manifest){file, documents});
    }
    vec_each(manifest, &manifests) {
        update_entries(manifest, paths, files_by_path.items);
        if (manifests.count == 1)
            add_counts(manifest->documents, counts);
        manifest->file->replacement = print_manifest(staging->arena, manifest->documents);
        cJSON_Delete(manifest->documents);
    }
}
