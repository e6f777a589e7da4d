/* Our own bundle, as docs/bundle-format.md describes it, finished or still OUTPUT.partial. */
#include <nettle/base16.h>
#include <nettle/sha2.h>
#include <strings.h>

#include "base/fixed_limits.h"
#include "base/interner.h"
#include "base/timestamp.h"
#include "layouts/bundle_dir.h"
#include "layouts/run_events.h"

enum { NEWEST_FORMAT = 1 };

typedef VEC(const cJSON *) json_list;

/* A finished manifest is one part. One that was only appended to has a part for each line. */
static json_list parts_of(const cJSON *manifest) {
    json_list parts = {0};
    if (cJSON_IsArray(manifest))
        for (const cJSON *part = manifest->child; part; part = part->next)
            vec_push(&parts, part);
    else if (manifest)
        vec_push(&parts, manifest);
    return parts;
}

/* The last part that has `key`, or NULL. */
static const cJSON *part_with(const json_list *parts, const char *key) {
    for (size_t i = parts->count; i > 0; i--)
        if (json_at(parts->items[i - 1], key))
            return parts->items[i - 1];
    return NULL;
}

/* The entries under `key` in all parts. Given an `identity`, a later entry replaces one that has the same. */
static json_list entries_of(const json_list *parts, const char *key, const char *identity) {
    json_list entries = {0};
    AUTO(interner) seen = interner_new();
    vec_each(part, parts) {
        const cJSON *list = json_at(*part, key);
        const cJSON *entry = NULL;
        cJSON_ArrayForEach(entry, list) {
            if (!identity)
                vec_push(&entries, entry);
            else if (json_text(entry, identity))
                *vec_at(&entries, interner_add(seen, bytes_of(json_text(entry, identity)))) = entry;
        }
    }
    return entries;
}

static bool cprof_find_root(const struct member *member, struct bytes *root) {
    *root = member_folder(bytes_of(member->path));
    AUTO_FREE json_list parts = parts_of(member_document(member, "manifest.json"));
    return cJSON_IsNumber(json_at(part_with(&parts, "format"), "format")) &&
           (part_with(&parts, "tool") || part_with(&parts, "targets"));
}

struct target_map {
    struct interner *keys;
    VEC(struct bundle_target *) targets;
};

static void directory_set(struct target_map *directory, struct bytes key, struct bundle_target *target) {
    *vec_at(&directory->targets, interner_add(directory->keys, key)) = target;
}

static struct bundle_target *directory_get(const struct target_map *directory, struct bytes key) {
    uint32_t id = interner_find(directory->keys, key);
    return id < directory->targets.count ? directory->targets.items[id] : NULL;
}

struct manifest_reader {
    struct bundle_dir *site;
    json_list parts;
    struct target_map by_name, by_folder;
};

static const char *text_or(const cJSON *entry, const char *key, const char *otherwise) {
    const char *text = json_text(entry, key);
    return text && *text ? text : otherwise;
}

static void read_targets(struct manifest_reader *reading) {
    AUTO_FREE json_list entries = entries_of(&reading->parts, "targets", "name");
    vec_each(entry, &entries) {
        struct bundle_target *target = bundle_dir_add_target(
            reading->site, json_text(*entry, "name"), json_text(*entry, "service"), json_text(*entry, "version"));
        target->group = arena_copy(pool_arena(reading->site->bundle->pool), bytes_of(text_or(*entry, "group", "")));
        if (text_or(*entry, "address", NULL))
            target->address =
                arena_copy(pool_arena(reading->site->bundle->pool), bytes_of(json_text(*entry, "address")));
        target->local = cJSON_IsTrue(json_at(*entry, "local"));
        directory_set(&reading->by_name, bytes_of(target->name), target);
        directory_set(&reading->by_folder, bytes_of(text_or(*entry, "folder", "")), target);
    }
}

/* A target that the manifest has lost is still known by its folder. */
static struct bundle_target *target_of_path(struct manifest_reader *reading, struct bytes path) {
    struct bytes rest = path;
    bool nested = bytes_consume(&rest, "targets/") && bytes_contains(rest, "/");
    struct bytes name = nested ? bytes_cut(&rest, '/') : bytes_of("");
    struct bytes folder = nested ? bytes_prefix(path, strlen("targets/") + name.length) : name;
    struct bundle_target *target = directory_get(&reading->by_folder, folder);
    bool at_top_of_many = !nested && reading->by_folder.targets.count;
    if (target || at_top_of_many)
        return target;
    AUTO_FREE char *copy = bytes_dup(name);
    target = bundle_dir_add_target(reading->site, copy, NULL, NULL);
    directory_set(&reading->by_folder, folder, target);
    return target;
}

static void assign_targets(struct manifest_reader *reading) {
    struct bundle_dir *site = reading->site;
    /* Nested members go first, so that it is known whether the top folder is a target's. */
    for (int nested = 1; nested >= 0; nested--)
        vec_each(member, &site->members)
            if (bytes_starts_with(bundle_dir_path(site, *member), "targets/") == nested)
                (*member)->target = target_of_path(reading, bundle_dir_path(site, *member));
}

static bool is_included(const struct bundle_dir *site, const struct member *member) {
    struct bytes path = bundle_dir_path(site, member);
    if (bytes_consume(&path, "targets/"))
        bytes_cut(&path, '/');
    return bytes_starts_with(path, "included/");
}

/* Profiles and metrics that --include brought are of some other time or process, and would spoil sums and trends. */
static void set_included_apart(struct bundle_dir *site) {
    struct bundle_target *apart = NULL;
    vec_each(each, &site->members) {
        struct member *member = *each;
        bool has_figures = member->evidence.profiles.count || member->evidence.series.all.count;
        if (!member->target || !has_figures || !is_included(site, member))
            continue;
        if (!apart) {
            AUTO_FREE char *name = xasprintf("%s/included", member->target->name);
            apart = bundle_dir_add_target(site, name, NULL, NULL);
            apart->is_attachment = true;
        }
        member->target = apart;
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

/* A collector that was killed may have added to a file since its entry, so only a finished one is held to the size. */
static void verify_file(struct bundle_dir *site, const struct member *member, const cJSON *entry, bool finished) {
    const char *listed = json_text(entry, "sha256");
    if (!listed || !member->sha256 || (!finished && json_number(entry, "size") != (double)member->size))
        return;
    char found[BASE16_ENCODE_LENGTH(SHA256_DIGEST_SIZE) + 1] = {0};
    base16_encode_update(found, SHA256_DIGEST_SIZE, member->sha256);
    if (strcasecmp(found, listed) != 0)
        bundle_add_problem(site->bundle, PROBLEM_ALTERED, member->path,
                           "its checksum is not the manifest's, so it was changed or damaged after it was collected");
}

static void read_files(struct manifest_reader *reading) {
    struct bundle_dir *site = reading->site;
    AUTO_FREE json_list entries = entries_of(&reading->parts, "files", "path");
    const char *first_missing = NULL;
    size_t missing = 0;
    bool finished = part_with(&reading->parts, "outcome");
    vec_each(entry, &entries) {
        const char *path = json_text(*entry, "path");
        struct member *member = bundle_dir_member(site, path);
        if (member) {
            apply_file_entry(member, *entry);
            verify_file(site, member, *entry, finished);
        } else if (!bundle_dir_has_folder(site, path) && !missing++) {
            first_missing = path;
        }
    }
    if (!missing)
        return;
    AUTO_FREE char *path = xasprintf("%.*s%s", BYTES_ARG(site->root), first_missing);
    if (missing == 1)
        bundle_add_problem(site->bundle, PROBLEM_TRUNCATED, path, "the manifest lists it, but it is not in the bundle");
    else
        bundle_add_problem(site->bundle, PROBLEM_TRUNCATED, path,
                           "the manifest lists it and %zu more that are not in the bundle", missing - 1);
}

/* What stands for the file in a failure that has none. */
static char *name_part(const struct manifest_reader *reading, const struct bundle_target *target, const char *capture) {
    if (target && reading->by_name.targets.count > 1)
        return xasprintf("targets/%s%s%s", target->name, *capture ? "/" : "", capture);
    return xstrdup(*capture ? capture : "manifest.json");
}

/* NULL if it names none, and there are several. */
static struct bundle_target *target_of_entry(const struct manifest_reader *reading, const cJSON *entry) {
    struct bundle_target *target = directory_get(&reading->by_name, bytes_of(text_or(entry, "target", "")));
    if (!target && reading->by_name.targets.count == 1)
        return reading->by_name.targets.items[0];
    return target;
}

static void read_events(struct manifest_reader *reading) {
    AUTO_FREE json_list entries = entries_of(&reading->parts, "events", NULL);
    if (entries.count > MAX_RUN_EVENTS) {
        AUTO_FREE char *manifest = xasprintf("%.*smanifest.json", BYTES_ARG(reading->site->root));
        bundle_add_problem(reading->site->bundle, PROBLEM_TRUNCATED, manifest, "only its first %d events were read",
                           MAX_RUN_EVENTS);
        entries.count = MAX_RUN_EVENTS;
    }
    vec_each(entry, &entries)
        if (target_of_entry(reading, *entry))
            run_events_add_entry(target_of_entry(reading, *entry), *entry);
    const cJSON *command = json_at(part_with(&reading->parts, "command"), "command");
    if (command && target_of_entry(reading, command))
        run_events_add_command(reading->site, target_of_entry(reading, command), command,
                               json_time(part_with(&reading->parts, "end"), "end"));
    run_events_add_delays(reading->site);
}

static void read_gaps(struct manifest_reader *reading, const char *key, bool failed) {
    struct bundle_dir *site = reading->site;
    AUTO_FREE json_list entries = entries_of(&reading->parts, key, NULL);
    vec_each(entry, &entries) {
        struct bundle_target *target = target_of_entry(reading, *entry);
        const char *capture = text_or(*entry, "capture", "");
        const char *reason = text_or(*entry, "reason", "no reason is given");
        AUTO_FREE char *part = name_part(reading, target, capture);
        if (failed)
            bundle_dir_add_failure(
                site, capture,
                (struct failed_request){.target = target,
                                        .file = text_or(*entry, "file", part),
                                        .reason = reason,
                                        .time = json_time(*entry, "time"),
                                        .retried = bundle_dir_member(site, text_or(*entry, "file", "")) != NULL});
        else if (target)
            bundle_dir_add_missing(site, target, capture, reason);
    }
}

static void read_run(struct manifest_reader *reading) {
    struct bundle_dir *site = reading->site;
    const json_list *parts = &reading->parts;
    AUTO_FREE char *manifest = xasprintf("%.*smanifest.json", BYTES_ARG(site->root));
    const char *outcome = json_text(part_with(parts, "outcome"), "outcome");
    int64_t end = json_time(part_with(parts, "end"), "end");
    site->start = json_time(part_with(parts, "start"), "start");
    if (outcome && strcmp(outcome, "complete") == 0)
        site->duration = layout_duration_from_seconds(json_number(part_with(parts, "duration_s"), "duration_s"));
    if (site->start && end > site->start && (!site->duration || end - site->start < site->duration - SECOND))
        site->duration = end - site->start;

    double format = json_number(part_with(parts, "format"), "format");
    if (parts->count == 0)
        bundle_add_problem(site->bundle, PROBLEM_TRUNCATED, manifest,
                           "it is missing or unreadable, so the files were read by themselves");
    else if (format > NEWEST_FORMAT)
        bundle_add_problem(site->bundle, PROBLEM_OTHER, manifest,
                           "the bundle has format %g and was read as format %d; a newer cprof may find more in it",
                           format, NEWEST_FORMAT);
    else if (!outcome)
        bundle_add_problem(site->bundle, PROBLEM_TRUNCATED, manifest,
                           "the collector did not finish; what had arrived was used");
}

static const char *remark(const struct manifest_reader *reading, const cJSON *object, const char *key) {
    return arena_copy(pool_arena(reading->site->bundle->pool),
                      bytes_prefix(bytes_of(text_or(object, key, "")), MAX_MANIFEST_TEXT_BYTES));
}

/* Of several bundles in one input, the first that has each speaks for all. */
static void read_occasion(struct manifest_reader *reading) {
    struct bundle *bundle = reading->site->bundle;
    const cJSON *with_ticket = part_with(&reading->parts, "ticket"), *with_note = part_with(&reading->parts, "note");
    const cJSON *trigger = json_at(part_with(&reading->parts, "trigger"), "trigger");
    if (!bundle->ticket && text_or(with_ticket, "ticket", NULL))
        bundle->ticket = remark(reading, with_ticket, "ticket");
    if (!bundle->note && text_or(with_note, "note", NULL))
        bundle->note = remark(reading, with_note, "note");
    if (!bundle->trigger.cause && text_or(trigger, "cause", NULL))
        bundle->trigger = (struct bundle_trigger){.cause = remark(reading, trigger, "cause"),
                                                  .condition = remark(reading, trigger, "condition"),
                                                  .readings = remark(reading, trigger, "readings"),
                                                  .target = remark(reading, trigger, "target"),
                                                  .time = json_time(trigger, "time"),
                                                  .since = json_time(trigger, "since")};
}

static void read_dropped(struct manifest_reader *reading) {
    AUTO_FREE json_list entries = entries_of(&reading->parts, "dropped", "path");
    vec_each(entry, &entries) {
        struct dropped_file dropped = {remark(reading, *entry, "path"), cJSON_IsTrue(json_at(*entry, "partly"))};
        vec_push(&reading->site->bundle->dropped, dropped);
        struct bundle_target *target = directory_get(&reading->by_name, bytes_of(text_or(*entry, "target", "")));
        if (target && !dropped.partly)
            bundle_dir_add_missing(reading->site, target, text_or(*entry, "kind", ""), "left out for --max-size");
    }
}

static void cprof_arrange(struct bundle_dir *site) {
    AUTO(interner) names = interner_new();
    AUTO(interner) folders = interner_new();
    struct manifest_reader reading = {
        site, parts_of(bundle_dir_document(site, "manifest.json")), {.keys = names}, {.keys = folders}};
    read_targets(&reading);
    assign_targets(&reading);
    set_included_apart(site);
    read_files(&reading);
    read_gaps(&reading, "absent", false);
    read_gaps(&reading, "failed", true);
    read_events(&reading);
    read_dropped(&reading);
    read_run(&reading);
    read_occasion(&reading);
    vec_free(&reading.parts);
    vec_free(&reading.by_name.targets);
    vec_free(&reading.by_folder.targets);
}

const struct layout layout_cprof = {
    .name = "cprof",
    .find_root = cprof_find_root,
    .folder_prefixes = {"cprof-debug-"},
    .arrange = cprof_arrange,
};
