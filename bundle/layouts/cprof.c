/* The layout of our own bundles, which docs/bundle-format.md describes. It also reads an unfinished OUTPUT.partial. */
#include <nettle/base16.h>
#include <nettle/sha2.h>
#include <strings.h>

#include "base/fixed_limits.h"
#include "base/interner.h"
#include "base/timestamp.h"
#include "layouts/layout.h"
#include "layouts/run_events.h"

enum { NEWEST_FORMAT = 1 };

#define NO_REASON "no reason is given"

typedef VEC(const cJSON *) json_list;

/* A finished manifest is one object. An unfinished one has an object on each line, and is decoded as an array. */
static json_list parts_of(const cJSON *manifest) {
    json_list parts = {0};
    if (cJSON_IsArray(manifest))
        for (const cJSON *part = manifest->child; part; part = part->next)
            vec_push(&parts, part);
    else if (manifest)
        vec_push(&parts, manifest);
    return parts;
}

/* The value of `key` in the last part that has it, or NULL. */
static const cJSON *manifest_value(const json_list *parts, const char *key) {
    for (size_t i = parts->count; i > 0; i--) {
        const cJSON *value = json_at(parts->items[i - 1], key);
        if (value)
            return value;
    }
    return NULL;
}

/* The entries of the arrays under `key` in all parts. If `id_key` is not NULL, an entry replaces an earlier one that
 * has the same value there. */
static json_list entries_of(const json_list *parts, const char *key, const char *id_key) {
    json_list entries = {0};
    AUTO(interner) seen = interner_new();
    vec_each(part, parts) {
        const cJSON *list = json_at(*part, key);
        const cJSON *entry = NULL;
        cJSON_ArrayForEach(entry, list) {
            if (!id_key)
                vec_push(&entries, entry);
            else if (json_text(entry, id_key))
                *vec_at(&entries, interner_add(seen, bytes_of(json_text(entry, id_key)))) = entry;
        }
    }
    return entries;
}

static bool cprof_find_root(const struct member *member, struct bytes *root) {
    *root = member_folder(bytes_of(member->path));
    AUTO_FREE json_list parts = parts_of(member_document(member, "manifest.json"));
    return cJSON_IsNumber(manifest_value(&parts, "format")) &&
           (manifest_value(&parts, "tool") || manifest_value(&parts, "targets"));
}

struct target_map {
    struct interner *keys;
    VEC(struct bundle_target *) targets;
};

static void target_map_set(struct target_map *map, struct bytes key, struct bundle_target *target) {
    *vec_at(&map->targets, interner_add(map->keys, key)) = target;
}

static struct bundle_target *target_map_get(const struct target_map *map, struct bytes key) {
    uint32_t id = interner_find(map->keys, key);
    return id < map->targets.count ? map->targets.items[id] : NULL;
}

struct manifest_reader {
    struct bundle_dir *dir;
    json_list parts;
    struct target_map by_name, by_folder;
};

/* The string under `key`, or `fallback` if it is missing or empty. */
static const char *text_or(const cJSON *entry, const char *key, const char *fallback) {
    const char *text = json_text(entry, key);
    return text && *text ? text : fallback;
}

static void read_targets(struct manifest_reader *reader) {
    AUTO_FREE json_list entries = entries_of(&reader->parts, "targets", "name");
    vec_each(entry, &entries) {
        struct bundle_target *target = bundle_dir_add_target(
            reader->dir, json_text(*entry, "name"), json_text(*entry, "service"), json_text(*entry, "version"));
        target->group = arena_copy(pool_arena(reader->dir->bundle->pool), bytes_of(text_or(*entry, "group", "")));
        if (text_or(*entry, "address", NULL))
            target->address = arena_copy(pool_arena(reader->dir->bundle->pool), bytes_of(json_text(*entry, "address")));
        target->local = cJSON_IsTrue(json_at(*entry, "local"));
        target_map_set(&reader->by_name, bytes_of(target->name), target);
        target_map_set(&reader->by_folder, bytes_of(text_or(*entry, "folder", "")), target);
    }
}

/* A target that is missing from the manifest is created from its folder. In a bundle of several targets, a file in the
 * top folder belongs to none. */
static struct bundle_target *target_of_path(struct manifest_reader *reader, struct bytes path) {
    struct bytes name = bytes_of("");
    struct bytes folder = bytes_of("");
    struct bytes rest = path;
    bool is_nested = bytes_consume(&rest, "targets/") && bytes_contains(rest, "/");
    if (is_nested) {
        name = bytes_cut(&rest, '/');
        folder = bytes_prefix(path, strlen("targets/") + name.length);
    }
    struct bundle_target *target = target_map_get(&reader->by_folder, folder);
    if (target)
        return target;
    if (!is_nested && reader->by_folder.targets.count)
        return NULL;
    AUTO_FREE char *name_copy = bytes_dup(name);
    target = bundle_dir_add_target(reader->dir, name_copy, NULL, NULL);
    target_map_set(&reader->by_folder, folder, target);
    return target;
}

static void assign_targets(struct manifest_reader *reader) {
    struct bundle_dir *dir = reader->dir;
    /* The files under targets/ go first, because they show whether the top folder is a target's. */
    vec_each(member, &dir->members)
        if (bytes_starts_with(bundle_dir_path(dir, *member), "targets/"))
            (*member)->target = target_of_path(reader, bundle_dir_path(dir, *member));
    vec_each(member, &dir->members)
        if (!bytes_starts_with(bundle_dir_path(dir, *member), "targets/"))
            (*member)->target = target_of_path(reader, bundle_dir_path(dir, *member));
}

static bool is_included(const struct bundle_dir *dir, const struct member *member) {
    struct bytes path = bundle_dir_path(dir, member);
    if (bytes_consume(&path, "targets/"))
        bytes_cut(&path, '/');
    return bytes_starts_with(path, "included/");
}

/* Profiles and metrics from --include are of another time or process and would distort sums and trends, so they get a
 * target of their own. */
static void separate_included_files(struct bundle_dir *dir) {
    struct bundle_target *attachment = NULL;
    vec_each(each, &dir->members) {
        struct member *member = *each;
        bool has_measurements = member->evidence.profiles.count || member->evidence.series.all.count;
        if (!member->target || !has_measurements || !is_included(dir, member))
            continue;
        if (!attachment) {
            AUTO_FREE char *name = xasprintf("%s/included", member->target->name);
            attachment = bundle_dir_add_target(dir, name, NULL, NULL);
            attachment->is_attachment = true;
        }
        member->target = attachment;
    }
}

static void apply_file_entry(struct member *member, const cJSON *entry) {
    member->time = json_time(entry, "start");
    if (cJSON_IsTrue(json_at(entry, "decoded"))) {
        member_ignore(member, "the bundle's profiles and metrics were made from it, and count in its place");
        member->damaged = false;
    }
    enum profile_kind kind = PROFILE_OTHER;
    bool named = profile_kind_parse(bytes_of(text_or(entry, "kind", "")), &kind);
    vec_each(profile, &member->evidence.profiles) {
        (*profile)->derived = cJSON_IsTrue(json_at(entry, "derived"));
        if (named && member->evidence.profiles.count == 1)
            profile_set_kind(*profile, kind);
    }
}

/* A collector that was killed may have appended to a file after listing it. So in an unfinished bundle, a file whose
 * size differs from its entry's is not checked. */
static void verify_file(struct bundle_dir *dir, const struct member *member, const cJSON *entry, bool finished) {
    const char *listed = json_text(entry, "sha256");
    if (!listed || !member->sha256 || (!finished && json_number(entry, "size") != (double)member->size))
        return;
    char found[BASE16_ENCODE_LENGTH(SHA256_DIGEST_SIZE) + 1] = {0};
    base16_encode_update(found, SHA256_DIGEST_SIZE, member->sha256);
    if (strcasecmp(found, listed) != 0)
        bundle_add_problem(dir->bundle, PROBLEM_ALTERED, member->path,
                           "its checksum is not the manifest's, so it was changed or damaged after it was collected");
}

static void read_files(struct manifest_reader *reader) {
    struct bundle_dir *dir = reader->dir;
    AUTO_FREE json_list entries = entries_of(&reader->parts, "files", "path");
    const char *first_missing = NULL;
    size_t missing = 0;
    bool finished = manifest_value(&reader->parts, "outcome");
    vec_each(entry, &entries) {
        const char *path = json_text(*entry, "path");
        struct member *member = bundle_dir_member(dir, path);
        if (member) {
            apply_file_entry(member, *entry);
            verify_file(dir, member, *entry, finished);
        } else if (!bundle_dir_has_folder(dir, path)) {
            if (missing == 0)
                first_missing = path;
            missing++;
        }
    }
    if (!missing)
        return;
    AUTO_FREE char *path = xasprintf("%.*s%s", BYTES_ARG(dir->root), first_missing);
    if (missing == 1)
        bundle_add_problem(dir->bundle, PROBLEM_TRUNCATED, path, "the manifest lists it, but it is not in the bundle");
    else
        bundle_add_problem(dir->bundle, PROBLEM_TRUNCATED, path,
                           "the manifest lists it and %zu more that are not in the bundle", missing - 1);
}

/* The path to report for a failure that names no file. The caller frees it. */
static char *failure_path(const struct manifest_reader *reader, const struct bundle_target *target,
                          const char *capture) {
    if (!target || reader->by_name.targets.count <= 1)
        return xstrdup(*capture ? capture : "manifest.json");
    if (*capture)
        return xasprintf("targets/%s/%s", target->name, capture);
    return xasprintf("targets/%s", target->name);
}

/* Returns NULL if the entry names no known target, unless there is only one. */
static struct bundle_target *target_of_entry(const struct manifest_reader *reader, const cJSON *entry) {
    struct bundle_target *target = target_map_get(&reader->by_name, bytes_of(text_or(entry, "target", "")));
    if (!target && reader->by_name.targets.count == 1)
        return reader->by_name.targets.items[0];
    return target;
}

static void read_events(struct manifest_reader *reader) {
    AUTO_FREE json_list entries = entries_of(&reader->parts, "events", NULL);
    if (entries.count > MAX_RUN_EVENTS) {
        AUTO_FREE char *manifest = xasprintf("%.*smanifest.json", BYTES_ARG(reader->dir->root));
        bundle_add_problem(reader->dir->bundle, PROBLEM_TRUNCATED, manifest, "only its first %d events were read",
                           MAX_RUN_EVENTS);
        entries.count = MAX_RUN_EVENTS;
    }
    vec_each(entry, &entries)
        if (target_of_entry(reader, *entry))
            run_events_add_entry(target_of_entry(reader, *entry), *entry);
    const cJSON *command = manifest_value(&reader->parts, "command");
    if (command && target_of_entry(reader, command))
        run_events_add_command(reader->dir, target_of_entry(reader, command), command,
                               json_time(manifest_value(&reader->parts, "end"), ""));
    run_events_add_delays(reader->dir);
}

static void read_absent(struct manifest_reader *reader) {
    AUTO_FREE json_list entries = entries_of(&reader->parts, "absent", NULL);
    vec_each(entry, &entries) {
        struct bundle_target *target = target_of_entry(reader, *entry);
        if (target)
            bundle_dir_add_missing(reader->dir, target, text_or(*entry, "capture", ""),
                                   text_or(*entry, "reason", NO_REASON));
    }
}

static void read_failed(struct manifest_reader *reader) {
    AUTO_FREE json_list entries = entries_of(&reader->parts, "failed", NULL);
    vec_each(entry, &entries) {
        struct bundle_target *target = target_of_entry(reader, *entry);
        const char *capture = text_or(*entry, "capture", "");
        AUTO_FREE char *default_path = failure_path(reader, target, capture);
        struct failed_request failure = {
            .target = target,
            .file = text_or(*entry, "file", default_path),
            .reason = text_or(*entry, "reason", NO_REASON),
            .time = json_time(*entry, "time"),
            .retried = bundle_dir_member(reader->dir, text_or(*entry, "file", "")) != NULL,
        };
        bundle_dir_add_failure(reader->dir, capture, failure);
    }
}

static void read_run(struct manifest_reader *reader) {
    struct bundle_dir *dir = reader->dir;
    const json_list *parts = &reader->parts;
    AUTO_FREE char *manifest = xasprintf("%.*smanifest.json", BYTES_ARG(dir->root));
    const char *outcome = json_text(manifest_value(parts, "outcome"), "");
    int64_t end = json_time(manifest_value(parts, "end"), "");
    dir->start = json_time(manifest_value(parts, "start"), "");
    if (outcome && strcmp(outcome, "complete") == 0)
        dir->duration = layout_duration_from_seconds(json_number(manifest_value(parts, "duration_s"), ""));
    if (dir->start && end > dir->start && (!dir->duration || end - dir->start < dir->duration - SECOND))
        dir->duration = end - dir->start;

    double format = json_number(manifest_value(parts, "format"), "");
    if (parts->count == 0)
        bundle_add_problem(dir->bundle, PROBLEM_TRUNCATED, manifest,
                           "it is missing or unreadable, so the files were read by themselves");
    else if (format > NEWEST_FORMAT)
        bundle_add_problem(dir->bundle, PROBLEM_OTHER, manifest,
                           "the bundle has format %g and was read as format %d; a newer cprof may find more in it",
                           format, NEWEST_FORMAT);
    else if (!outcome)
        bundle_add_problem(dir->bundle, PROBLEM_TRUNCATED, manifest,
                           "the collector did not finish; what had arrived was used");
}

static const char *copy_text(const struct manifest_reader *reader, const cJSON *object, const char *key) {
    return arena_copy(pool_arena(reader->dir->bundle->pool),
                      bytes_prefix(bytes_of(text_or(object, key, "")), MAX_MANIFEST_TEXT_BYTES));
}

/* If the input holds several bundles, each of these comes from the first that has it. */
static void read_ticket_and_trigger(struct manifest_reader *reader) {
    struct bundle *bundle = reader->dir->bundle;
    const cJSON *ticket = manifest_value(&reader->parts, "ticket");
    const cJSON *note = manifest_value(&reader->parts, "note");
    const cJSON *trigger = manifest_value(&reader->parts, "trigger");
    if (!bundle->ticket && text_or(ticket, "", NULL))
        bundle->ticket = copy_text(reader, ticket, "");
    if (!bundle->note && text_or(note, "", NULL))
        bundle->note = copy_text(reader, note, "");
    if (!bundle->trigger.cause && text_or(trigger, "cause", NULL))
        bundle->trigger = (struct bundle_trigger){.cause = copy_text(reader, trigger, "cause"),
                                                  .condition = copy_text(reader, trigger, "condition"),
                                                  .readings = copy_text(reader, trigger, "readings"),
                                                  .target = copy_text(reader, trigger, "target"),
                                                  .time = json_time(trigger, "time"),
                                                  .since = json_time(trigger, "since")};
}

static void read_dropped(struct manifest_reader *reader) {
    AUTO_FREE json_list entries = entries_of(&reader->parts, "dropped", "path");
    vec_each(entry, &entries) {
        struct dropped_file dropped = {copy_text(reader, *entry, "path"), cJSON_IsTrue(json_at(*entry, "partly"))};
        vec_push(&reader->dir->bundle->dropped, dropped);
        struct bundle_target *target = target_map_get(&reader->by_name, bytes_of(text_or(*entry, "target", "")));
        if (target && !dropped.partly)
            bundle_dir_add_missing(reader->dir, target, text_or(*entry, "kind", ""), "left out for --max-size");
    }
}

static void cprof_arrange(struct bundle_dir *dir) {
    AUTO(interner) names = interner_new();
    AUTO(interner) folders = interner_new();
    struct manifest_reader reader = {
        dir, parts_of(bundle_dir_document(dir, "manifest.json")), {.keys = names}, {.keys = folders}};
    read_targets(&reader);
    assign_targets(&reader);
    separate_included_files(dir);
    read_files(&reader);
    read_absent(&reader);
    read_failed(&reader);
    read_events(&reader);
    read_dropped(&reader);
    read_run(&reader);
    read_ticket_and_trigger(&reader);
    vec_free(&reader.parts);
    vec_free(&reader.by_name.targets);
    vec_free(&reader.by_folder.targets);
}

const struct layout layout_cprof = {
    .name = "cprof",
    .find_root = cprof_find_root,
    .folder_prefixes = {"cprof-debug-"},
    .arrange = cprof_arrange,
};
