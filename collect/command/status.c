#include "command/status.h"

#include <math.h>

#include "base/units.h"

static struct units_text whole_seconds(int64_t duration) {
    return units_duration(round(timestamp_seconds(duration)));
}

/* Those that the condition does not name, where they come for free. */
static void add_other_figures(struct buffer *out, struct watcher_lead lead) {
    const char *separator = " | ";
    for (enum figure figure = FIGURE_CPU; figure <= FIGURE_GOROUTINES; figure++) {
        struct value value = value_number(track_latest(meter_track(lead.sentry->meter, figure)), "");
        if (value.missing || lead.standing->condition->named & FIGURE_BIT(figure))
            continue;
        buffer_printf(out, "%s%s ", separator, figure_column(figure)->name);
        value_format(out, &value, figure_column(figure)->type);
        separator = ", ";
    }
}

void status_add(struct buffer *out, const struct watcher *watcher) {
    struct watcher_lead lead = watcher_lead(watcher);
    const struct standing *standing = lead.standing;
    int64_t now = loop_now();
    if (now < watcher->rests_until)
        buffer_printf(out, "cooling down for %s | ", whole_seconds(watcher->rests_until - now).text);
    else if (standing->since)
        buffer_printf(out, "held for %s | ", whole_seconds(now - standing->since).text);
    if (watcher->sentries.count > 1)
        buffer_printf(out, "%s: ", lead.sentry->target->name);
    sentry_add_readings(out, lead.sentry, standing);
    buffer_printf(out, " | when %s", standing->condition->text);
    add_other_figures(out, lead);
    buffer_printf(out, " | %s kept", whole_seconds(run_date(watcher->run) - recent_start(&watcher->recent)).text);
}
