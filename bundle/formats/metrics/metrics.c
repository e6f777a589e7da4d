#include "formats/metrics/metrics.h"

#include <math.h>

#include "base/limit.h"

bool metrics_add_point(struct sink *sink, struct metric metric, struct point point) {
    if (!isfinite(point.value) || sink->evidence->series.all.count >= limit_value(LIMIT_SERIES))
        return false;
    string_id name = pool_add_string(sink->pool, metric.name);
    struct series *series = series_set_get(&sink->evidence->series, name, metric.labels);
    if (series->points.count == 0) {
        series->type = metric.type;
        series->window = metric.window;
        series->file = sink->file;
    }
    vec_push(&series->points, point);
    return true;
}

struct error *metrics_finish(const struct sink *sink, struct error *err) {
    if (err || sink->evidence->series.all.count < limit_value(LIMIT_SERIES))
        return err;
    return limit_error(LIMIT_SERIES, "only its first series were read");
}
