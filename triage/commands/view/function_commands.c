/* The commands that sum a profile by function: top, tree, peek and list. */
#include "commands/view/view_flags.h"
#include "commands/view/view_table.h"
#include "views/profile/source_listing.h"
#include "views/profile/top.h"
#include "views/profile/tree.h"

static const struct flag row_flags[] = {
    FLAGS_INCLUDE(view_flags_rows, 0),
    FLAG_CHOICE("format", VIEW_AT(format), "text|tsv", "tsv has whole names and exact numbers"),
    FLAGS_INCLUDE(view_flags_limit, 0),
    FLAGS_INCLUDE(view_flags_profile, 0),
    FLAGS_INCLUDE(view_flags_io, 0),
    {0},
};

static const struct flag list_flags[] = {
    FLAGS_INCLUDE(view_flags_source, 0),
    FLAGS_INCLUDE(view_flags_limit, 0),
    FLAGS_INCLUDE(view_flags_profile, 0),
    FLAGS_INCLUDE(view_flags_io, 0),
    {0},
};

/* Computes the rows that the settings ask for, and sorts them. Functions selected by a pattern are sorted by cum. */
static struct error *count_rows(const struct view_request *request, const struct selected_profile *selected,
                                enum granularity granularity, struct call_stats **stats) {
    const struct view_settings *settings = request->settings;
    struct name_pattern *pattern = NULL;
    double fraction = 0;
    if (settings->node_fraction && !bytes_to_double(bytes_of(settings->node_fraction), &fraction))
        return error_new("--nodefraction: \"%s\" is not a number such as 0.01", settings->node_fraction);
    struct error *err = name_pattern_compile(request->arena, selected->profile->pool, settings->pattern, &pattern);
    if (err)
        return err;
    *stats = call_stats_new(selected->profile, selected->type, granularity);
    call_stats_keep_large(*stats, fraction * (double)selected->total);
    if (pattern)
        call_stats_keep_matching(*stats, pattern);
    call_stats_sort(*stats, settings->cum || pattern ? ORDER_CUM : ORDER_FLAT);
    if (pattern && (*stats)->nodes.count == 0)
        return error_new("%s: no function with a share of %s matches \"%s\"; --profile chooses another profile",
                         request->session->bundle->path, profile_type_name(selected->profile, selected->type),
                         settings->pattern);
    return NULL;
}

static struct error *show_top(const struct view_request *request, const struct selected_profile *selected) {
    AUTO(call_stats) stats = NULL;
    struct error *err = count_rows(request, selected, request->settings->granularity, &stats);
    if (err)
        return err;
    if (request->settings->format)
        top_print_tsv(&request->display, selected, stats);
    else
        top_print(&request->display, selected, stats);
    return NULL;
}

static struct error *show_tree(const struct view_request *request, const struct selected_profile *selected) {
    AUTO(call_stats) stats = NULL;
    struct error *err = count_rows(request, selected, request->settings->granularity, &stats);
    if (err)
        return err;
    if (request->settings->format)
        tree_print_tsv(&request->display, selected, stats);
    else
        tree_print(&request->display, selected, stats);
    return NULL;
}

static struct error *show_list(const struct view_request *request, const struct selected_profile *selected) {
    struct string_list sources = request->settings->sources;
    AUTO(call_stats) stats = NULL;
    struct error *err = count_rows(request, selected, BY_FUNCTION, &stats);
    if (!err)
        source_listing_print(&request->display, selected, stats, sources.items, sources.count);
    return err;
}

const struct command top_command = {
    .name = "top",
    .usage = "INPUT…",
    .summary = "The functions that account for most of a profile.",
    .examples = "  cprof-triage top bundle.tar.gz --cum --focus ServeHTTP\n"
                "  cprof-triage top bundle.tar.gz --profile heap --diff-base @first\n",
    VIEW_COMMAND(row_flags, .shapes = SHAPE_PROFILES, .default_limit = 20, .keeps_final_names = true,
                 .needs_only_totals = true, .show_profile = show_top),
};

const struct command tree_command = {
    .name = "tree",
    .usage = "INPUT…",
    .summary = "The largest functions, each between its callers and its callees.",
    .examples = "  cprof-triage tree bundle.tar.gz --cum -n 5\n",
    VIEW_COMMAND(row_flags, .shapes = SHAPE_PROFILES, .default_limit = 10, .show_profile = show_tree),
};

const struct command peek_command = {
    .name = "peek",
    .usage = "INPUT… REGEX",
    .summary = "Who calls the functions that match, and what they call.",
    .examples = "  cprof-triage peek bundle.tar.gz mallocgc\n"
                "  cprof-triage peek bundle.tar.gz '(*Cache).Put' --profile heap\n",
    VIEW_COMMAND(row_flags, .shapes = SHAPE_PROFILES, .pattern = PATTERN_REQUIRED, .default_limit = 10,
                 .show_profile = show_tree),
};

const struct command list_command = {
    .name = "list",
    .usage = "INPUT… REGEX",
    .summary = "The functions that match, line by line beside their source.",
    .examples = "  cprof-triage list bundle.tar.gz 'main\\.search' --source ~/src/shop\n",
    VIEW_COMMAND(list_flags, .shapes = SHAPE_PROFILES, .pattern = PATTERN_REQUIRED, .default_limit = 10,
                 .show_profile = show_list),
};
