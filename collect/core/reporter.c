#include "core/reporter.h"

static void print_masked(void *context, enum message_level level, const char *message) {
    struct reporter *reporter = context;
    AUTO_FREE char *masked = redact_text(reporter->redactor, message);
    reporter->observer.say(reporter->observer.context, level, masked);
}

void reporter_init(struct reporter *reporter, const struct run_context *ctx, struct run_observer observer) {
    *reporter = (struct reporter){
        .redactor = ctx->redactor,
        .observer = observer,
        .dedup = message_dedup_new(ctx->loop, print_masked, reporter),
        .manifest = manifest_new(),
    };
}

void reporter_release(struct reporter *reporter) {
    if (reporter->spool)
        spool_free(reporter->spool);
    manifest_free(reporter->manifest);
    message_dedup_free(reporter->dedup);
}

void reporter_say(struct reporter *reporter, enum message_level level, const char *format, ...) {
    AUTO_FREE char *message = FORMAT_VARARGS(format);
    print_masked(reporter, level, message);
}

void reporter_show_progress(const struct reporter *reporter) {
    reporter->observer.progress(reporter->observer.context);
}
