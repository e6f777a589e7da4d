#include "command/watch_status.h"

#include <math.h>

#include "base/units.h"

static struct units_text whole_seconds(int64_t duration) {
    return units_duration(round(timestamp_seconds(duration)));
}

/* Those that the condition does not name, where they come for free. */
static void add_other_figures(struct buffer *out, struct nearest_condition lead) {
    const char *separator = " | ";
    for (enum builtin_metric figure = BUILTIN_CPU; figure <= BUILTIN_GOROUTINES; figure++) {
        struct value value = value_number(time_series_latest(target_metrics_series(lead.sentry->meter, figure)), "");
        if (value.missing || lead.standing->condition->used_metrics & BUILTIN_BIT(figure))
            continue;
        buffer_printf(out, "%s%s ", separator, builtin_metric_column(figure)->name);
        value_format(out, &value, builtin_metric_column(figure)->type);
        separator = ", ";
    }
}

void watch_status_format(struct buffer *out, const struct watcher *watcher) {
    struct nearest_condition lead = watcher_nearest(watcher);
    const struct condition_state *standing = lead.standing;
    int64_t now = loop_now();
    if (now < watcher->rests_until)
        buffer_printf(out, "cooling down for %s | ", whole_seconds(watcher->rests_until - now).text);
    else if (standing->since)
        buffer_printf(out, "held for %s | ", whole_seconds(now - standing->since).text);
    if (watcher->sentries.count > 1)
        buffer_printf(out, "%s: ", lead.sentry->target->name);
    trigger_add_readings(out, lead.sentry, standing);
    buffer_printf(out, " | when %s", standing->condition->text);
    add_other_figures(out, lead);
    buffer_printf(
        out, " | %s kept",
        whole_seconds(run_context_date(&watcher->run->context) - snapshot_history_start(&watcher->recent)).text);
}
