#include "views/select/label_filter.h"

#include <math.h>

#include "base/vec.h"
#include "parse/regex.h"
#include "views/text/quantity.h"

enum { UNTRIED, MISSES, MATCHES };

struct label_filter {
    const struct pool *pool;
    const char *key; /* NULL: any */
    VEC(struct regex *) patterns;
    bool numeric;
    struct quantity low, high;
    VEC(uint8_t) verdicts;
};

static void release(void *object) {
    struct label_filter *filter = object;
    vec_free(&filter->patterns);
    vec_free(&filter->verdicts);
}

static bool parse_range(struct label_filter *filter, struct bytes text) {
    bool single = !bytes_contains(text, ":");
    struct bytes low = bytes_cut(&text, ':');
    struct bytes high = single ? low : text;
    filter->low.value = -INFINITY;
    filter->high.value = INFINITY;
    return (low.length || high.length) && (!low.length || quantity_parse(low, &filter->low)) &&
           (!high.length || quantity_parse(high, &filter->high));
}

struct error *label_filter_compile(struct arena *arena, const struct pool *pool, const char *text,
                                   struct label_filter **filter) {
    *filter = NULL;
    if (!text)
        return NULL;
    struct label_filter *made = arena_one(arena, struct label_filter);
    arena_defer(arena, release, made);
    struct bytes rest = bytes_of(text);
    made->pool = pool;
    made->key = bytes_contains(rest, "=") ? arena_copy(arena, bytes_cut(&rest, '=')) : NULL;
    made->numeric = parse_range(made, rest);
    do {
        struct regex *regex = NULL;
        struct error *err = regex_compile_in(arena, arena_copy(arena, bytes_cut(&rest, ',')), &regex);
        if (err)
            return err;
        vec_push(&made->patterns, regex);
    } while (rest.length);
    *filter = made;
    return NULL;
}

static bool is_in_range(const struct label_filter *filter, const struct label *label) {
    struct quantity number = quantity_of(label->number, quantity_label_unit(filter->pool, label));
    bool comparable = (!filter->low.dimension || filter->low.dimension == number.dimension) &&
                      (!filter->high.dimension || filter->high.dimension == number.dimension);
    /* An end with no unit is in the label's own. */
    return comparable && (filter->low.dimension ? number.value : (double)label->number) >= filter->low.value &&
           (filter->high.dimension ? number.value : (double)label->number) <= filter->high.value;
}

static bool label_matches(const struct label_filter *filter, struct regex *regex, const struct label *label) {
    const char *key = pool_string(filter->pool, label->key);
    if (filter->key && strcmp(filter->key, key) != 0)
        return false;
    if (!label->text)
        return filter->numeric && is_in_range(filter, label);
    AUTO_FREE char *text =
        xasprintf("%s%s%s", filter->key ? "" : key, filter->key ? "" : ":", pool_string(filter->pool, label->text));
    return regex_matches(regex, bytes_of(text));
}

static bool judge(const struct label_filter *filter, struct labels labels) {
    size_t satisfied = 0;
    vec_each(regex, &filter->patterns) {
        bool found = false;
        for (size_t i = 0; i < labels.count && !found; i++)
            found = label_matches(filter, *regex, &labels.items[i]);
        satisfied += found;
    }
    return filter->key ? satisfied > 0 : satisfied == filter->patterns.count;
}

bool label_filter_matches(struct label_filter *filter, labels_id labels) {
    uint8_t *verdict = vec_at(&filter->verdicts, labels);
    if (*verdict == UNTRIED)
        *verdict = judge(filter, pool_labels(filter->pool, labels)) ? MATCHES : MISSES;
    return *verdict == MATCHES;
}
