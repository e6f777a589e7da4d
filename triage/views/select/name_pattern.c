#include "views/select/name_pattern.h"

#include "base/vec.h"
#include "facts/stacks/function_name.h"
#include "parse/regex.h"

enum { UNTRIED, MISSES, MATCHES };

struct name_pattern {
    struct arena *arena;
    const struct pool *pool;
    const char *text;
    struct regex *regex; /* NULL: the text is none */
    bool shortened;
    VEC(uint8_t) functions, strings;
};

static void release(void *object) {
    struct name_pattern *pattern = object;
    vec_free(&pattern->functions);
    vec_free(&pattern->strings);
}

bool name_pattern_matches_name(struct name_pattern *pattern, const char *name) {
    if (pattern->regex && regex_matches(pattern->regex, bytes_of(name)))
        return true;
    return strstr(pattern->shortened ? function_name_shorten(pattern->arena, name) : name, pattern->text) != NULL;
}

static bool names_a_function(struct name_pattern *pattern) {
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
    struct name_pattern *made = arena_one(arena, struct name_pattern);
    *made = (struct name_pattern){.arena = arena, .pool = pool, .text = text, .shortened = strstr(text, "…") != NULL};
    arena_defer(arena, release, made);
    AUTO(error) err = regex_compile_in(arena, text, &made->regex);
    if (err && !names_a_function(made))
        return error_wrap(TAKE(err), "no function has that in its name");
    *pattern = made;
    return NULL;
}

static bool remembered(struct name_pattern *pattern, uint8_t *verdict, const char *name) {
    if (*verdict == UNTRIED)
        *verdict = *name && name_pattern_matches_name(pattern, name) ? MATCHES : MISSES;
    return *verdict == MATCHES;
}

static bool matches_string(struct name_pattern *pattern, string_id id) {
    return remembered(pattern, vec_at(&pattern->strings, id), pool_string(pattern->pool, id));
}

bool name_pattern_matches_frame(struct name_pattern *pattern, const struct frame *frame) {
    uint8_t *verdict = vec_at(&pattern->functions, frame->function);
    return remembered(pattern, verdict, pool_function(pattern->pool, frame->function)) ||
           matches_string(pattern, frame->file) ||
           matches_string(pattern, pool_mapping(pattern->pool, frame->mapping)->file);
}
