#include "redact/redact.h"

#include "redact/stage.h"

struct redact_filter {
    struct stage *first;
};

char *redact_text(struct redactor *redactor, const char *text) {
    struct redactor uncounted = *redactor;
    char *copy = xstrdup(text);
    text_stage_mask(&uncounted, copy, strlen(copy));
    return copy;
}

struct redact_filter *redact_filter_new(struct redactor *redactor, redact_sink *sink, void *context) {
    struct redact_filter *filter = xmalloc(sizeof *filter);
    filter->first = sniff_stage_new((struct stage_output){redactor, sink, context, 0});
    return filter;
}

struct error *redact_filter_write(struct redact_filter *filter, struct bytes chunk) {
    return filter->first->write(filter->first, chunk);
}

struct error *redact_filter_finish(struct redact_filter *filter) {
    return filter->first->finish(filter->first);
}

void redact_filter_free(struct redact_filter *filter) {
    if (filter)
        stage_free(filter->first);
    free(filter);
}
