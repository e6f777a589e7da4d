/* What is left to do when the sources have closed: the files that are made from the others, and the archive. */
#include "base/units.h"
#include "core/target_report.h"
#include "formats/pprof/pprof.h"
#include "run/pseudonymize.h"
#include "run/size_limit.h"

/* One target's entries among the manifest's files. */
typedef VEC(const cJSON *) file_list;

static bool is_kind(const cJSON *entry, const char *kind) {
    return strcmp(json_text(entry, "kind"), kind) == 0;
}

static struct error *merge_file(const struct spool *spool, const char *path, struct pool *pool, struct profile **sum) {
    AUTO(stream) in = NULL;
    AUTO(profile) part = NULL;
    struct error *err = spool_read(spool, path, &in);
    if (err || (err = pprof_read(in, pool, &part)))
        return error_wrap(err, "%s", path);
    if (!*sum)
        *sum = TAKE(part);
    else if (!(err = profile_merge(*sum, part)))
        profile_compact(*sum);
    return error_wrap(err, "%s", path);
}

static void merge_cpu(struct target *target, const file_list *files) {
    AUTO(pool) pool = pool_new();
    AUTO(profile) sum = NULL;
    vec_each(entry, files)
        if (is_kind(*entry, "cpu"))
            target_check(target, CAPTURE_CPU, "profile.prof",
                         merge_file(target->reporter->spool, json_text(*entry, "path"), pool, &sum));
    if (!sum)
        return;
    AUTO_BUFFER packed = {0};
    pprof_write(sum, &packed);
    struct spool_file *file = target_create_file(target, "profile.prof", "cpu", SPOOL_WHOLE);
    spool_label(file)->start = target->context->schedule.start_date;
    spool_label(file)->duration = sum->duration;
    spool_label(file)->derived = true;
    spool_write(file, buffer_bytes(&packed));
    target_check(target, CAPTURE_CPU, "profile.prof", spool_keep(file));
}

/* As Go prints a duration, near enough for its parser. */
static void add_duration(cJSON *index, const char *key, int64_t duration) {
    AUTO_BUFFER text = {0};
    if (duration >= MINUTE)
        buffer_printf(&text, "%lldm", (long long)(duration / MINUTE));
    buffer_printf(&text, "%gs", timestamp_seconds(duration % MINUTE));
    json_add_text(index, key, buffer_text(&text));
}

static void write_index(struct target *target) {
    const struct run_context *ctx = target->context;
    AUTO(cJSON) index = cJSON_CreateObject();
    cJSON_AddNumberToObject(index, "Version", 1);
    json_add_text(index, "AgentVersion", target->version);
    add_duration(index, "Interval", ctx->schedule.interval);
    add_duration(index, "Duration", ctx->schedule.duration);
    cJSON *captures = cJSON_AddArrayToObject(index, "Targets");
    if (ctx->captures & CAPTURE_PROFILES)
        json_add_text(captures, NULL, "pprof");
    for (enum capture capture = CAPTURE_METRICS; capture < CAPTURE_COUNT; capture++)
        if (target_wants(target, capture))
            json_add_text(captures, NULL, capture_name(capture));
    target_store_json(target, CAPTURE_NONE, "index.json", "record", index);
}

static void check_profiles(struct target *target, const file_list *files) {
    bool is_process = target->service || target_is_native(target);
    if (!is_process || !(target->context->captures & CAPTURE_PROFILES))
        return;
    vec_each(entry, files)
        for (enum capture capture = 0; CAPTURE_BIT(capture) & CAPTURE_PROFILES; capture++)
            if (is_kind(*entry, capture_name(capture)))
                return;
    target_fail(target, CAPTURE_NONE, NULL, "no profile was collected");
}

static void finish_targets(struct run *run) {
    AUTO(interner) names = interner_new();
    AUTO_VEC(file_list) lists = {0};
    const cJSON *entries = json_at(manifest_document(run->reporter.manifest), "files");
    for (const cJSON *entry = entries->child; entry; entry = entry->next) {
        file_list *files = vec_at(&lists, interner_add(names, bytes_of(json_text(entry, "target"))));
        vec_push(files, entry);
    }
    vec_each(target, &run->targets) {
        const file_list *files = vec_at(&lists, interner_add(names, bytes_of((*target)->name)));
        target_flush_refusals(*target);
        check_profiles(*target, files);
        merge_cpu(*target, files);
    }
    vec_each(files, &lists)
        vec_free(files);
}

const char *run_finish(struct run *run) {
    manifest_set(run->reporter.manifest, "end", manifest_time(run_context_date(&run->context)));
    finish_targets(run);
    message_dedup_flush(run->reporter.dedup);
    spool_release_reserve(run->reporter.spool);
    vec_each(target, &run->targets)
        write_index(*target);
    manifest_set(run->reporter.manifest, "redactions", redactor_counts(run->context.redactor));
    manifest_set(run->reporter.manifest, "outcome",
                 cJSON_CreateString(run->context.interrupted ? "interrupted" : "complete"));
    AUTO(pseudonyms) pseudonyms = run->output.pseudonymize ? pseudonyms_new() : NULL;
    AUTO(error) err = pseudonyms ? error_wrap(pseudonymize_files(run, pseudonyms), "it is not pseudonymized") : NULL;
    if (!err && run->context.options->max_size)
        size_limit_apply(run, (uint64_t)run->context.options->max_size);

    AUTO(cJSON) pseudonymized = pseudonyms && !err ? pseudonymize_manifest(run, pseudonyms) : NULL;
    const cJSON *manifest = pseudonymized ? pseudonymized : manifest_document(run->reporter.manifest);
    if (!err)
        err = output_write_bundle(&run->output, manifest, run->context.schedule.start_date);
    if (!err)
        return run->output.path;
    run->reporter.failure_count++;
    reporter_say(&run->reporter, MESSAGE_WARNING, "%s; the evidence stays in the folder %s, which cprof-triage reads",
                 error_message(err), run->output.spool_folder);
    AUTO(error) unsalvaged = output_salvage(&run->output, manifest);
    if (unsalvaged)
        reporter_say(&run->reporter, MESSAGE_WARNING, "%s; it lists the files up to that point",
                     error_message(unsalvaged));
    return run->output.spool_folder;
}
