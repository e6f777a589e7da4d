#include "commands/pprof_compat.h"

#include "commands/diagnose/diagnose_command.h"
#include "commands/sandbox_broker/line_editor.h"
#include "commands/shell/shell.h"
#include "commands/view/view_table.h"

/* Removes the report option at `report_at`. If the report takes a REGEX, that is moved to the end. */
static struct string_list without_report(struct arena *arena, struct string_list words, size_t report_at,
                                         bool takes_pattern) {
    const char *equals = strchr(words.items[report_at], '=');
    const char *pattern = NULL;
    size_t last_removed = report_at;
    if (takes_pattern && equals) {
        pattern = equals + 1;
    } else if (takes_pattern && report_at + 1 < words.count) {
        last_removed = report_at + 1;
        pattern = words.items[last_removed];
    }
    struct string_list rest = {0};
    for (size_t i = 0; i < words.count; i++)
        if (i < report_at || i > last_removed)
            string_list_add(arena, &rest, words.items[i]);
    if (pattern)
        string_list_add(arena, &rest, pattern);
    return rest;
}

const struct command *pprof_compat_command(struct arena *arena, struct string_list *words) {
    struct flag_list shell_flags = flags_list(arena, shell_command.flags);
    struct flag_list diagnose_flags = flags_list(arena, diagnose_command.flags);
    bool has_pprof_option = false;
    for (size_t i = 0; i < words->count && strcmp(words->items[i], "--") != 0; i++) {
        const char *word = words->items[i];
        if (word[0] != '-')
            continue;
        struct bytes name = flags_name_in(word);
        const struct command *command = view_table_find_pprof_report(name);
        if (command) {
            *words = without_report(arena, *words, i, command->view->pattern == PATTERN_REQUIRED);
            return command;
        }
        if (word[1] != '-' && flags_find(shell_flags, name) && !flags_find(diagnose_flags, name))
            has_pprof_option = true;
    }
    if (!has_pprof_option)
        return NULL;
    return line_editor_is_interactive() ? &shell_command : &top_command;
}
