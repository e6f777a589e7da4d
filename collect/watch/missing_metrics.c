#include "watch/missing_metrics.h"

#define WATCH_LOCALLY "watch from its own machine, as its user or as root"

static bool is_go_only(enum builtin_metric metric) {
    return metric == BUILTIN_GOROUTINES || metric == BUILTIN_HEAP;
}

static const char *advice_without_address(const struct target *target, enum builtin_metric metric) {
    if (is_go_only(metric))
        return "name a Go service's address, or watch another process's rss or threads";
    if (target->pid)
        return "run as the process's user, or as root";
    return "name a process with --pid";
}

static void format_advice(struct buffer *out, const struct target *target, enum builtin_metric metric,
                          const struct endpoint *refused) {
    const char *prometheus_name = builtin_metric_sources[metric].names[0];
    if (!target->has_address) {
        buffer_add_text(out, advice_without_address(target, metric));
    } else if (!prometheus_name) {
        buffer_add_text(out, WATCH_LOCALLY);
    } else if (refused) {
        buffer_printf(out, "%s was refused, so pass a token", refused->path);
        if (refused->needs)
            buffer_printf(out, " with %s", refused->needs);
    } else {
        buffer_printf(out, "have it serve the Prometheus metric %s", prometheus_name);
        if (!is_go_only(metric))
            buffer_add_text(out, ", or " WATCH_LOCALLY);
    }
}

/* Explains the first of `metrics`. The caller frees the result. */
static char *explain(const struct target *target, builtin_metric_set metrics, const struct endpoint *refused) {
    enum builtin_metric metric = (enum builtin_metric)__builtin_ctz(metrics);
    const struct schema_column *column = builtin_metric_column(metric);
    AUTO_BUFFER text = {0};
    buffer_printf(&text, "it does not show %s (%s); ", column->name, column->description);
    format_advice(&text, target, metric, refused);
    return buffer_take(&text);
}

static void warn(struct target *target, const struct missing_metrics *missing) {
    if (missing->builtin) {
        AUTO_FREE char *text = explain(target, missing->builtin, missing->refused);
        target_warn(target, "%s", text);
    }
    if (missing->name)
        target_warn(target, "it shows no metric %s with such labels%s; the condition waits until it does",
                    missing->name, missing->refused ? ", perhaps as its metrics were refused" : "");
}

static bool find_unreported(const struct watch_trigger *trigger, struct missing_metrics *missing) {
    return !trigger->missing_reported && target_metrics_find_missing(trigger->metrics, missing);
}

static struct error *check_missing_everywhere(struct watch_trigger *const *triggers, size_t count) {
    if (count == 0)
        return NULL;
    struct missing_metrics missing = {0};
    builtin_metric_set everywhere = ~0U;
    for (size_t i = 0; i < count; i++) {
        if (!find_unreported(triggers[i], &missing))
            return NULL;
        everywhere &= missing.builtin;
    }
    if (!everywhere)
        return NULL;
    const struct target *last = triggers[count - 1]->target;
    AUTO_FREE char *text = explain(last, everywhere, missing.refused);
    return error_new("%s: %s", target_display_name(last), text);
}

struct error *missing_metrics_report(struct watch_trigger *const *triggers, size_t count) {
    struct error *err = check_missing_everywhere(triggers, count);
    if (err)
        return err;
    for (size_t i = 0; i < count; i++) {
        struct missing_metrics missing;
        if (find_unreported(triggers[i], &missing)) {
            warn(triggers[i]->target, &missing);
            triggers[i]->missing_reported = true;
        }
    }
    return NULL;
}
