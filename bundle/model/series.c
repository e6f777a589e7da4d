#include "model/series.h"

#include "base/compare.h"
#include "base/fixed_limits.h"
#include "base/interner.h"
#include "base/timestamp.h"

struct series *series_set_get(struct series_set *set, string_id name, labels_id labels) {
    if (!set->index)
        set->index = interner_new();
    uint32_t key[] = {name, labels};
    struct series *series = vec_at(&set->all, interner_add(set->index, KEY_OF(key)));
    series->name = name;
    series->labels = labels;
    return series;
}

void series_set_merge(struct series_set *into, struct series_set *from, int64_t time) {
    vec_each(source, &from->all) {
        struct series *series = series_set_get(into, source->name, source->labels);
        if (series->points.count == 0) {
            series->type = source->type;
            series->window = source->window;
            series->file = source->file;
        }
        vec_each(point, &source->points) {
            if (source->relative || !point->time)
                point->time = wrapping_add(time, point->time);
            vec_push(&series->points, *point);
        }
    }
    series_set_free(from);
}

/* Of two readings of one window, the larger is the more complete, so it comes first. */
static int by_time_then_larger(const void *left, const void *right) {
    const struct point *a = left;
    const struct point *b = right;
    if (a->time != b->time)
        return COMPARE(a->time, b->time);
    return COMPARE(b->value, a->value);
}

static void sort_points(struct series *series) {
    vec_sort(&series->points, by_time_then_larger);
    size_t kept = 0;
    vec_each(point, &series->points)
        if (kept == 0 || point->time != series->points.items[kept - 1].time)
            series->points.items[kept++] = *point;
    series->points.count = kept;
}

void series_set_finish(struct series_set *set) {
    vec_each(series, &set->all)
        sort_points(series);
}

/* Adds the points of `zeros` at which `series` has none. `zeros` has a point at every time that `series` has. */
static void fill_from(struct series *series, const struct series *zeros) {
    AUTO_FREE struct point *known = series->points.items;
    size_t known_count = series->points.count;
    size_t next = 0;
    memset(&series->points, 0, sizeof series->points);
    vec_each(zero, &zeros->points) {
        if (next < known_count && known[next].time == zero->time)
            vec_push(&series->points, known[next++]);
        else
            vec_push(&series->points, *zero);
    }
}

void series_set_fill_windows(struct series_set *set) {
    AUTO(interner) lengths = interner_new();
    struct series_set zeros = {0}; /* one series for each window length, with a zero at every time that occurs */
    vec_each(series, &set->all) {
        if (series->type != SERIES_WINDOW)
            continue;
        struct series *times = vec_at(&zeros.all, interner_add(lengths, KEY_OF(series->window)));
        vec_each(point, &series->points)
            vec_push(&times->points, (struct point){point->time, 0});
    }
    series_set_finish(&zeros);
    size_t added = 0;
    vec_each(series, &set->all) {
        if (series->type != SERIES_WINDOW)
            continue;
        const struct series *times = vec_at(&zeros.all, interner_find(lengths, KEY_OF(series->window)));
        added += times->points.count - series->points.count;
        if (added <= MAX_FILLED_WINDOWS && times->points.count > series->points.count)
            fill_from(series, times);
    }
    series_set_free(&zeros);
}

void series_set_free(struct series_set *set) {
    vec_each(series, &set->all)
        vec_free(&series->points);
    vec_free(&set->all);
    interner_free(TAKE(set->index));
}

bool series_increase(const struct series *series, double *increase, double *seconds) {
    const struct point *points = series->points.items;
    size_t count = series->points.count;
    bool is_window = series->type == SERIES_WINDOW;
    size_t min_points = is_window ? 1 : 2;
    if (count < min_points)
        return false;
    *increase = is_window ? points[0].value : 0;
    for (size_t i = 1; i < count; i++) {
        double step = points[i].value - points[i - 1].value;
        bool was_reset = series->type == SERIES_COUNTER && step < 0;
        if (is_window || was_reset)
            step = points[i].value;
        *increase += step;
    }
    *seconds = timestamp_seconds(points[count - 1].time) - timestamp_seconds(points[0].time) +
               timestamp_seconds(series->window);
    if (is_window && series->window > 0)
        *seconds = MIN(*seconds, (double)count * timestamp_seconds(series->window));
    return *seconds > 0;
}

void series_add_name(struct buffer *out, const struct pool *pool, const struct series *series) {
    struct labels labels = pool_labels(pool, series->labels);
    AUTO_VEC(char *) pairs = {0};
    vec_each(label, &labels)
        vec_push(&pairs, xasprintf("%s=\"%s\"", pool_string(pool, label->key), pool_string(pool, label->text)));
    vec_sort(&pairs, compare_strings);
    buffer_add_text(out, pool_string(pool, series->name));
    char separator = '{';
    vec_each(pair, &pairs) {
        buffer_add_byte(out, separator);
        buffer_add_text(out, *pair);
        free(*pair);
        separator = ',';
    }
    if (pairs.count)
        buffer_add_byte(out, '}');
}
