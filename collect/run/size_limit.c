#include "run/size_limit.h"

#include "base/units.h"
#include "core/target.h"
#include "model/dropped_files.h"
#include "run/drop_priority.h"

/* A file's cost is rather overrated, so that no pass takes more than it has to. The first is its part of the manifest.
 */
enum { ENTRY_BYTES = 64, MIN_LOG_BYTES = 4096, SPARE_BYTES = 256, MIN_EVIDENCE_BYTES = 1024 };

static uint64_t measure(const struct run *run) {
    return output_measure(&run->output, manifest_document(run->reporter.manifest), run->context.schedule.start_date);
}

static cJSON *describe_dropped(const cJSON *file, bool is_part) {
    cJSON *entry = cJSON_CreateObject();
    static const char *const keys[] = {"path", "target", "kind"};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        json_add_text(entry, keys[i], json_text(file, keys[i]));
    cJSON_AddBoolToObject(entry, "partly", is_part);
    return entry;
}

static void enter_dropped(struct run *run, const cJSON *file, bool is_part) {
    manifest_put(run->reporter.manifest, "dropped", "path", describe_dropped(file, is_part));
}

/* The archive's size if every file were dropped. */
static uint64_t measure_bare(const struct run *run) {
    AUTO(cJSON) bare = alloc_check(cJSON_Duplicate(manifest_document(run->reporter.manifest), true));
    AUTO(cJSON) files = cJSON_DetachItemFromObject(bare, "files");
    cJSON *dropped = cJSON_AddArrayToObject(bare, "dropped");
    for (const cJSON *file = files->child; file; file = file->next)
        cJSON_AddItemToArray(dropped, describe_dropped(file, false));
    return output_measure(&run->output, bare, run->context.schedule.start_date);
}

static struct error *copy_end(struct run *run, const cJSON *entry, uint64_t skipped) {
    AUTO(stream) in = NULL;
    struct error *err = spool_read(run->reporter.spool, json_text(entry, "path"), &in);
    if (err)
        return err;
    for (struct bytes line; stream_offset(in) < skipped && stream_line(in, &line);)
        continue;
    struct spool_label label = {json_text(entry, "target"), json_text(entry, "path"), json_text(entry, "kind"),
                                .duration = (int64_t)(json_number(entry, "duration_s") * SECOND)};
    timestamp_parse(bytes_of(json_text(entry, "start")), &label.start);
    struct spool_file *file = spool_create(run->reporter.spool, label, SPOOL_WHOLE);
    for (struct bytes chunk; (chunk = stream_chunk(in)).length;)
        spool_write(file, chunk);
    return spool_keep(file);
}

/* A log is of use at any length, and its newest lines most. False if too little of it would be left. */
static bool shorten_log(struct run *run, const struct drop_candidate *file, uint64_t excess) {
    const char *path = json_text(file->entry, "path");
    if (strcmp(json_text(file->entry, "kind"), "log") != 0 || bytes_ends_with(bytes_of(path), ".gz") ||
        file->cost < excess + MIN_LOG_BYTES)
        return false;
    AUTO(cJSON) before = alloc_check(cJSON_Duplicate(file->entry, true));
    uint64_t skipped = (uint64_t)(json_number(before, "size") * (double)excess / (double)file->cost);
    AUTO(error) err = copy_end(run, before, skipped);
    if (!err)
        enter_dropped(run, before, true);
    return !err;
}

struct drop_selection {
    struct run *run;
    struct interner *paths;
};

static bool is_chosen(void *context, const cJSON *entry) {
    const struct drop_selection *choice = context;
    if (interner_find(choice->paths, bytes_of(json_text(entry, "path"))) == INTERNER_NOT_FOUND)
        return false;
    enter_dropped(choice->run, entry, false);
    return true;
}

/* Takes files in order until they cover the excess. Where the last is large, smaller ones before it can stay after
 * all. False if there was nothing left to take. */
static bool shed(struct run *run, uint64_t excess) {
    AUTO_FREE drop_candidates files = drop_priority_sort(manifest_document(run->reporter.manifest));
    size_t count = 0;
    uint64_t freed = 0;
    for (; count < files.count && freed < excess; freed += files.items[count++].cost)
        files.items[count].cost = output_measure_file(&run->output, files.items[count].entry) + ENTRY_BYTES;
    if (count == 0)
        return false;
    const struct drop_candidate *last = &files.items[count - 1];
    if (freed > excess && shorten_log(run, last, excess - (freed - last->cost))) {
        freed = excess;
        count--;
    }
    AUTO(interner) paths = interner_new();
    while (count-- > 0) {
        if (freed - files.items[count].cost >= excess)
            freed -= files.items[count].cost;
        else
            interner_add(paths, bytes_of(json_text(files.items[count].entry, "path")));
    }
    spool_remove(run->reporter.spool, is_chosen, &(struct drop_selection){run, paths});
    return true;
}

static void tell_dropped(struct run *run, uint64_t whole) {
    AUTO_VEC(struct dropped_file) files = {0};
    const cJSON *entries = json_at(manifest_document(run->reporter.manifest), "dropped"), *entry;
    cJSON_ArrayForEach(entry, entries)
        vec_push(&files, (struct dropped_file){json_text(entry, "path"), cJSON_IsTrue(json_at(entry, "partly"))});
    AUTO_BUFFER list = {0};
    dropped_files_format(&list, files.items, files.count);
    reporter_say(&run->reporter, MESSAGE_WARNING, "the bundle would take %s, so for --max-size it leaves out %s",
                 units_size((double)whole).text, buffer_text(&list));
}

void size_limit_apply(struct run *run, uint64_t most) {
    uint64_t whole = measure(run), size = whole;
    if (size <= most)
        return;
    if (measure_bare(run) + MIN_EVIDENCE_BYTES > most) {
        target_fail(run->targets.items[0], CAPTURE_NONE, NULL,
                    "no evidence would fit --max-size beside the manifest, so all of it stays, and takes %s",
                    units_size((double)whole).text);
        return;
    }
    /* Files can pack worse together than alone, and that error in a large bundle could take all that should stay. So a
     * pass takes half at most. */
    while (size > most && shed(run, size - MAX(most, size / 2) + SPARE_BYTES))
        size = measure(run);
    tell_dropped(run, whole);
    if (!json_at(manifest_document(run->reporter.manifest), "files.0"))
        target_fail(run->targets.items[0], CAPTURE_NONE, NULL,
                    "no evidence fits beside the manifest; raise --max-size");
}
