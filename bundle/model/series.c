#include "model/series.h"

#include "base/compare.h"
#include "base/fixed_limits.h"
#include "base/pair_interner.h"
#include "base/timestamp.h"

/* A new series is appended without points. */
static struct series *find_or_add(struct series_set *set, string_id name, labels_id labels) {
    if (!set->index) {
        set->index = pair_interner_new();
        vec_each(series, &set->all)
            pair_interner_add(set->index, series->name, series->labels);
    }
    struct series *series = vec_at(&set->all, pair_interner_add(set->index, name, labels));
    series->name = name;
    series->labels = labels;
    return series;
}

struct series *series_set_get(struct series_set *set, string_id name, labels_id labels) {
    struct series *series = find_or_add(set, name, labels);
    /* A scrape has one point for each series, where a vec would reserve four. */
    if (!series->points.items) {
        series->points.items = xmalloc(sizeof *series->points.items);
        series->points.capacity = 1;
    }
    return series;
}

void series_set_drop_index(struct series_set *set) {
    pair_interner_free(TAKE(set->index));
}

static void make_times_absolute(struct series *series, int64_t file_time) {
    vec_each(point, &series->points)
        if (series->relative || !point->time)
            point->time = wrapping_add(file_time, point->time);
    series->relative = false;
}

void series_set_merge(struct series_set *into, struct series_set *from, int64_t time) {
    vec_each(source, &from->all)
        make_times_absolute(source, time);
    if (into->all.count == 0) {
        series_set_free(into);
        *into = *from;
        *from = (struct series_set){0};
        return;
    }
    vec_each(source, &from->all) {
        struct series *series = find_or_add(into, source->name, source->labels);
        if (series->points.count == 0) {
            vec_free(&series->points);
            *series = *source;
            memset(&source->points, 0, sizeof source->points);
            continue;
        }
        vec_each(point, &source->points)
            vec_push(&series->points, *point);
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
    series_set_drop_index(set);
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
    series_set_drop_index(set);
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
    buffer_add_text(out, pool_string(pool, series->name));
    struct labels labels = pool_labels(pool, series->labels);
    if (labels.count == 0)
        return;
    /* The pairs are written one after another, each with its NUL, and then sorted as text. */
    AUTO_BUFFER text = {0};
    vec_each(label, &labels) {
        buffer_add_text(&text, pool_string(pool, label->key));
        buffer_add_text(&text, "=\"");
        buffer_add_text(&text, pool_string(pool, label->text));
        buffer_add_byte(&text, '"');
        buffer_add_byte(&text, '\0');
    }
    AUTO_VEC(const char *) pairs = {0};
    for (size_t offset = 0; offset < text.length; offset += strlen(text.data + offset) + 1)
        vec_push(&pairs, text.data + offset);
    vec_sort(&pairs, compare_strings);
    char separator = '{';
    vec_each(pair, &pairs) {
        buffer_add_byte(out, separator);
        buffer_add_text(out, *pair);
        separator = ',';
    }
    buffer_add_byte(out, '}');
}
