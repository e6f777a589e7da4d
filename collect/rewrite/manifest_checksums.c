#include "rewrite/manifest_checksums.h"

#include "base/buffer.h"
#include "base/interner.h"
#include "base/limit.h"

#define MANIFEST "manifest.json"

struct staged_manifest {
    struct staged_file *file;
    cJSON *parts; /* one for a finished manifest, and one for each line of a journal */
};

static struct error *collect(void *text, struct bytes chunk) {
    buffer_add(text, chunk);
    return NULL;
}

/* NULL if it is not ours: hcdiag has a manifest.json too. */
static cJSON *read_parts(const struct staging *staging, const struct staged_file *file) {
    if (!bytes_is(bytes_base_name(bytes_of(file->path)), MANIFEST) || file->size > limit_value(LIMIT_JSON_SIZE))
        return NULL;
    AUTO_BUFFER text = {0};
    AUTO(error) err = staging_read(staging, file, collect, &text);
    AUTO(cJSON) parts = cJSON_CreateArray();
    bool has_format = false, has_tool = false;
    const char *at = buffer_text(&text), *end = at + text.length;
    for (cJSON *part; !err && (part = cJSON_ParseWithLengthOpts(at, (size_t)(end - at), &at, false));) {
        cJSON_AddItemToArray(parts, part);
        has_format |= cJSON_IsNumber(json_at(part, "format"));
        has_tool |= json_text(part, "tool.name") != NULL;
    }
    return has_format && has_tool ? TAKE(parts) : NULL;
}

static void put(cJSON *object, const char *key, cJSON *value) {
    if (cJSON_GetObjectItemCaseSensitive(object, key))
        cJSON_ReplaceItemInObjectCaseSensitive(object, key, value);
    else
        cJSON_AddItemToObject(object, key, value);
}

static void update_entries(const struct staging *staging, const struct interner *paths, const size_t *positions,
                           const struct staged_manifest *manifest) {
    struct bytes folder = bytes_of(manifest->file->path);
    folder.length -= strlen(MANIFEST);
    for (cJSON *part = manifest->parts->child; part; part = part->next) {
        cJSON *entry = NULL, *files = json_at(part, "files");
        cJSON_ArrayForEach(entry, files) {
            const char *name = json_text(entry, "path");
            AUTO_FREE char *path = xasprintf("%.*s%s", BYTES_ARG(folder), name ? name : "");
            uint32_t id = interner_find(paths, bytes_of(path));
            if (!name || id == INTERNER_NOT_FOUND)
                continue;
            const struct staged_file *file = &staging->files.items[positions[id]];
            put(entry, "size", cJSON_CreateNumber((double)file->size));
            put(entry, "sha256", cJSON_CreateString(file->sha256));
        }
    }
}

static void add_counts(cJSON *parts, const cJSON *counts) {
    cJSON *totals = NULL;
    for (cJSON *part = parts->child; part; part = part->next) {
        if (cJSON_IsObject(json_at(part, "redactions")))
            totals = json_at(part, "redactions");
    }
    for (const cJSON *count = counts->child; totals && count; count = count->next) {
        double before = json_number(totals, count->string);
        put(totals, count->string, cJSON_CreateNumber(count->valuedouble + (before > 0 ? before : 0)));
    }
}

static struct bytes print_parts(struct arena *arena, const cJSON *parts) {
    AUTO_BUFFER text = {0};
    for (const cJSON *part = parts->child; part; part = part->next) {
        AUTO_FREE char *json = alloc_check(parts->child->next ? cJSON_PrintUnformatted(part) : cJSON_Print(part));
        buffer_printf(&text, "%s\n", json);
    }
    return (struct bytes){arena_copy(arena, buffer_bytes(&text)), text.length};
}

void manifest_checksums_update(struct staging *staging, const cJSON *counts) {
    AUTO(interner) paths = interner_new();
    AUTO_VEC(size_t) positions = {0};
    AUTO_VEC(struct staged_manifest) manifests = {0};
    vec_each(file, &staging->files) {
        *vec_at(&positions, interner_add(paths, bytes_of(file->path))) = (size_t)(file - staging->files.items);
        cJSON *parts = read_parts(staging, file);
        if (parts)
            vec_push(&manifests, (struct staged_manifest){file, parts});
    }
    vec_each(manifest, &manifests) {
        update_entries(staging, paths, positions.items, manifest);
        if (manifests.count == 1)
            add_counts(manifest->parts, counts);
        manifest->file->replacement = print_parts(staging->arena, manifest->parts);
        cJSON_Delete(manifest->parts);
    }
}
