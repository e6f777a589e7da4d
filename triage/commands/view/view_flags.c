#include "commands/view/view_flags.h"

#include "commands/core/command_output.h"

const struct flag view_flags_rows[] = {
    {"cum", FLAG_SWITCH, VIEW_AT(cum), NULL, "sort by cum: a function with all that it calls"},
    {"by", FLAG_CHOICE, VIEW_AT(granularity), "function|file|line", "what a row is"},
    {"flat", FLAG_PRESET, 0, "cum=false", NULL},
    {"functions", FLAG_PRESET, 0, "by=function", NULL},
    {"files", FLAG_PRESET, 0, "by=file", NULL},
    {"lines", FLAG_PRESET, 0, "by=line", NULL},
    FLAGS_RARE,
    {"nodefraction", FLAG_TEXT, VIEW_AT(node_fraction), "FRACTION", "drop functions with less than that share of cum"},
    {0},
};

const struct flag view_flags_source[] = {
    {"source", FLAG_LIST, VIEW_AT(sources), "DIR", "a checkout of the code that was built; repeatable"},
    {"source_path", FLAG_LIST, VIEW_AT(sources), "DIR", NULL},
    {0},
};

const struct flag view_flags_profile[] = {
    {"profile", FLAG_TEXT, VIEW_AT(selection.kind), "KIND", "cpu, heap, allocs, goroutine, mutex, block…"},
    {"sample-index", FLAG_TEXT, VIEW_AT(selection.sample_index), "TYPE", "which value, as in alloc_space"},
    {"snapshot", FLAG_TEXT, VIEW_AT(selection.snapshot), "N", "one snapshot or window: first, last, 3, 10:02:30"},
    FLAGS_INCLUDE(view_flags_target_and_time, 0),
    {"base", FLAG_TEXT, VIEW_AT(base), "INPUT|@N", "subtract that, or a snapshot; also --diff-base"},
    FLAGS_INCLUDE(view_flags_filters, 0),
    FLAGS_RARE,
    {"diff-base", FLAG_TEXT, VIEW_AT(diff_base), "INPUT|@N", "as --base, with percentages of the base"},
    {"diff_base", FLAG_TEXT, VIEW_AT(diff_base), "INPUT|@N", NULL},
    {"sample_index", FLAG_TEXT, VIEW_AT(selection.sample_index), "TYPE", NULL},
    {"inuse_space", FLAG_PRESET, 0, "sample-index=inuse_space", NULL},
    {"inuse_objects", FLAG_PRESET, 0, "sample-index=inuse_objects", NULL},
    {"alloc_space", FLAG_PRESET, 0, "sample-index=alloc_space", NULL},
    {"alloc_objects", FLAG_PRESET, 0, "sample-index=alloc_objects", NULL},
    {"contentions", FLAG_PRESET, 0, "sample-index=contentions", NULL},
    {"total_delay", FLAG_PRESET, 0, "sample-index=delay", NULL},
    {0},
};

const struct flag view_flags_target_and_time[] = {
    {"target", FLAG_TEXT, VIEW_AT(selection.target), "NAME", "one of the bundle's targets, or all"},
    {"from", FLAG_TEXT, VIEW_AT(selection.from), "TIME", "10:02:30 (UTC), or 90s from the start; also --to"},
    FLAGS_RARE,
    {"to", FLAG_TEXT, VIEW_AT(selection.to), "TIME", "the end of that period"},
    {0},
};

const struct flag view_flags_filters[] = {
    {"focus", FLAG_TEXT, VIEW_AT(filters.focus), "REGEX", "only stacks with such a frame; also --ignore"},
    {"hide", FLAG_TEXT, VIEW_AT(filters.hide), "REGEX", "leave such frames out; also --show, --show-from"},
    {"tag-focus", FLAG_TEXT, VIEW_AT(filters.tag_focus), "KEY=REGEX", "only such labels; also --tag-ignore"},
    FLAGS_RARE,
    {"ignore", FLAG_TEXT, VIEW_AT(filters.ignore), "REGEX", "drop the stacks with such a frame"},
    {"show", FLAG_TEXT, VIEW_AT(filters.show), "REGEX", "keep only such frames"},
    {"show-from", FLAG_TEXT, VIEW_AT(filters.show_from), "REGEX", "start each stack at its outermost match"},
    {"tag-ignore", FLAG_TEXT, VIEW_AT(filters.tag_ignore), "KEY=REGEX", "drop the samples with such labels"},
    {"show_from", FLAG_TEXT, VIEW_AT(filters.show_from), "REGEX", NULL},
    {"tagfocus", FLAG_TEXT, VIEW_AT(filters.tag_focus), "KEY=REGEX", NULL},
    {"tagignore", FLAG_TEXT, VIEW_AT(filters.tag_ignore), "KEY=REGEX", NULL},
    {0},
};

const struct flag view_flags_limit[] = {
    {"n,limit", FLAG_COUNT, VIEW_AT(limit), "N", "show that many; 0 shows all"},
    {"full-names", FLAG_SWITCH, VIEW_AT(full_names), NULL, "keep import paths and type arguments"},
    {"nodecount", FLAG_COUNT, VIEW_AT(limit), "N", NULL},
    {0},
};

const struct flag view_flags_io[] = {
    FLAGS_INCLUDE(input_flags, VIEW_AT(input)),
    FLAGS_INCLUDE(command_output_flags, VIEW_AT(output)),
    {0},
};
