/* What Tab offers in the shell: commands, options, their values, and the bundle's functions. */
#pragma once

#include "commands/broker/line_editor.h"
#include "commands/view/view_command.h"

struct completion_context {
    const struct bundle *bundle;
    struct flag_list settings; /* those that NAME=VALUE sets */
};

/* A line_editor_completer, whose context is a `struct completion`. */
void completion_suggest(void *context, struct arena *arena, struct bytes before, struct bytes word,
                        completion_list *offers);
