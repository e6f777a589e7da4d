/* Text: a window slides over it, and all rules, patterns and literals are applied to what the window has in full. */
#include "redact/scan/scan.h"
#include "redact/stages/json_repair.h"
#include "redact/stages/stage.h"

enum { SLICE = 32 << 10 };

struct text_stage {
    struct stage stage;
    struct buffer original, masked;
    size_t done; /* what lies before has been passed on, and is kept to look behind */
    struct secret_scan scan, decoded;
    struct json_repair json;
};

static void mask_literal(struct secret_scan *scan, struct bytes literal, size_t from, size_t limit) {
    const char *end = scan->in.data + MIN(scan->in.length, limit + literal.length - 1);
    for (const char *at = scan->in.data + from; at < end; at++) {
        at = memmem(at, (size_t)(end - at), literal.data, literal.length);
        if (!at)
            return;
        scan_mask(scan, (struct bytes){at, literal.length}, SECRET_LITERAL);
    }
}

/* `from` and `limit` count from the start of `line`. */
static void mask_pattern(struct secret_scan *scan, struct regex *pattern, struct bytes line, size_t from,
                         size_t limit) {
    while (from < MIN(limit, line.length) && regex_search(pattern, line, from)) {
        struct bytes whole = regex_group(pattern, 0), group = regex_group(pattern, 1);
        if (!whole.data || (size_t)(whole.data - line.data) >= limit)
            return;
        scan_mask(scan, group.data ? group : whole, SECRET_PATTERN);
        from = MAX(from + 1, (size_t)(whole.data - line.data) + whole.length);
    }
}

static void mask_patterns(struct secret_scan *scan, size_t from, size_t limit) {
    size_t start = (size_t)(bytes_find_last(bytes_prefix(scan->in, from), '\n') + 1);
    for (struct bytes rest = bytes_skip(scan->in, start); start < limit; start = scan->in.length - rest.length) {
        struct bytes line = bytes_cut(&rest, '\n');
        line.length -= bytes_ends_with(line, "\r");
        vec_each(pattern, &scan->redactor->patterns)
            mask_pattern(scan, *pattern, line, from - MIN(from, start), limit - start);
    }
}

static void mask_range(struct secret_scan *scan, size_t from, size_t limit) {
    if (scan->redactor->hook_only) {
        scan->pos = limit;
        return;
    }
    scan_until(scan, limit);
    vec_each(literal, &scan->redactor->literals)
        mask_literal(scan, *literal, from, limit);
    if (scan->redactor->patterns.count)
        mask_patterns(scan, from, limit);
}

static void call_hook(const struct secret_scan *scan, size_t from, size_t limit) {
    const struct redactor *redactor = scan->redactor;
    if (redactor->hook)
        redactor->hook(redactor->hook_context, scan->out, scan->in.length, from, limit);
}

bool text_stage_mask(struct redactor *redactor, char *text, size_t length) {
    if (length == 0)
        return false;
    AUTO_FREE char *original = memcpy(xmalloc(length), text, length);
    struct secret_scan decoded = {0};
    struct secret_scan scan = {.redactor = redactor, .in = {original, length}, .out = text, .decoded = &decoded};
    mask_range(&scan, 0, length);
    if (memcmp(original, text, length) != 0)
        json_repair_apply(&(struct json_repair){0}, scan.in, text);
    call_hook(&scan, 0, length);
    return memcmp(original, text, length) != 0;
}

static struct error *flush_until(struct text_stage *text, size_t limit) {
    if (limit <= text->done)
        return NULL;
    text->scan.in = buffer_bytes(&text->original);
    text->scan.out = text->masked.data;
    mask_range(&text->scan, text->done, limit);
    struct bytes original = {text->original.data + text->done, limit - text->done};
    if (!text->stage.output.redactor->hook_only)
        json_repair_apply(&text->json, original, text->masked.data + text->done);
    call_hook(&text->scan, text->done, limit);
    struct error *err = stage_emit(&text->stage, (struct bytes){text->masked.data + text->done, limit - text->done});

    size_t dropped = limit - MIN(limit, REDACT_LOOKBEHIND);
    stage_discard(&text->original, dropped);
    stage_discard(&text->masked, dropped);
    text->scan.pos -= dropped;
    text->scan.decoded_until -= MIN(text->scan.decoded_until, dropped);
    text->done = limit - dropped;
    return err;
}

static struct error *text_write(struct stage *stage, struct bytes chunk) {
    struct text_stage *text = (struct text_stage *)stage;
    struct error *err = NULL;
    for (; chunk.length && !err; chunk = bytes_skip(chunk, SLICE)) {
        struct bytes slice = bytes_prefix(chunk, SLICE);
        ptrdiff_t line_end = bytes_find_last(slice, '\n');
        size_t limit = line_end < 0 ? text->done : text->original.length + (size_t)line_end + 1;
        buffer_add(&text->original, slice);
        buffer_add(&text->masked, slice);
        if (text->original.length - limit >= 2 * REDACT_LOOKAHEAD)
            limit = text->original.length - REDACT_LOOKAHEAD;
        err = flush_until(text, limit);
    }
    return err;
}

static struct error *text_finish(struct stage *stage) {
    struct text_stage *text = (struct text_stage *)stage;
    return flush_until(text, text->original.length);
}

static void text_free(struct stage *stage) {
    struct text_stage *text = (struct text_stage *)stage;
    buffer_free(&text->original);
    buffer_free(&text->masked);
    free(text);
}

struct stage *text_stage_new(struct stage_output output) {
    struct text_stage *text = xcalloc(1, sizeof *text);
    text->stage = (struct stage){text_write, text_finish, text_free, output};
    text->scan.redactor = output.redactor;
    text->scan.decoded = &text->decoded;
    return &text->stage;
}
