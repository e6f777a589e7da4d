/* Redacts text through a sliding window. Each complete line goes through the built-in detectors, the known secrets, the
 * user's patterns, JSON repair and the hook, and is then written out. A very long line is handled in parts, with
 * REDACT_LOOKAHEAD bytes held back. */
#include "redact/detect/detect.h"
#include "redact/stages/json_repair.h"
#include "redact/stages/stage.h"

enum { CHUNK_SIZE = 32 << 10 };

struct text_stage {
    struct stage stage;
    struct buffer original, masked; /* the window */
    size_t written;                 /* the bytes before this have been written out, and are kept as look-behind */
    struct secret_scan scan, decoded;
    struct json_repair json;
};

/* Masks each occurrence that starts in [from, limit). */
static void mask_literal(struct secret_scan *scan, struct bytes literal, size_t from, size_t limit) {
    const char *end = scan->in.data + MIN(scan->in.length, limit + literal.length - 1);
    for (const char *match = scan->in.data + from; match < end; match++) {
        match = memmem(match, (size_t)(end - match), literal.data, literal.length);
        if (!match)
            return;
        scan_mask(scan, (struct bytes){match, literal.length}, SECRET_LITERAL);
    }
}

/* Masks each match that starts in [from, limit), which are offsets in `line`. */
static void mask_pattern(struct secret_scan *scan, struct regex *pattern, struct bytes line, size_t from,
                         size_t limit) {
    while (from < MIN(limit, line.length) && regex_search(pattern, line, from)) {
        struct bytes match = regex_group(pattern, 0);
        struct bytes group = regex_group(pattern, 1);
        if (!match.data || (size_t)(match.data - line.data) >= limit)
            return;
        scan_mask(scan, group.data ? group : match, SECRET_PATTERN);
        from = MAX(from + 1, (size_t)(match.data - line.data) + match.length);
    }
}

static void mask_patterns(struct secret_scan *scan, size_t from, size_t limit) {
    size_t line_start = (size_t)(bytes_find_last(bytes_prefix(scan->in, from), '\n') + 1);
    struct bytes rest = bytes_skip(scan->in, line_start);
    while (line_start < limit) {
        struct bytes line = bytes_cut(&rest, '\n');
        if (bytes_ends_with(line, "\r"))
            line.length--;
        vec_each(pattern, &scan->redactor->patterns)
            mask_pattern(scan, *pattern, line, from - MIN(from, line_start), limit - line_start);
        line_start = scan->in.length - rest.length;
    }
}

static void mask_range(struct secret_scan *scan, size_t from, size_t limit) {
    if (scan->redactor->hook_only) {
        scan->pos = limit;
        return;
    }
    detect_secrets(scan, limit);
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

/* Masks the complete part of the window up to `limit`, writes it out, and slides the window. */
static struct error *flush_until(struct text_stage *text, size_t limit) {
    size_t from = text->written;
    if (limit <= from)
        return NULL;
    text->scan.in = buffer_bytes(&text->original);
    text->scan.out = text->masked.data;
    mask_range(&text->scan, from, limit);
    struct bytes original = {text->original.data + from, limit - from};
    if (!text->stage.output.redactor->hook_only)
        json_repair_apply(&text->json, original, text->masked.data + from);
    call_hook(&text->scan, from, limit);
    struct error *err = stage_emit(&text->stage, (struct bytes){text->masked.data + from, limit - from});

    size_t discarded = limit - MIN(limit, REDACT_LOOKBEHIND);
    stage_discard(&text->original, discarded);
    stage_discard(&text->masked, discarded);
    text->scan.pos -= discarded;
    text->scan.decoded_until -= MIN(text->scan.decoded_until, discarded);
    text->written = limit - discarded;
    return err;
}

static struct error *text_write(struct stage *stage, struct bytes chunk) {
    struct text_stage *text = (struct text_stage *)stage;
    struct error *err = NULL;
    for (; chunk.length && !err; chunk = bytes_skip(chunk, CHUNK_SIZE)) {
        struct bytes part = bytes_prefix(chunk, CHUNK_SIZE);
        size_t limit = text->written;
        ptrdiff_t newline = bytes_find_last(part, '\n');
        if (newline >= 0)
            limit = text->original.length + (size_t)newline + 1;
        buffer_add(&text->original, part);
        buffer_add(&text->masked, part);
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
