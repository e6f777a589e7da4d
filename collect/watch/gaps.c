#include "watch/gaps.h"

static void add_way_out(struct buffer *out, const struct target *target, enum figure figure,
                        const struct meter_gaps *gaps) {
    const char *metric = figure_sources[figure].names[0];
    bool is_of_go = figure == FIGURE_GOROUTINES || figure == FIGURE_HEAP;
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
static char *explain(const struct target *target, figure_set lacking, const struct meter_gaps *gaps) {
    enum figure figure = (enum figure)__builtin_ctz(lacking);
    AUTO_BUFFER text = {0};
    buffer_printf(&text, "it does not show %s (%s); ", figure_column(figure)->name, figure_column(figure)->meaning);
    add_way_out(&text, target, figure, gaps);
    return buffer_take(&text);
}

static void warn(struct sentry *sentry, const struct meter_gaps *gaps) {
    AUTO_FREE char *why = gaps->figures ? explain(sentry->target, gaps->figures, gaps) : NULL;
    if (why)
        target_warn(sentry->target, "%s", why);
    if (gaps->metric)
        target_warn(sentry->target, "it shows no metric %s with such labels%s; the condition waits until it does",
                    gaps->metric, gaps->denied ? ", perhaps as its metrics were refused" : "");
    sentry->has_told_gaps = true;
}

struct error *gaps_tell(struct sentry *const *sentries, size_t count) {
    struct meter_gaps gaps;
    figure_set everywhere = ~0U;
    for (size_t i = 0; i < count && everywhere; i++)
        everywhere &= !sentries[i]->has_told_gaps && meter_find_gaps(sentries[i]->meter, &gaps) ? gaps.figures : 0;
    if (count && everywhere) {
        AUTO_FREE char *why = explain(sentries[count - 1]->target, everywhere, &gaps);
        return error_new("%s: %s", target_shown(sentries[count - 1]->target), why);
    }
    for (size_t i = 0; i < count; i++)
        if (!sentries[i]->has_told_gaps && meter_find_gaps(sentries[i]->meter, &gaps))
            warn(sentries[i], &gaps);
    return NULL;
}
