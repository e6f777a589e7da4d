/* Tab completion in the shell: commands, options, their values, and the bundle's function names. */
#pragma once

#include "commands/sandbox_broker/line_editor.h"
#include "commands/view/view_command.h"

struct completion_context {
    const struct bundle *bundle;
    struct flag_list settings; /* the options that NAME=VALUE can set */
};

/* A line_editor_completer. Its context is a `struct completion_context`. */
void completion_suggest(void *context, struct arena *arena, struct bytes before, struct bytes word,
                        completion_list *completions);
