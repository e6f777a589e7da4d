#include "run/size_limit.h"

#include "base/units.h"
#include "model/dropped_files.h"
#include "run/drop_priority.h"
#include "store/manifest_json.h"

enum {
    MANIFEST_ENTRY_BYTES = 64, /* a file's part of the packed manifest; rather high, so that no pass drops too much */
    MIN_LOG_BYTES = 4096,      /* a log that would be shorter is dropped whole */
    MARGIN_BYTES = 256,        /* each pass aims this far below the limit */
    MIN_EVIDENCE_BYTES = 1024, /* with less room than this beside the manifest, nothing is dropped */
};

static uint64_t measure_archive(const struct run *run) {
    const struct manifest *manifest = run->reporter.manifest;
    AUTO(cJSON) json = manifest_json_all(manifest);
    struct bundle_contents contents = {json, manifest->files.items, manifest->files.count,
                                       run->context.schedule.start_date};
    return output_measure(&run->output, &contents);
}

static uint64_t measure_empty_archive(const struct run *run) {
    AUTO(cJSON) json = manifest_json_without_files(run->reporter.manifest);
    struct bundle_contents contents = {.manifest_json = json, .start = run->context.schedule.start_date};
    return output_measure(&run->output, &contents);
}

/* Replaces the file with its lines from offset `skip` on. */
static struct error *keep_tail(struct spool *spool, const struct manifest_file *file, uint64_t skip) {
    AUTO(stream) in = NULL;
    struct error *err = spool_read(spool, file->path, &in);
    if (err)
        return err;
    struct bytes line;
    while (stream_offset(in) < skip && stream_line(in, &line))
        continue;
    struct spool_label label = {
        .target = file->target,
        .path = file->path,
        .kind = file->kind,
        .start = file->start,
        .duration = file->duration,
    };
    struct spool_file *out = spool_create(spool, label, SPOOL_WHOLE);
    for (struct bytes chunk = stream_chunk(in); chunk.length; chunk = stream_chunk(in))
        spool_write(out, chunk);
    return spool_keep(out);
}

/* Drops a log's oldest lines, to save `excess` packed bytes. Returns false if the file is not a plain log, or if too
 * little of it would be left. */
static bool shorten_log(struct run *run, const struct drop_candidate *candidate, uint64_t excess) {
    const struct manifest_file *file = candidate->file;
    bool is_plain_log = strcmp(file->kind, "log") == 0 && !bytes_ends_with(bytes_of(file->path), ".gz");
    if (!is_plain_log || candidate->packed_size < excess + MIN_LOG_BYTES)
        return false;
    uint64_t skip = (uint64_t)((double)file->size * (double)excess / (double)candidate->packed_size);
    AUTO(error) err = keep_tail(run->reporter.spool, file, skip);
    if (err)
        return false;
    manifest_put_dropped(run->reporter.manifest, file, true); /* the entry was replaced in place */
    return true;
}

static void drop_files(struct run *run, struct interner *paths) {
    struct manifest *manifest = run->reporter.manifest;
    vec_each(file, &manifest->files)
        if (interner_find(paths, bytes_of(file->path)) != INTERNER_NOT_FOUND)
            manifest_put_dropped(manifest, file, false);
    spool_remove(run->reporter.spool, paths);
}

/* One pass: chooses the least useful files until they add up to `excess`. If the last of them is large, smaller ones
 * before it are kept after all. Returns false if there are no files left. */
static bool free_bytes(struct run *run, uint64_t excess) {
    AUTO_FREE drop_candidates candidates = drop_priority_sort(run->reporter.manifest);
    size_t count = 0;
    uint64_t freed = 0;
    for (; count < candidates.count && freed < excess; count++) {
        struct drop_candidate *candidate = &candidates.items[count];
        candidate->packed_size = output_measure_file(&run->output, candidate->file) + MANIFEST_ENTRY_BYTES;
        freed += candidate->packed_size;
    }
    if (count == 0)
        return false;

    const struct drop_candidate *last = &candidates.items[count - 1];
    uint64_t freed_by_others = freed - last->packed_size;
    if (freed > excess && shorten_log(run, last, excess - freed_by_others)) {
        freed = excess;
        count--;
    }
    AUTO(interner) paths = interner_new();
    for (size_t i = count; i > 0; i--) {
        const struct drop_candidate *candidate = &candidates.items[i - 1];
        if (freed - candidate->packed_size >= excess)
            freed -= candidate->packed_size;
        else
            interner_add(paths, bytes_of(candidate->file->path));
    }
    drop_files(run, paths);
    return true;
}

static void report_dropped(struct run *run, uint64_t full_size) {
    AUTO_VEC(struct dropped_file) files = {0};
    vec_each(dropped, &run->reporter.manifest->dropped)
        vec_push(&files, (struct dropped_file){dropped->path, dropped->partly});
    AUTO_BUFFER list = {0};
    dropped_files_format(&list, files.items, files.count);
    reporter_say(&run->reporter, MESSAGE_WARNING, "the bundle would take %s, so for --max-size it leaves out %s",
                 units_size((double)full_size).text, buffer_text(&list));
}

void size_limit_apply(struct run *run, uint64_t max_bytes) {
    uint64_t full_size = measure_archive(run);
    if (full_size <= max_bytes)
        return;
    struct target *first_target = run->targets.items[0];
    if (measure_empty_archive(run) + MIN_EVIDENCE_BYTES > max_bytes) {
        target_fail(first_target, CAPTURE_NONE, NULL,
                    "no evidence would fit --max-size beside the manifest, so all of it stays, and takes %s",
                    units_size((double)full_size).text);
        return;
    }
    /* Files can compress worse together than alone. In a large bundle that error could exceed everything that should
     * stay, so one pass removes half of the archive at most. */
    for (uint64_t size = full_size; size > max_bytes; size = measure_archive(run)) {
        uint64_t goal = MAX(max_bytes, size / 2);
        if (!free_bytes(run, size - goal + MARGIN_BYTES))
            break;
    }
    report_dropped(run, full_size);
    if (run->reporter.manifest->files.count == 0)
        target_fail(first_target, CAPTURE_NONE, NULL, "no evidence fits beside the manifest; raise --max-size");
}
