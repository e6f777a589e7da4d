#include "redact/redact.h"

#include "redact/stages/quoted_string.h"
#include "redact/stages/stage.h"

struct redact_filter {
    struct stage *first;
};

char *redact_text(struct redactor *redactor, const char *text) {
    uint64_t counts[SECRET_KINDS];
    memcpy(counts, redactor->counts, sizeof counts);
    char *copy = xstrdup(text);
    text_stage_mask(redactor, copy, strlen(copy));
    memcpy(redactor->counts, counts, sizeof counts);
    return copy;
}

bool redact_label(struct redactor *redactor, struct bytes key, char *value, size_t length) {
    return quoted_string_mask_label(redactor, key, value, length);
}

struct redact_filter *redact_filter_new(struct redactor *redactor, redact_sink *sink, void *context) {
    struct redact_filter *filter = xmalloc(sizeof *filter);
    filter->first = sniff_stage_new((struct stage_output){redactor, sink, context, 0});
    return filter;
}

struct redact_filter *redact_text_filter_new(struct redactor *redactor, redact_sink *sink, void *context) {
    struct redact_filter *filter = xmalloc(sizeof *filter);
    filter->first = text_stage_new((struct stage_output){redactor, sink, context, 0});
    return filter;
}

struct error *redact_filter_write(struct redact_filter *filter, struct bytes chunk) {
    return stage_write(filter->first, chunk);
}

struct error *redact_filter_finish(struct redact_filter *filter) {
    return stage_finish(filter->first);
}

void redact_filter_free(struct redact_filter *filter) {
    if (filter)
        stage_free(filter->first);
    free(filter);
}

static struct error *write_stream(struct stage *stage, struct stream *in) {
    for (struct bytes chunk = stream_chunk(in); chunk.length; chunk = stream_chunk(in)) {
        struct error *err = stage_write(stage, chunk);
        if (err)
            return err;
    }
    return NULL;
}

struct error *redact_stream(struct redactor *redactor, struct stream *in, redact_sink *sink, void *context) {
    AUTO(stage) stage = sniff_stage_new((struct stage_output){redactor, sink, context, 0});
    struct error *err = write_stream(stage, in);
    if (!err)
        err = stage_finish(stage);
    return err ? err : stream_error(in);
}

struct error *redact_stream_to_gzip(struct redactor *redactor, struct stream *in, redact_sink *sink, void *context) {
    AUTO(stage) stage = deflate_stage_new((struct stage_output){redactor, sink, context, 0}, sniff_stage_new);
    struct error *err = write_stream(stage, in);
    if (err)
        return err;
    AUTO(error) read_err = stream_error(in);
    if (read_err)
        return deflate_stage_finish_truncated(stage);
    return stage_finish(stage);
}

bool redact_is_profile(struct bytes head) {
    return pprof_stage_matches(head);
}
