#include "redact/redact.h"

#include <inttypes.h>

#include "base/buffer.h"
#include "redact/detect/detect.h"

enum { MIN_LITERAL_LENGTH = 6 };

/* These are keys in the manifest. */
static const char *const kind_names[SECRET_KINDS] = {
    [SECRET_PASSWORD] = "password", [SECRET_TOKEN] = "token",
    [SECRET_KEY] = "key",           [SECRET_AUTHORIZATION] = "authorization",
    [SECRET_URL] = "url",           [SECRET_JWT] = "jwt",
    [SECRET_PEM] = "pem",           [SECRET_ENVIRONMENT] = "environment",
    [SECRET_LITERAL] = "literal",   [SECRET_PATTERN] = "pattern",
    [SECRET_RANDOM] = "random",
};

struct redactor *redactor_new(void) {
    struct redactor *redactor = xcalloc(1, sizeof *redactor);
    redactor->arena = arena_new();
    label_mask_init(&redactor->label_serials);
    detect_init(redactor);
    return redactor;
}

void redactor_set_hook(struct redactor *redactor, redact_hook *hook, void *context) {
    redactor->hook = hook;
    redactor->hook_context = context;
}

struct redactor *redactor_new_for_hook(redact_hook *hook, void *context) {
    struct redactor *redactor = redactor_new();
    redactor_set_hook(redactor, hook, context);
    redactor->hook_only = true;
    return redactor;
}

void redactor_free(struct redactor *redactor) {
    if (!redactor)
        return;
    vec_free(&redactor->patterns);
    vec_free(&redactor->literals);
    label_mask_free(&redactor->label_serials);
    arena_free(redactor->arena);
    free(redactor);
}

struct error *redactor_add_pattern(struct redactor *redactor, const char *pattern) {
    struct regex *regex = NULL;
    struct error *err = regex_compile_in(redactor->arena, pattern, &regex);
    if (!err)
        vec_push(&redactor->patterns, regex);
    return err;
}

static void add_literal(struct redactor *redactor, struct bytes literal) {
    if (literal.length < MIN_LITERAL_LENGTH)
        return;
    vec_each(known, &redactor->literals) {
        if (bytes_equal(*known, literal))
            return;
    }
    vec_push(&redactor->literals, (struct bytes){arena_copy(redactor->arena, literal), literal.length});
}

/* A match can't span lines or exceed the look-ahead, so the secret is added in pieces that don't. */
void redactor_add_secret(struct redactor *redactor, const char *secret) {
    if (!secret)
        return;
    struct bytes rest = bytes_of(secret);
    while (rest.length) {
        struct bytes line = bytes_trim(bytes_cut(&rest, '\n'));
        for (; line.length; line = bytes_skip(line, REDACT_LOOKAHEAD))
            add_literal(redactor, bytes_prefix(line, REDACT_LOOKAHEAD));
    }
}

void redactor_reset_counts(struct redactor *redactor) {
    memset(redactor->counts, 0, sizeof redactor->counts);
}

cJSON *redactor_counts(const struct redactor *redactor) {
    cJSON *counts = alloc_check(cJSON_CreateObject());
    for (size_t kind = SECRET_NONE + 1; kind < SECRET_KINDS; kind++) {
        if (redactor->counts[kind])
            cJSON_AddNumberToObject(counts, kind_names[kind], (double)redactor->counts[kind]);
    }
    return counts;
}

char *redactor_summary(const struct redactor *redactor) {
    AUTO_BUFFER kinds = {0};
    uint64_t total = 0;
    for (size_t kind = SECRET_NONE + 1; kind < SECRET_KINDS; kind++) {
        uint64_t count = redactor->counts[kind];
        if (count == 0)
            continue;
        if (total > 0)
            buffer_add_text(&kinds, ", ");
        buffer_printf(&kinds, "%" PRIu64 " %s", count, kind_names[kind]);
        total += count;
    }
    if (total == 0)
        return NULL;
    return xasprintf("%" PRIu64 " secret%s (%s)", total, total == 1 ? "" : "s", kinds.data);
}
