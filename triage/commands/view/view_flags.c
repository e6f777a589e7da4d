#include "commands/view/view_flags.h"

#include "commands/core/command_output.h"

const struct flag view_flags_rows[] = {
    FLAG_SWITCH("cum", VIEW_AT(cum), "sort by cum: a function with all that it calls"),
    FLAG_CHOICE("by", VIEW_AT(granularity), "function|file|line", "what a row is"),
    FLAG_PRESET("flat", "cum=false", NULL),
    FLAG_PRESET("functions", "by=function", NULL),
    FLAG_PRESET("files", "by=file", NULL),
    FLAG_PRESET("lines", "by=line", NULL),
    FLAGS_RARE,
    FLAG_TEXT("nodefraction", VIEW_AT(node_fraction), "FRACTION", "drop functions with less than that share of cum"),
    {0},
};

const struct flag view_flags_source[] = {
    FLAG_LIST("source", VIEW_AT(sources), "DIR", "a checkout of the code that was built; repeatable"),
    FLAG_LIST("source_path", VIEW_AT(sources), "DIR", NULL),
    {0},
};

const struct flag view_flags_profile[] = {
    FLAG_TEXT("profile", VIEW_AT(selection.kind), "KIND", "cpu, heap, allocs, goroutine, mutex, block…"),
    FLAG_TEXT("sample-index", VIEW_AT(selection.sample_index), "TYPE", "which value, as in alloc_space"),
    FLAG_TEXT("snapshot", VIEW_AT(selection.snapshot), "N", "one snapshot or window: first, last, 3, 10:02:30"),
    FLAGS_INCLUDE(view_flags_target_and_time, 0),
    FLAG_TEXT("base", VIEW_AT(base), "INPUT|@N", "subtract that, or a snapshot; also --diff-base"),
    FLAGS_INCLUDE(view_flags_filters, 0),
    FLAGS_RARE,
    FLAG_TEXT("diff-base", VIEW_AT(diff_base), "INPUT|@N", "as --base, with percentages of the base"),
    FLAG_TEXT("diff_base", VIEW_AT(diff_base), "INPUT|@N", NULL),
    FLAG_TEXT("sample_index", VIEW_AT(selection.sample_index), "TYPE", NULL),
    FLAG_PRESET("inuse_space", "sample-index=inuse_space", NULL),
    FLAG_PRESET("inuse_objects", "sample-index=inuse_objects", NULL),
    FLAG_PRESET("alloc_space", "sample-index=alloc_space", NULL),
    FLAG_PRESET("alloc_objects", "sample-index=alloc_objects", NULL),
    FLAG_PRESET("contentions", "sample-index=contentions", NULL),
    FLAG_PRESET("total_delay", "sample-index=delay", NULL),
    {0},
};

const struct flag view_flags_target_and_time[] = {
    FLAG_TEXT("target", VIEW_AT(selection.target), "NAME", "one of the bundle's targets, or all"),
    FLAG_TEXT("from", VIEW_AT(selection.from), "TIME", "10:02:30 (UTC), or 90s from the start; also --to"),
    FLAGS_RARE,
    FLAG_TEXT("to", VIEW_AT(selection.to), "TIME", "the end of that period"),
    {0},
};

const struct flag view_flags_filters[] = {
    FLAG_TEXT("focus", VIEW_AT(filters.focus), "REGEX", "only stacks with such a frame; also --ignore"),
    FLAG_TEXT("hide", VIEW_AT(filters.hide), "REGEX", "leave such frames out; also --show, --show-from"),
    FLAG_TEXT("tag-focus", VIEW_AT(filters.tag_focus), "KEY=REGEX", "only such labels; also --tag-ignore"),
    FLAGS_RARE,
    FLAG_TEXT("ignore", VIEW_AT(filters.ignore), "REGEX", "drop the stacks with such a frame"),
    FLAG_TEXT("show", VIEW_AT(filters.show), "REGEX", "keep only such frames"),
    FLAG_TEXT("show-from", VIEW_AT(filters.show_from), "REGEX", "start each stack at its outermost match"),
    FLAG_TEXT("tag-ignore", VIEW_AT(filters.tag_ignore), "KEY=REGEX", "drop the samples with such labels"),
    FLAG_TEXT("show_from", VIEW_AT(filters.show_from), "REGEX", NULL),
    FLAG_TEXT("tagfocus", VIEW_AT(filters.tag_focus), "KEY=REGEX", NULL),
    FLAG_TEXT("tagignore", VIEW_AT(filters.tag_ignore), "KEY=REGEX", NULL),
    {0},
};

const struct flag view_flags_limit[] = {
    FLAG_COUNT("n,limit", VIEW_AT(limit), "N", "show that many; 0 shows all"),
    FLAG_SWITCH("full-names", VIEW_AT(full_names), "keep import paths and type arguments"),
    FLAG_COUNT("nodecount", VIEW_AT(limit), "N", NULL),
    {0},
};

const struct flag view_flags_io[] = {
    FLAGS_INCLUDE(input_flags, VIEW_AT(input)),
    FLAGS_INCLUDE(command_output_flags, VIEW_AT(output)),
    {0},
};
