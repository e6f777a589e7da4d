#include "views/profile/tags.h"

#include "base/interner.h"
#include "views/text/quantity.h"
#include "views/text/table.h"

struct label_total {
    const char *key, *text;
    struct label label;
    int64_t value;
};
typedef VEC(struct label_total) tag_list;

static int by_key_and_size(const void *left, const void *right) {
    const struct label_total *a = left;
    const struct label_total *b = right;
    int order = strcmp(a->key, b->key);
    if (!order)
        order = COMPARE((uint64_t)wrapping_abs(b->value), (uint64_t)wrapping_abs(a->value));
    if (!order)
        order = strcmp(a->text, b->text);
    if (order)
        return order;
    return COMPARE(a->label.number, b->label.number);
}

static tag_list count_tags(const struct profile *profile, size_t sample_type) {
    AUTO(interner) seen = interner_new();
    tag_list tags = {0};
    for (size_t i = 0; i < profile->samples.count; i++) {
        int64_t value = profile_values(profile, i)[sample_type];
        if (!value)
            continue;
        struct labels labels = pool_labels(profile->pool, profile->samples.items[i].labels);
        vec_each(label, &labels) {
            struct label_total *tag = vec_at(&tags, interner_add(seen, KEY_OF(*label)));
            *tag = (struct label_total){pool_string(profile->pool, label->key), pool_string(profile->pool, label->text),
                                        *label, wrapping_add(tag->value, value)};
        }
    }
    vec_sort(&tags, by_key_and_size);
    return tags;
}

/* Adds the rows for one key. All of `tags` have that key. */
static void add_key(struct table *table, const struct display *display, const struct selected_profile *selected,
                    const struct label_total *tags, size_t count) {
    struct arena *arena = table_arena(table);
    const char *unit = profile_type_unit(selected->profile, selected->type);
    size_t shown = display_rows(display, count);
    int64_t sum = 0;
    for (size_t i = 0; i < count; i++)
        sum = wrapping_add(sum, tags[i].value);
    table_add(table, STYLE_BOLD, quantity_format(sum, unit).text, quantity_percent(sum, selected->total).text,
              tags->key);
    for (size_t i = 0; i < shown; i++)
        table_add(table, STYLE_PLAIN, quantity_format(tags[i].value, unit).text,
                  quantity_percent(tags[i].value, selected->total).text,
                  arena_printf(arena, "  %s", quantity_label_value(arena, selected->profile->pool, &tags[i].label)));
    if (shown < count)
        table_add(table, STYLE_DIM, "", "", arena_printf(arena, "  and %zu more; -n 0 shows all", count - shown));
}

void tags_print(const struct display *display, const struct selected_profile *selected) {
    static const struct table_column columns[] = {
        {.drop_order = 0}, {.drop_order = 1}, {.align_left = true, .shrinks = true}};
    AUTO_FREE tag_list tags = count_tags(selected->profile, selected->type);
    AUTO(table) table = table_new(columns, COUNT_OF(columns));
    for (size_t first = 0, end = 0; first < tags.count; first = end) {
        while (end < tags.count && tags.items[end].label.key == tags.items[first].label.key)
            end++;
        if (first)
            table_add_gap(table);
        add_key(table, display, selected, &tags.items[first], end - first);
    }
    display_heading(display, selected);
    table_print(table, display->terminal);
    if (tags.count == 0)
        display_omitted(display, 0, "labels");
}
