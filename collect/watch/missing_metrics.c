#include "watch/missing_metrics.h"

static void add_way_out(struct buffer *out, const struct target *target, enum builtin_metric figure,
                        const struct missing_metrics *gaps) {
    const char *metric = builtin_metric_sources[figure].names[0];
    bool is_of_go = figure == BUILTIN_GOROUTINES || figure == BUILTIN_HEAP;
    if (!target->has_address)
        buffer_add_text(out, is_of_go      ? "name a Go service's address, or watch another process's rss or threads"
                             : target->pid ? "run as the process's user, or as root"
                                           : "name a process with --pid");
    else if (metric && gaps->denied)
        buffer_printf(out, "%s was refused, so pass a token%s%s", gaps->denied->path,
                      gaps->denied->needs ? " with " : "", gaps->denied->needs ? gaps->denied->needs : "");
    else if (metric)
        buffer_printf(out, "have it serve the Prometheus metric %s%s", metric,
                      is_of_go ? "" : ", or watch from its own machine, as its user or as root");
    else
        buffer_add_text(out, "watch from its own machine, as its user or as root");
}

/* The caller frees it. */
static char *explain(const struct target *target, builtin_metric_set lacking, const struct missing_metrics *gaps) {
    enum builtin_metric figure = (enum builtin_metric)__builtin_ctz(lacking);
    AUTO_BUFFER text = {0};
    buffer_printf(&text, "it does not show %s (%s); ", builtin_metric_column(figure)->name,
                  builtin_metric_column(figure)->description);
    add_way_out(&text, target, figure, gaps);
    return buffer_take(&text);
}

static void warn(struct watch_trigger *sentry, const struct missing_metrics *gaps) {
    AUTO_FREE char *why = gaps->figures ? explain(sentry->target, gaps->figures, gaps) : NULL;
    if (why)
        target_warn(sentry->target, "%s", why);
    if (gaps->metric)
        target_warn(sentry->target, "it shows no metric %s with such labels%s; the condition waits until it does",
                    gaps->metric, gaps->denied ? ", perhaps as its metrics were refused" : "");
    sentry->has_told_gaps = true;
}

struct error *missing_metrics_report(struct watch_trigger *const *sentries, size_t count) {
    struct missing_metrics gaps;
    builtin_metric_set everywhere = ~0U;
    for (size_t i = 0; i < count && everywhere; i++)
        everywhere &=
            !sentries[i]->has_told_gaps && target_metrics_find_missing(sentries[i]->meter, &gaps) ? gaps.figures : 0;
    if (count && everywhere) {
        AUTO_FREE char *why = explain(sentries[count - 1]->target, everywhere, &gaps);
        return error_new("%s: %s", target_display_name(sentries[count - 1]->target), why);
    }
    for (size_t i = 0; i < count; i++)
        if (!sentries[i]->has_told_gaps && target_metrics_find_missing(sentries[i]->meter, &gaps))
            warn(sentries[i], &gaps);
    return NULL;
}
