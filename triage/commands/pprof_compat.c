#include "commands/pprof_compat.h"

#include <unistd.h>

#include "commands/view/view_command.h"

static const struct {
    const char *name;
    const struct command *command;
} reports[] = {
    {"top", &top_command},          {"text", &top_command},      {"tree", &tree_command}, {"peek", &peek_command},
    {"list", &list_command},        {"traces", &traces_command}, {"tags", &tags_command}, {"proto", &export_command},
    {"collapsed", &folded_command}, {"dot", &dot_command},       {"svg", &svg_command},   {"png", &png_command},
    {"gif", &gif_command},          {"pdf", &pdf_command},       {"web", &web_command},
};

const char *pprof_compat_name(size_t index) {
    return index < COUNT_OF(reports) ? reports[index].name : NULL;
}

const struct command *pprof_compat_report(struct bytes name) {
    for (size_t i = 0; i < COUNT_OF(reports); i++)
        if (bytes_is(name, reports[i].name))
            return reports[i].command;
    return NULL;
}

/* The same words without the report at `position`, and with its REGEX, if it has one, at the end. */
static struct string_list without_report(struct arena *arena, struct string_list words, size_t position,
                                         bool takes_pattern) {
    const char *joined = strchr(words.items[position], '=');
    size_t pattern = takes_pattern && !joined ? position + 1 : position;
    struct string_list rest = {0};
    for (size_t i = 0; i < words.count; i++)
        if (i != position && i != pattern)
            string_list_add(arena, &rest, words.items[i]);
    if (takes_pattern && pattern < words.count)
        string_list_add(arena, &rest, joined ? joined + 1 : words.items[pattern]);
    return rest;
}

const struct command *pprof_compat_command(struct arena *arena, struct string_list *words) {
    const struct command *usual = command_find(bytes_of(""));
    struct flag_list theirs = flags_list(arena, shell_command.flags);
    struct flag_list ours = flags_list(arena, usual ? usual->flags : NULL);
    bool seen = false;
    for (size_t i = 0; i < words->count && strcmp(words->items[i], "--") != 0; i++) {
        const char *word = words->items[i];
        if (word[0] != '-')
            continue;
        const struct command *command = pprof_compat_report(flags_name_in(word));
        if (command) {
            *words = without_report(arena, *words, i, command->view->pattern == PATTERN_REQUIRED);
            return command;
        }
        seen |= word[1] != '-' && flags_find(theirs, flags_name_in(word)) && !flags_find(ours, flags_name_in(word));
    }
    return !seen ? NULL : isatty(STDIN_FILENO) && isatty(STDOUT_FILENO) ? &shell_command : &top_command;
}
