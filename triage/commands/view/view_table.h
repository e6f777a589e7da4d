/* The list of view commands, by our names and by pprof's. */
#pragma once

#include "commands/view/view_command.h"

extern const struct command top_command, tree_command, peek_command, list_command, traces_command, tags_command,
    folded_command, export_command, goroutines_command, metrics_command, logs_command, ls_command, flame_command,
    graph_command, requests_command, timeline_command;

/* These have only pprof's names, which work as options and in the shell. */
extern const struct command dot_command, svg_command, png_command, gif_command, pdf_command, web_command;

struct command_list {
    const struct command *const *items;
    size_t count;
};

/* In the order of the help. */
struct command_list view_table_commands(void);

/* Returns NULL if no view has that name. */
const struct command *view_table_find(struct bytes name);

/* Returns the command for one of pprof's reports, such as "text" or "proto", or NULL. */
const struct command *view_table_find_pprof_report(struct bytes name);

/* Returns the name of each of pprof's reports in turn, and then NULL. */
const char *view_table_pprof_report_name(size_t index);
