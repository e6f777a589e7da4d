/* Stores a target's files in the spool. */
#include "core/reporter.h"
#include "core/target.h"
#include "formats/pprof/pprof.h"
#include "model/wait_marker.h"

struct spool_file *target_create_file(struct target *target, const char *file, const char *kind, enum spool_mode mode) {
    AUTO_FREE char *path = target_path(target, file);
    struct spool_label label = {
        .target = target->name,
        .path = path,
        .kind = kind,
        .start = run_context_date(target->context),
    };
    return spool_create(target->reporter->spool, label, mode);
}

void target_store_json(struct target *target, enum capture capture, const char *file, const char *kind,
                       const cJSON *document) {
    AUTO_FREE char *text = alloc_check(cJSON_Print(document));
    struct spool_file *out = target_create_file(target, file, kind, SPOOL_WHOLE);
    spool_write(out, bytes_of(text));
    spool_write(out, bytes_of("\n"));
    target_check(target, capture, file, spool_keep(out));
}

void target_write_profile(struct target *target, enum capture capture, size_t snapshot, const char *name,
                          const struct profile *profile) {
    AUTO_BUFFER encoded = {0};
    AUTO(profile) labelled = wait_marker_to_labels(profile);
    pprof_write(labelled ? labelled : profile, &encoded);
    AUTO_FREE char *file = target_snapshot_file(target, snapshot, name);
    struct spool_file *out = target_create_file(target, file, profile_kind_name(profile->kind), SPOOL_WHOLE);
    if (profile->time)
        spool_label(out)->start = profile->time;
    spool_label(out)->duration = profile->duration;
    spool_write(out, buffer_bytes(&encoded));
    target_check(target, capture, file, spool_keep(out));
}

void target_store_profile(struct target *target, enum capture capture, size_t snapshot, const char *name,
                          const struct profile *profile) {
    if (target->profile_handler)
        target->profile_handler(target->profile_handler_context, capture, snapshot, name, profile);
    else
        target_write_profile(target, capture, snapshot, name, profile);
}

void target_set_profile_handler(struct target *target, profile_handler *handler, void *context) {
    target->profile_handler = handler;
    target->profile_handler_context = context;
}

void target_mark_traces_decoded(struct target *target) {
    struct manifest *manifest = target->reporter->manifest;
    vec_each(file, &manifest->files) {
        if (strcmp(file->kind, "trace") != 0 || strcmp(file->target, target->name) != 0)
            continue;
        struct manifest_file decoded = *file;
        decoded.decoded = true;
        manifest_put_file(manifest, decoded); /* replaces the entry in place */
    }
}

const char *target_spool_path(const struct target *target) {
    return spool_path(target->reporter->spool);
}
