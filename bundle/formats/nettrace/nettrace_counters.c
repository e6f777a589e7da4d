#include "formats/nettrace/nettrace_counters.h"

#include <ctype.h>
#include <math.h>

#include "formats/common/label.h"
#include "formats/metrics/metrics.h"

enum { CODE_SINGLE = 13, CODE_DOUBLE = 14, CODE_STRING = 18 };

static struct nettrace_series *find_or_add_series(struct nettrace *process, struct bytes name, struct bytes provider,
                                                  bool is_counter) {
    uint32_t key[] = {nettrace_process_intern(process, name), nettrace_process_intern(process, provider)};
    struct nettrace_series *series = vec_at(&process->series, interner_add(process->series_keys, KEY_OF(key)));
    if (series->points.count == 0) {
        *series = (struct nettrace_series){.name = key[0], .provider = key[1], .is_counter = is_counter};
        process->memory_used += 4 * sizeof *series;
    }
    return series;
}

static void add_point(struct nettrace *process, struct nettrace_series *series, struct point point) {
    vec_push(&series->points, (struct point){point.time - point.time % MILLISECOND, point.value});
    process->memory_used += sizeof point;
}

/* Points within one second are merged. Increments add up, except for the zeros that mark the ends of a trace. A gauge
 * keeps its minimum, which for a heap includes the least garbage. */
void nettrace_counters_add(struct nettrace *process, const char *name, bool is_counter, struct point point) {
    struct nettrace_series *series = find_or_add_series(process, bytes_of(name), bytes_of(""), is_counter);
    struct point *last = series->points.count ? vec_last(&series->points) : NULL;
    bool is_new_second = !last || last->time / SECOND != point.time / SECOND;
    if (is_new_second || (is_counter && (point.value == 0 || last->value == 0)))
        add_point(process, series, point);
    else if (is_counter)
        last->value += point.value;
    else
        last->value = fmin(last->value, point.value);
}

/* `code` is a System.TypeCode. One that is not a number counts as an overrun. */
static double read_number(struct cursor *in, uint8_t code) {
    static const uint8_t sizes[] = {[3] = 4, 2, 1, 1, 2, 2, 4, 4, 8, 8, 4, 8};
    if (code >= COUNT_OF(sizes) || sizes[code] == 0) {
        in->overrun = true;
        return 0;
    }
    uint64_t bits = cursor_little_endian(in, sizes[code]);
    if (code == CODE_DOUBLE) {
        double value = 0;
        memcpy(&value, &bits, sizeof value);
        return value;
    }
    if (code == CODE_SINGLE) {
        float value = 0;
        memcpy(&value, &(uint32_t){(uint32_t)bits}, sizeof value);
        return value;
    }
    return (double)bits;
}

void nettrace_counters_handle(struct nettrace *process, struct nettrace_event *event) {
    const struct nettrace_type *type = event->type;
    struct buffer *name = &process->scratch[0];
    buffer_set_length(name, 0);
    for (const struct nettrace_field *field = type->fields; field < type->fields + type->field_count; field++) {
        if (field->code == CODE_STRING) {
            nettrace_metadata_utf16(&event->payload, field->role == NETTRACE_NAME ? name : &process->scratch[1]);
            continue;
        }
        double value = read_number(&event->payload, field->code);
        if (field->role < NETTRACE_MEAN || event->payload.overrun || !name->length || !isfinite(value))
            continue;
        for (size_t i = 0; i < name->length; i++)
            if (!isalnum((unsigned char)name->data[i]))
                name->data[i] = '_';
        struct bytes provider = bytes_of(type->provider_name);
        if (bytes_is(provider, "System.Runtime"))
            provider = bytes_of("");
        add_point(process, find_or_add_series(process, buffer_bytes(name), provider, field->role == NETTRACE_INCREMENT),
                  (struct point){event->time, value});
        return;
    }
}

static int compare_points(const void *left, const void *right) {
    const struct point *a = left;
    const struct point *b = right;
    if (a->time != b->time)
        return COMPARE(a->time, b->time);
    return COMPARE(a->value, b->value);
}

/* The first `cpu-usage` reading covers an unknown time before the trace, and is skipped. */
static size_t first_valid_point(const struct nettrace *process, const struct nettrace_series *series) {
    return bytes_is(interner_key(process->texts, series->name), "cpu_usage") ? 1 : 0;
}

static void publish_series(const struct nettrace *process, const struct nettrace_series *series, struct sink *sink) {
    AUTO_FREE char *name =
        xasprintf("dotnet_%s%s", interner_key(process->texts, series->name).data, series->is_counter ? "_total" : "");
    struct bytes provider = interner_key(process->texts, series->provider);
    struct metric metric = {.name = bytes_of(name),
                            .labels = label_set_of_one(sink->pool, "provider", provider),
                            .type = series->is_counter ? SERIES_COUNTER : SERIES_GAUGE};
    double total = 0;
    for (size_t i = first_valid_point(process, series); i < series->points.count; i++) {
        struct point point = series->points.items[i];
        total += point.value;
        if (i + 1 == series->points.count || series->points.items[i + 1].time != point.time)
            metrics_add_point(sink, metric, (struct point){point.time, series->is_counter ? total : point.value});
    }
}

void nettrace_counters_publish(struct nettrace *process, struct sink *sink) {
    vec_each(series, &process->series) {
        vec_sort(&series->points, compare_points);
        publish_series(process, series, sink);
    }
    if (process->traces.count && process->traces.items[0].start)
        metrics_add_point(sink, (struct metric){.name = bytes_of("dotnet_processors")},
                          (struct point){process->traces.items[0].start, nettrace_process_processors(process)});
}

/* Each point describes the time since the previous one, and is weighted by how much of that is in the range. */
double nettrace_counters_mean(const struct nettrace *process, const char *name, int64_t start, int64_t end) {
    uint32_t key[] = {interner_find(process->texts, bytes_of(name)), interner_find(process->texts, bytes_of(""))};
    uint32_t id = interner_find(process->series_keys, KEY_OF(key));
    if (id >= process->series.count)
        return NAN;
    const struct nettrace_series *series = &process->series.items[id];
    double sum = 0;
    double covered = 0;
    for (size_t i = 1; i < series->points.count; i++) {
        const struct point *point = &series->points.items[i];
        double overlap = timestamp_seconds(MIN(end, point->time) - MAX(start, point[-1].time));
        if (overlap <= 0)
            continue;
        if (series->is_counter)
            sum += overlap * point->value / timestamp_seconds(point->time - point[-1].time);
        else
            sum += overlap * point->value;
        covered += overlap;
    }
    return covered > 0 ? sum / covered : NAN;
}
