#include "sources/disk/disk.h"

#include "base/fixed_limits.h"
#include "base/text.h"
#include "base/units.h"

bool disk_silence_means_down(const struct target *target) {
    return !target->has_address && !target_is_native(target) && !target->context->options->since;
}

char *disk_unique_name(const struct target *target, struct interner *used_names, const char *folder, struct bytes name,
                       const char *suffix) {
    AUTO_BUFFER path = {0};
    buffer_add_text(&path, folder);
    while (name.length) {
        struct bytes component = bytes_cut(&name, '/');
        if (!component.length || bytes_is(component, ".") || bytes_is(component, ".."))
            continue;
        buffer_add_byte(&path, '/');
        text_add_valid_utf8(&path, component);
    }
    AUTO_FREE char *masked = redact_text(target->context->redactor, path.data);
    char *unique = xasprintf("%s%s", masked, suffix);
    for (size_t i = 2; interner_find(used_names, bytes_of(unique)) != INTERNER_NOT_FOUND; i++) {
        free(unique);
        unique = xasprintf("%s-%zu%s", masked, i, suffix);
    }
    interner_add(used_names, bytes_of(unique));
    return unique;
}

void disk_log_write(struct disk_log *log, struct bytes chunk) {
    if (log->ended || chunk.length == 0)
        return;
    if (!log->file)
        log->file = target_create_file(log->target, log->name, "log", SPOOL_GROWING);
    log->ended = !spool_write(log->file, chunk);
    log->mid_line = chunk.data[chunk.length - 1] != '\n';
    log->size += chunk.length;
    if (log->size > MAX_COPIED_BYTES) {
        target_fail(log->target, CAPTURE_LOGS, log->name, "%s passed the limit of %s, and ends there", log->name,
                    units_size(MAX_COPIED_BYTES).text);
        log->ended = true;
    }
}

void disk_log_end_line(struct disk_log *log) {
    if (log->mid_line)
        disk_log_write(log, bytes_of("\n"));
}

void disk_log_close(struct disk_log *log) {
    const struct run_context *ctx = log->target->context;
    if (log->file) {
        struct spool_label *label = spool_label(log->file);
        label->start = log->start;
        if (!label->start)
            label->start = MAX(ctx->schedule.start_date - ctx->options->since, 0);
        label->duration = run_context_date(ctx) - label->start;
        target_check(log->target, CAPTURE_LOGS, log->name, spool_keep(log->file));
    }
    free(log->name);
}
