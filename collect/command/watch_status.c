#include "command/watch_status.h"

#include <math.h>

#include "base/units.h"

static struct units_text whole_seconds(int64_t duration) {
    return units_duration(round(timestamp_seconds(duration)));
}

/* Appends the CPU, RSS and goroutines, if they are known anyway and the condition does not show them already. */
static void add_other_metrics(struct buffer *out, struct nearest_condition nearest) {
    const char *separator = " | ";
    for (enum builtin_metric metric = BUILTIN_CPU; metric <= BUILTIN_GOROUTINES; metric++) {
        double latest = time_series_latest(target_metrics_series(nearest.trigger->metrics, metric));
        struct value value = value_number(latest, "");
        if (value.missing || (nearest.state->condition->used_metrics & BUILTIN_BIT(metric)))
            continue;
        const struct schema_column *column = builtin_metric_column(metric);
        buffer_printf(out, "%s%s ", separator, column->name);
        value_format(out, &value, column->type);
        separator = ", ";
    }
}

void watch_status_format(struct buffer *out, const struct watcher *watcher) {
    struct nearest_condition nearest = watcher_nearest(watcher);
    int64_t now = loop_now();
    if (now < watcher->cool_down_end)
        buffer_printf(out, "cooling down for %s | ", whole_seconds(watcher->cool_down_end - now).text);
    else if (nearest.state->since)
        buffer_printf(out, "held for %s | ", whole_seconds(now - nearest.state->since).text);
    if (watcher->triggers.count > 1)
        buffer_printf(out, "%s: ", nearest.trigger->target->name);
    trigger_add_readings(out, nearest.trigger, nearest.state);
    buffer_printf(out, " | when %s", nearest.state->condition->text);
    add_other_metrics(out, nearest);
    int64_t kept = run_context_date(&watcher->run->context) - snapshot_history_start(&watcher->history);
    buffer_printf(out, " | %s kept", whole_seconds(kept).text);
}
