#include "sources/disk/disk.h"

#include "base/fixed_limits.h"
#include "base/text.h"
#include "base/units.h"

bool disk_is_only_sign(const struct target *target) {
    return !target->has_address && !target_is_native(target) && !target->context->options->since;
}

char *disk_name(const struct target *target, struct interner *taken, const char *folder, struct bytes name,
                const char *suffix) {
    AUTO_BUFFER path = {0};
    buffer_add_text(&path, folder);
    while (name.length) {
        struct bytes step = bytes_cut(&name, '/');
        if (step.length && !bytes_is(step, ".") && !bytes_is(step, "..")) {
            buffer_add_byte(&path, '/');
            text_add_valid_utf8(&path, step);
        }
    }
    AUTO_FREE char *masked = redact_text(target->context->redactor, path.data);
    char *unique = xasprintf("%s%s", masked, suffix);
    for (size_t i = 2; interner_find(taken, bytes_of(unique)) != INTERNER_NOT_FOUND; i++) {
        free(unique);
        unique = xasprintf("%s-%zu%s", masked, i, suffix);
    }
    interner_add(taken, bytes_of(unique));
    return unique;
}

void disk_log_write(struct disk_log *log, struct bytes chunk) {
    if (log->ended || chunk.length == 0)
        return;
    if (!log->file)
        log->file = target_create_file(log->target, log->name, "log", SPOOL_GROWING);
    log->ended = !spool_write(log->file, chunk);
    log->mid_line = chunk.data[chunk.length - 1] != '\n';
    if ((log->size += chunk.length) > MAX_COPIED_BYTES) {
        target_fail(log->target, CAPTURE_LOGS, log->name, "%s passed the limit of %s, and ends there", log->name,
                    units_size(MAX_COPIED_BYTES).text);
        log->ended = true;
    }
}

void disk_log_break(struct disk_log *log) {
    if (log->mid_line)
        disk_log_write(log, bytes_of("\n"));
}

void disk_log_close(struct disk_log *log) {
    const struct run_context *ctx = log->target->context;
    if (log->file) {
        struct spool_label *label = spool_label(log->file);
        label->start = ctx->schedule.start_date - MIN(ctx->options->since, ctx->schedule.start_date);
        if (log->start)
            label->start = log->start;
        label->duration = run_context_date(ctx) - label->start;
        target_check(log->target, CAPTURE_LOGS, log->name, spool_keep(log->file));
    }
    free(log->name);
}
