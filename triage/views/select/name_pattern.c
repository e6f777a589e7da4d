#include "views/select/name_pattern.h"

#include "base/vec.h"
#include "facts/stacks/function_name.h"
#include "parse/regex.h"

enum { UNKNOWN, NO_MATCH, MATCH };

struct name_pattern {
    struct arena *arena;
    const struct pool *pool;
    const char *text;
    struct regex *regex;             /* NULL if the text is not a valid regular expression */
    bool shortened;                  /* the text has an ellipsis, so it is compared with shortened names */
    VEC(uint8_t) functions, strings; /* cached results, by id */
};

static void free_caches(void *object) {
    struct name_pattern *pattern = object;
    vec_free(&pattern->functions);
    vec_free(&pattern->strings);
}

bool name_pattern_matches_name(struct name_pattern *pattern, const char *name) {
    if (pattern->regex && regex_matches(pattern->regex, bytes_of(name)))
        return true;
    if (pattern->shortened)
        name = function_name_shorten(pattern->arena, name);
    return strstr(name, pattern->text) != NULL;
}

static bool matches_any_function(struct name_pattern *pattern) {
    for (function_id id = 0; id < pool_function_count(pattern->pool); id++)
        if (name_pattern_matches_name(pattern, pool_function(pattern->pool, id)))
            return true;
    return false;
}

struct error *name_pattern_compile(struct arena *arena, const struct pool *pool, const char *text,
                                   struct name_pattern **pattern) {
    *pattern = NULL;
    if (!text)
        return NULL;
    struct name_pattern *compiled = arena_one(arena, struct name_pattern);
    *compiled =
        (struct name_pattern){.arena = arena, .pool = pool, .text = text, .shortened = strstr(text, "…") != NULL};
    arena_defer(arena, free_caches, compiled);
    AUTO(error) err = regex_compile_in(arena, text, &compiled->regex);
    if (err && !matches_any_function(compiled))
        return error_wrap(TAKE(err), "no function has that in its name");
    *pattern = compiled;
    return NULL;
}

static bool matches_cached(struct name_pattern *pattern, uint8_t *cached, const char *name) {
    if (*cached == UNKNOWN)
        *cached = *name && name_pattern_matches_name(pattern, name) ? MATCH : NO_MATCH;
    return *cached == MATCH;
}

static bool matches_string(struct name_pattern *pattern, string_id id) {
    return matches_cached(pattern, vec_at(&pattern->strings, id), pool_string(pattern->pool, id));
}

bool name_pattern_matches_frame(struct name_pattern *pattern, const struct frame *frame) {
    uint8_t *cached = vec_at(&pattern->functions, frame->function);
    return matches_cached(pattern, cached, pool_function(pattern->pool, frame->function)) ||
           matches_string(pattern, frame->file) ||
           matches_string(pattern, pool_mapping(pattern->pool, frame->mapping)->file);
}
