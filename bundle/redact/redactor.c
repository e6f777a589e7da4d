#include "redact/scan/redactor_state.h"

#include <inttypes.h>

#include "base/buffer.h"
#include "redact/detect/keyword_pattern.h"
#include "redact/detect/token_prefix.h"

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
    redactor->label_serials.seed = interner_seed(redactor);
    redactor->label_serials.hashes = interner_new();
    token_prefix_fill_filter(&redactor->prefix_filter);
    keyword_pattern_build_index(redactor);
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
    interner_free(redactor->label_serials.hashes);
    vec_free(&redactor->label_serials.by_id);
    vec_free(&redactor->label_serials.used_by_length);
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

void redactor_add_secret(struct redactor *redactor, const char *secret) {
    for (struct bytes rest = bytes_of(secret ? secret : ""); rest.length;) {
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
        if (redactor->counts[kind])
            buffer_printf(&kinds, "%s%" PRIu64 " %s", total ? ", " : "", redactor->counts[kind], kind_names[kind]);
        total += redactor->counts[kind];
    }
    return total ? xasprintf("%" PRIu64 " secret%s (%s)", total, total == 1 ? "" : "s", kinds.data) : NULL;
}
