/* The commands that show a profile's samples: traces, tags, folded and export. */
#include "commands/view/view_flags.h"
#include "commands/view/view_table.h"
#include "views/profile/export.h"
#include "views/profile/folded_writer.h"
#include "views/profile/tags.h"
#include "views/profile/traces.h"

static const struct flag tags_flags[] = {
    FLAGS_INCLUDE(view_flags_limit, 0),
    FLAGS_INCLUDE(view_flags_profile, 0),
    FLAGS_INCLUDE(view_flags_io, 0),
    {0},
};

static const struct flag traces_flags[] = {
    FLAG_PRESET("lines", "by=line", "show each frame's file and line"),
    FLAGS_INCLUDE(tags_flags, 0),
    FLAGS_RARE,
    FLAG_CHOICE("by", VIEW_AT(granularity), "function|file|line", "what a frame is"),
    {0},
};

static const struct flag folded_flags[] = {
    FLAGS_INCLUDE(view_flags_profile, 0),
    FLAGS_INCLUDE(view_flags_io, 0),
    {0},
};

static const struct flag export_flags[] = {
    FLAG_CHOICE("format", VIEW_AT(format), "pprof|folded|speedscope", "what to write"),
    FLAGS_INCLUDE(folded_flags, 0),
    {0},
};

static struct error *show_traces(const struct view_request *request, const struct selected_profile *selected) {
    traces_print(&request->display, selected, request->settings->granularity != BY_FUNCTION);
    return NULL;
}

static struct error *show_tags(const struct view_request *request, const struct selected_profile *selected) {
    tags_print(&request->display, selected);
    return NULL;
}

static struct error *show_folded(const struct view_request *request, const struct selected_profile *selected) {
    folded_writer_print(&request->display, selected);
    return NULL;
}

static struct error *show_export(const struct view_request *request, const struct selected_profile *selected) {
    enum { EXPORT_PPROF, EXPORT_FOLDED, EXPORT_SPEEDSCOPE }; /* in the order of --format's choices */
    switch (request->settings->format) {
    case EXPORT_PPROF:
        return export_pprof(&request->display, selected);
    case EXPORT_FOLDED:
        return show_folded(request, selected);
    default:
        return export_speedscope(&request->display, selected);
    }
}

const struct command traces_command = {
    .name = "traces",
    .usage = "INPUT…",
    .summary = "Whole stacks with their labels, heaviest first.",
    .examples = "  cprof-triage traces bundle.tar.gz --profile mutex --lines\n",
    VIEW_COMMAND(traces_flags, .shapes = SHAPE_PROFILES, .default_limit = 5, .show_profile = show_traces),
};

const struct command tags_command = {
    .name = "tags",
    .usage = "INPUT…",
    .summary = "A profile added up by the values of each label.",
    .examples = "  cprof-triage tags bundle.tar.gz --focus json\n",
    VIEW_COMMAND(tags_flags, .shapes = SHAPE_PROFILES, .default_limit = 10, .show_profile = show_tags),
};

const struct command folded_command = {
    .name = "folded",
    .usage = "INPUT…",
    .summary = "A line for each stack, as flame graph tools read it.",
    .examples = "  cprof-triage folded bundle.tar.gz --profile heap -o heap.folded\n",
    VIEW_COMMAND(folded_flags, .shapes = SHAPE_PROFILES, .one_bundle = true, .show_profile = show_folded),
};

const struct command export_command = {
    .name = "export",
    .usage = "INPUT…",
    .summary = "One profile, merged and filtered, for other tools.",
    .examples = "  cprof-triage export bundle.tar.gz --target node-1 -o cpu.pprof\n"
                "  cprof-triage export perf.txt --format speedscope -o cpu.json\n",
    VIEW_COMMAND(export_flags, .shapes = SHAPE_PROFILES, .one_bundle = true, .show_profile = show_export),
};
