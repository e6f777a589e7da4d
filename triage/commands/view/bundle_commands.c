/* The commands metrics, logs and ls. */
#include "commands/view/view_flags.h"
#include "commands/view/view_table.h"
#include "views/bundle/file_list.h"
#include "views/bundle/histograms_view.h"
#include "views/bundle/log_lines.h"
#include "views/bundle/log_templates_view.h"
#include "views/bundle/metrics_view.h"

static const struct flag metrics_flags[] = {
    FLAG_CHOICE("format", VIEW_AT(format), "text|tsv", "tsv has every point"),
    FLAG_TEXT("match", VIEW_AT(pattern), "REGEX", "for a REGEX that is also the name of a file"),
    FLAG_COUNT("n,limit", VIEW_AT(limit), "N", "show that many; 0 shows all"),
    FLAGS_INCLUDE(view_flags_target_and_time, 0),
    FLAGS_INCLUDE(view_flags_io, 0),
    {0},
};

/* The choices of --level are in the order of enum log_level. */
static const struct flag logs_flags[] = {
    FLAG_CHOICE("level", VIEW_AT(level), "all|trace|debug|info|warn|error|fatal", "that and worse"),
    FLAG_SWITCH("templates", VIEW_AT(templates), "count the lines that say the same"),
    FLAG_TEXT("match", VIEW_AT(pattern), "REGEX", "for a REGEX that is also the name of a file"),
    FLAG_COUNT("n,limit", VIEW_AT(limit), "N", "the last lines or commonest templates; 0 shows all"),
    FLAGS_INCLUDE(view_flags_target_and_time, 0),
    FLAGS_INCLUDE(view_flags_io, 0),
    {0},
};

static const struct flag ls_flags[] = {
    FLAG_CHOICE("format", VIEW_AT(format), "text|tsv", "tsv has a line for each file"),
    FLAGS_INCLUDE(view_flags_io, 0),
    {0},
};

static bool has_series(const struct bundle_target *target) {
    return target->evidence.series.all.count > 0;
}

static bool has_log(const struct bundle_target *target) {
    for (size_t level = 0; level < LOG_LEVEL_COUNT; level++)
        if (target->evidence.log.counts[level])
            return true;
    return false;
}

/* Reads the settings that metrics and logs share. Only targets for which `has` is true are kept. `noun` is for errors.
 */
static struct error *read_query(const struct view_request *request, bool (*has)(const struct bundle_target *),
                                const char *noun, struct log_query *query) {
    const struct view_settings *settings = request->settings;
    const struct bundle *bundle = request->session->bundle;
    struct error *err = selection_targets(bundle, settings->selection.target, &query->targets);
    arena_defer(request->arena, free, query->targets.items);
    if (!err)
        err = time_range_parse(bundle, settings->selection.from, settings->selection.to, &query->range);
    if (err)
        return err;
    size_t kept = 0;
    vec_each(target, &query->targets)
        if (has(*target))
            query->targets.items[kept++] = *target;
    query->targets.count = kept;
    if (!kept)
        return error_new("%s has no %s%s; `ls` shows what it has", bundle->path, noun,
                         settings->selection.target ? " of that target" : "");
    if (!settings->pattern)
        return NULL;
    return regex_compile_in(request->arena, settings->pattern, &query->regex);
}

static void print_metrics(const struct view_request *request, const struct bundle_target *target,
                          metric_rows *metrics) {
    const struct display *display = &request->display;
    AUTO_FREE histogram_rows histograms =
        histograms_view_extract(request->arena, request->session->bundle->pool, metrics);
    const char *of = *target->name ? " of " : "";
    if (metrics->count)
        metrics_view_print(display, target->name, metrics);
    if (histograms.count == 0)
        return;
    if (metrics->count)
        fputc('\n', display->terminal->out);
    terminal_wrap(display->terminal, STYLE_BOLD, "histograms%s%s", of, target->name);
    histograms_view_print(display, &histograms);
}

static struct error *show_metrics(const struct view_request *request) {
    struct log_query query = {0};
    struct error *err = read_query(request, has_series, "metrics", &query);
    if (err)
        return err;
    bool as_tsv = request->settings->format != 0;
    bool any_shown = false;
    vec_each(target, &query.targets) {
        AUTO_FREE metric_rows metrics = metrics_view_find(request->arena, request->session->bundle->pool,
                                                          &(*target)->evidence.series, query.regex, query.range);
        if (metrics.count == 0)
            continue;
        if (any_shown && !as_tsv)
            fputc('\n', request->display.terminal->out);
        any_shown = true;
        if (as_tsv)
            metrics_view_print_tsv(&request->display, (*target)->name, &metrics);
        else
            print_metrics(request, *target, &metrics);
    }
    if (!any_shown && !as_tsv)
        display_omitted(&request->display, 0, "series");
    return NULL;
}

static struct error *show_logs(const struct view_request *request) {
    struct log_query query = {.level = (enum log_level)request->settings->level};
    struct error *err = read_query(request, has_log, "logs", &query);
    if (err)
        return err;
    if (request->settings->templates)
        log_templates_view_print(&request->display, request->session->bundle, &query);
    else
        log_lines_print(&request->display, request->session->bundle, &query);
    return NULL;
}

static struct error *show_ls(const struct view_request *request) {
    if (request->settings->format)
        file_list_print_tsv(&request->display, request->session->bundle);
    else
        file_list_print(&request->display, request->session->bundle);
    return NULL;
}

const struct command metrics_command = {
    .name = "metrics",
    .usage = "INPUT… [REGEX]",
    .summary = "Series with their range, their rate and their shape over time.",
    .examples = "  cprof-triage metrics bundle.tar.gz 'goroutines|heap'\n"
                "  cprof-triage metrics bundle.tar.gz 'code=\"5..\"' --from 1m\n",
    VIEW_COMMAND(metrics_flags, .shapes = SHAPE_SERIES, .pattern = PATTERN_OPTIONAL, .default_limit = 40,
                 .show = show_metrics),
};

const struct command logs_command = {
    .name = "logs",
    .usage = "INPUT… [REGEX]",
    .summary = "Log lines by level, time and pattern, or as templates with counts.",
    .examples = "  cprof-triage logs bundle.tar.gz --level error --templates\n"
                "  cprof-triage logs bundle.tar.gz 'leader|election' --from 10:02 --to 10:03\n",
    VIEW_COMMAND(logs_flags, .shapes = SHAPE_LOG, .pattern = PATTERN_OPTIONAL, .default_limit = 40, .show = show_logs),
};

const struct command ls_command = {
    .name = "ls",
    .usage = "INPUT…",
    .summary = "What a bundle holds, and what in it was not recognised and why.",
    .examples = "  cprof-triage ls bundle.tar.gz\n",
    VIEW_COMMAND(ls_flags, .lists_problems = true, .show = show_ls),
};
