#include "commands/core/command.h"

#include "base/buffer.h"
#include "base/limit.h"
#include "base/text.h"

void command_warn(const char *format, ...) {
    AUTO_FREE char *message = FORMAT_VARARGS(format);
    AUTO_BUFFER escaped = {0};
    text_add_escaped(&escaped, bytes_of(message));
    fprintf(stderr, "cprof-triage: %s\n", buffer_text(&escaped));
}

void command_warn_truncated(const char *input) {
    for (enum limit limit = 0; limit < LIMIT_COUNT; limit++) {
        AUTO(error) warning = limit_take_warning(limit);
        if (warning && input)
            command_warn("%s: %s", input, error_message(warning));
        else if (warning)
            command_warn("%s", error_message(warning));
    }
}

int command_fail(struct error *err) {
    if (!err)
        return EXIT_TRIAGED;
    command_warn("%s", error_message(err));
    error_free(err);
    return EXIT_UNUSABLE;
}
