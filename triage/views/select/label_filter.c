#include "views/select/label_filter.h"

#include <math.h>

#include "base/vec.h"
#include "parse/regex.h"
#include "views/text/quantity.h"

enum { UNKNOWN, NO_MATCH, MATCH };

struct label_filter {
    const struct pool *pool;
    const char *key; /* NULL matches any key */
    VEC(struct regex *) patterns;
    bool numeric;
    struct quantity low, high;
    VEC(uint8_t) cache;
};

static void free_lists(void *object) {
    struct label_filter *filter = object;
    vec_free(&filter->patterns);
    vec_free(&filter->cache);
}

static bool parse_range(struct label_filter *filter, struct bytes text) {
    struct bytes low = text;
    struct bytes high = text;
    if (bytes_contains(text, ":"))
        low = bytes_cut(&high, ':');
    filter->low.value = -INFINITY;
    filter->high.value = INFINITY;
    if (low.length && !quantity_parse(low, &filter->low))
        return false;
    if (high.length && !quantity_parse(high, &filter->high))
        return false;
    return low.length || high.length;
}

struct error *label_filter_compile(struct arena *arena, const struct pool *pool, const char *text,
                                   struct label_filter **filter) {
    *filter = NULL;
    if (!text)
        return NULL;
    struct label_filter *compiled = arena_one(arena, struct label_filter);
    arena_defer(arena, free_lists, compiled);
    struct bytes rest = bytes_of(text);
    compiled->pool = pool;
    if (bytes_contains(rest, "="))
        compiled->key = arena_copy(arena, bytes_cut(&rest, '='));
    compiled->numeric = parse_range(compiled, rest);
    do {
        struct regex *regex = NULL;
        struct error *err = regex_compile_in(arena, arena_copy(arena, bytes_cut(&rest, ',')), &regex);
        if (err)
            return err;
        vec_push(&compiled->patterns, regex);
    } while (rest.length);
    *filter = compiled;
    return NULL;
}

/* Returns the label's number in the unit of `bound`, or NaN if the two can't be compared. A bound without a unit is in
 * the label's own. */
static double comparable_value(const struct pool *pool, const struct label *label, struct quantity bound) {
    if (bound.dimension == DIMENSION_NONE)
        return (double)label->number;
    struct quantity number = quantity_of(label->number, quantity_label_unit(pool, label));
    return number.dimension == bound.dimension ? number.value : NAN;
}

static bool is_in_range(const struct label_filter *filter, const struct label *label) {
    return comparable_value(filter->pool, label, filter->low) >= filter->low.value &&
           comparable_value(filter->pool, label, filter->high) <= filter->high.value;
}

static bool label_matches(const struct label_filter *filter, struct regex *regex, const struct label *label) {
    const char *key = pool_string(filter->pool, label->key);
    if (filter->key && strcmp(filter->key, key) != 0)
        return false;
    if (!label->text)
        return filter->numeric && is_in_range(filter, label);
    const char *value = pool_string(filter->pool, label->text);
    if (filter->key)
        return regex_matches(regex, bytes_of(value));
    AUTO_FREE char *key_and_value = xasprintf("%s:%s", key, value);
    return regex_matches(regex, bytes_of(key_and_value));
}

/* With a key, any of the patterns must match. Without one, all must. */
static bool labels_match(const struct label_filter *filter, struct labels labels) {
    size_t matched = 0;
    vec_each(regex, &filter->patterns) {
        vec_each(label, &labels) {
            if (label_matches(filter, *regex, label)) {
                matched++;
                break;
            }
        }
    }
    if (filter->key)
        return matched > 0;
    return matched == filter->patterns.count;
}

bool label_filter_matches(struct label_filter *filter, labels_id labels) {
    uint8_t *cached = vec_at(&filter->cache, labels);
    if (*cached == UNKNOWN)
        *cached = labels_match(filter, pool_labels(filter->pool, labels)) ? MATCH : NO_MATCH;
    return *cached == MATCH;
}
