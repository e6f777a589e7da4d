/* The end of a run, after the sources have closed: the files that are derived from others, and the archive. */
#include "core/target_report.h"
#include "formats/pprof/pprof.h"
#include "run/pseudonymize.h"
#include "run/size_limit.h"
#include "store/manifest_json.h"

#define MERGED_CPU_FILE "profile.prof"

/* Indexes into the manifest's files, which move as more are added. */
typedef VEC(size_t) file_indexes;

static struct error *merge_profile(const struct spool *spool, const char *path, struct pool *pool,
                                   struct profile **sum) {
    AUTO(stream) in = NULL;
    struct error *err = spool_read(spool, path, &in);
    if (err)
        return err;
    AUTO(profile) profile = NULL;
    err = pprof_read(in, pool, &profile);
    if (err)
        return err;
    if (!*sum) {
        *sum = TAKE(profile);
        return NULL;
    }
    err = profile_merge(*sum, profile);
    if (!err)
        profile_compact(*sum);
    return err;
}

/* Merges the CPU profiles of all intervals into one for the whole run. */
static void write_merged_cpu_profile(const struct run *run, struct target *target, const file_indexes *files) {
    AUTO(pool) pool = pool_new();
    AUTO(profile) sum = NULL;
    vec_each(index, files) {
        const struct manifest_file *file = &run->reporter.manifest->files.items[*index];
        if (strcmp(file->kind, "cpu") != 0)
            continue;
        struct error *err = merge_profile(run->reporter.spool, file->path, pool, &sum);
        target_check(target, CAPTURE_CPU, MERGED_CPU_FILE, error_wrap(err, "%s", file->path));
    }
    if (!sum)
        return;
    AUTO_BUFFER encoded = {0};
    pprof_write(sum, &encoded);
    struct spool_file *out = target_create_file(target, MERGED_CPU_FILE, "cpu", SPOOL_WHOLE);
    struct spool_label *label = spool_label(out);
    label->start = run->context.schedule.start_date;
    label->duration = sum->duration;
    label->derived = true;
    spool_write(out, buffer_bytes(&encoded));
    target_check(target, CAPTURE_CPU, MERGED_CPU_FILE, spool_keep(out));
}

static bool is_profile(const struct manifest_file *file) {
    for (enum capture capture = 0; capture < CAPTURE_COUNT; capture++)
        if ((CAPTURE_BIT(capture) & CAPTURE_PROFILES) && strcmp(file->kind, capture_name(capture)) == 0)
            return true;
    return false;
}

static void check_has_profile(const struct run *run, struct target *target, const file_indexes *files) {
    bool can_be_profiled = target->service || target_is_native(target);
    if (!can_be_profiled || !(run->context.captures & CAPTURE_PROFILES))
        return;
    vec_each(index, files)
        if (is_profile(&run->reporter.manifest->files.items[*index]))
            return;
    target_fail(target, CAPTURE_NONE, NULL, "no profile was collected");
}

static void finish_targets(struct run *run) {
    const struct manifest *manifest = run->reporter.manifest;
    AUTO(interner) target_names = interner_new();
    AUTO_VEC(file_indexes) files_by_target = {0};
    for (size_t i = 0; i < manifest->files.count; i++) {
        uint32_t id = interner_add(target_names, bytes_of(manifest->files.items[i].target));
        file_indexes *files = vec_at(&files_by_target, id);
        vec_push(files, i);
    }
    vec_each(target, &run->targets) {
        const file_indexes *files = vec_at(&files_by_target, interner_add(target_names, bytes_of((*target)->name)));
        target_flush_refusals(*target);
        check_has_profile(run, *target, files);
        write_merged_cpu_profile(run, *target, files);
    }
    vec_each(files, &files_by_target)
        vec_free(files);
}

/* Writes a duration in a form that Go's time.ParseDuration reads. */
static void add_go_duration(cJSON *index, const char *key, int64_t duration) {
    AUTO_BUFFER text = {0};
    if (duration >= MINUTE)
        buffer_printf(&text, "%lldm", (long long)(duration / MINUTE));
    buffer_printf(&text, "%gs", timestamp_seconds(duration % MINUTE));
    json_add_text(index, key, buffer_text(&text));
}

/* index.json, as `consul debug` writes it, for the tools that read those bundles. */
static void write_index(struct target *target) {
    const struct run_context *ctx = target->context;
    AUTO(cJSON) index = cJSON_CreateObject();
    cJSON_AddNumberToObject(index, "Version", 1);
    json_add_text(index, "AgentVersion", target->version);
    add_go_duration(index, "Interval", ctx->schedule.interval);
    add_go_duration(index, "Duration", ctx->schedule.duration);
    cJSON *captures = cJSON_AddArrayToObject(index, "Targets");
    if (ctx->captures & CAPTURE_PROFILES)
        json_add_text(captures, NULL, "pprof");
    for (enum capture capture = CAPTURE_METRICS; capture < CAPTURE_COUNT; capture++)
        if (target_wants(target, capture))
            json_add_text(captures, NULL, capture_name(capture));
    target_store_json(target, CAPTURE_NONE, "index.json", "record", index);
}

/* Sets `*manifest_json` even on failure. */
static struct error *write_bundle(struct run *run, cJSON **manifest_json) {
    const struct manifest *manifest = run->reporter.manifest;
    AUTO(pseudonyms) pseudonyms = NULL;
    if (run->output.pseudonymize) {
        pseudonyms = pseudonyms_new();
        struct error *err = pseudonymize_files(run, pseudonyms);
        if (err) {
            *manifest_json = manifest_json_all(manifest);
            return error_wrap(err, "it is not pseudonymized");
        }
    }
    if (run->context.options->max_size)
        size_limit_apply(run, (uint64_t)run->context.options->max_size);
    if (pseudonyms)
        *manifest_json = pseudonymize_manifest(manifest, pseudonyms);
    else
        *manifest_json = manifest_json_all(manifest);
    struct bundle_contents contents = {*manifest_json, manifest->files.items, manifest->files.count,
                                       run->context.schedule.start_date};
    return output_write_bundle(&run->output, &contents);
}

static void keep_spool_as_bundle(struct run *run, const cJSON *manifest_json, const struct error *cause) {
    struct reporter *reporter = &run->reporter;
    reporter->failure_count++;
    reporter_say(reporter, MESSAGE_WARNING, "%s; the evidence stays in the folder %s, which cprof-triage reads",
                 error_message(cause), run->output.spool_name);
    AUTO(error) err = output_write_manifest(&run->output, manifest_json);
    if (err)
        reporter_say(reporter, MESSAGE_WARNING, "%s; it lists the files up to that point", error_message(err));
}

const char *run_finish(struct run *run) {
    struct reporter *reporter = &run->reporter;
    manifest_set_end(reporter->manifest, run_context_date(&run->context));
    finish_targets(run);
    message_dedup_flush(reporter->dedup);
    spool_release_reserve(reporter->spool);
    vec_each(target, &run->targets)
        write_index(*target);
    manifest_set_redactions(reporter->manifest, redactor_counts(run->context.redactor));
    manifest_set_outcome(reporter->manifest, run->context.interrupted);

    AUTO(cJSON) manifest_json = NULL;
    AUTO(error) err = write_bundle(run, &manifest_json);
    if (!err)
        return run->output.path;
    keep_spool_as_bundle(run, manifest_json, err);
    return run->output.spool_name;
}
