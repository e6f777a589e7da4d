#include "parse/regex.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include "base/buffer.h"
#include "base/limit.h"

/* JIT compilation costs as much as a few dozen matches, and many patterns are never used that often. */
enum { MATCHES_BEFORE_JIT = 32 };

struct regex {
    pcre2_code *code;
    pcre2_match_data *match;
    pcre2_match_context *context;
    const char *subject;
    size_t group_count; /* of the last match */
    size_t search_count;
    bool hit_match_limit;
};

struct error *regex_compile(const char *pattern, struct regex **regex) {
    int status = 0;
    PCRE2_SIZE offset = 0;
    pcre2_code *code =
        pcre2_compile((PCRE2_SPTR)pattern, PCRE2_ZERO_TERMINATED, PCRE2_NEVER_UTF, &status, &offset, NULL);
    if (!code) {
        PCRE2_UCHAR cause[256];
        pcre2_get_error_message(status, cause, sizeof cause);
        return error_new("\"%s\" is not a regular expression: %s, at character %zu", pattern, (char *)cause, offset);
    }
    *regex = xcalloc(1, sizeof **regex);
    (*regex)->code = code;
    (*regex)->match = alloc_check(pcre2_match_data_create_from_pattern(code, NULL));
    (*regex)->context = alloc_check(pcre2_match_context_create(NULL));
    regex_divide_match_limit(*regex, 1);
    return NULL;
}

void regex_divide_match_limit(struct regex *regex, size_t divisor) {
    pcre2_set_match_limit(regex->context, (uint32_t)MAX(limit_value(LIMIT_REGEX_STEPS) / divisor, 1));
}

bool regex_hit_match_limit(const struct regex *regex) {
    return regex->hit_match_limit;
}

static void free_deferred(void *regex) {
    regex_free(regex);
}

struct error *regex_compile_in(struct arena *arena, const char *pattern, struct regex **regex) {
    struct error *err = regex_compile(pattern, regex);
    if (!err)
        arena_defer(arena, free_deferred, *regex);
    return err;
}

struct regex *regex_must_compile(const char *pattern) {
    struct regex *regex = NULL;
    AUTO(error) err = regex_compile(pattern, &regex);
    if (err)
        abort();
    return regex;
}

void regex_free(struct regex *regex) {
    if (!regex)
        return;
    pcre2_match_context_free(regex->context);
    pcre2_match_data_free(regex->match);
    pcre2_code_free(regex->code);
    free(regex);
}

bool regex_search(struct regex *regex, struct bytes text, size_t from) {
    if (regex->search_count == MATCHES_BEFORE_JIT)
        pcre2_jit_compile(regex->code, PCRE2_JIT_COMPLETE); /* if this fails, PCRE2 keeps interpreting */
    regex->search_count++;
    regex->subject = text.data ? text.data : "";
    PCRE2_SPTR subject = (PCRE2_SPTR)regex->subject;
    int status = pcre2_match(regex->code, subject, text.length, from, 0, regex->match, regex->context);
    if (status == PCRE2_ERROR_JIT_STACKLIMIT)
        status = pcre2_match(regex->code, subject, text.length, from, PCRE2_NO_JIT, regex->match, regex->context);
    if (status == PCRE2_ERROR_MATCHLIMIT) {
        limit_note_truncation(LIMIT_REGEX_STEPS);
        regex->hit_match_limit = true;
    }
    regex->group_count = (size_t)MAX(status, 0);
    return status > 0;
}

bool regex_matches(struct regex *regex, struct bytes text) {
    return regex_search(regex, text, 0);
}

struct bytes regex_group(const struct regex *regex, size_t group) {
    const PCRE2_SIZE *bounds = pcre2_get_ovector_pointer(regex->match);
    if (group >= regex->group_count || bounds[2 * group] == PCRE2_UNSET || bounds[2 * group] > bounds[2 * group + 1])
        return (struct bytes){NULL, 0};
    return (struct bytes){regex->subject + bounds[2 * group], bounds[2 * group + 1] - bounds[2 * group]};
}

void regex_add_literal(struct buffer *out, struct bytes text) {
    for (size_t i = 0; i < text.length; i++) {
        uint8_t byte = (uint8_t)text.data[i];
        if (byte < ' ' || byte >= 0x7f)
            buffer_printf(out, "\\x%02x", byte);
        else if (strchr("\\^$.|?*+()[]{}", byte))
            buffer_printf(out, "\\%c", byte);
        else
            buffer_add_byte(out, (char)byte);
    }
}
