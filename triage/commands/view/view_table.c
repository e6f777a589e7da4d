#include "commands/view/view_table.h"

static const struct command *const commands[] = {
    &top_command,        &tree_command,    &peek_command,   &list_command,     &traces_command,   &tags_command,
    &goroutines_command, &metrics_command, &logs_command,   &requests_command, &timeline_command, &ls_command,
    &flame_command,      &graph_command,   &folded_command, &export_command,
};

static const struct {
    const char *name;
    const struct command *command;
} pprof_reports[] = {
    {"top", &top_command},          {"text", &top_command},      {"tree", &tree_command}, {"peek", &peek_command},
    {"list", &list_command},        {"traces", &traces_command}, {"tags", &tags_command}, {"proto", &export_command},
    {"collapsed", &folded_command}, {"dot", &dot_command},       {"svg", &svg_command},   {"png", &png_command},
    {"gif", &gif_command},          {"pdf", &pdf_command},       {"web", &web_command},
};

struct command_list view_table_commands(void) {
    return (struct command_list){commands, COUNT_OF(commands)};
}

const struct command *view_table_find(struct bytes name) {
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (bytes_is(name, commands[i]->name))
            return commands[i];
    return NULL;
}

const struct command *view_table_find_pprof_report(struct bytes name) {
    for (size_t i = 0; i < COUNT_OF(pprof_reports); i++)
        if (bytes_is(name, pprof_reports[i].name))
            return pprof_reports[i].command;
    return NULL;
}

const char *view_table_pprof_report_name(size_t index) {
    if (index < COUNT_OF(pprof_reports))
        return pprof_reports[index].name;
    return NULL;
}
