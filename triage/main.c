#include <locale.h>
#include <signal.h>

#include "commands/core/command.h"

int main(int argc, char **argv) {
    /* Output is UTF-8 whatever the user's locale, and the widths of its characters come from the C library. */
    setlocale(LC_CTYPE, "C.UTF-8");
    /* A reader that leaves early, as `head` does, must not cost the exit status. */
    signal(SIGPIPE, SIG_IGN);
    return command_dispatch(argc, argv);
}
