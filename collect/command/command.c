#include "command/command.h"

#include "command/console.h"

int command_report_error(struct error *err) {
    console_print(error_message(err));
    error_free(err);
    return EXIT_NO_BUNDLE;
}

bool command_wants_help(int argc, char **argv) {
    return argc == 2 && (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0);
}
