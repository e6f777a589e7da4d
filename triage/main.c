#include <locale.h>
#include <signal.h>

#include "commands/commands.h"

int main(int argc, char **argv) {
    /* Output is UTF-8 whatever the user's locale, and the widths of its characters come from the C library. */
    setlocale(LC_CTYPE, "C.UTF-8");
    /* The exit status must survive a reader that closes the pipe early, as `head` does. */
    signal(SIGPIPE, SIG_IGN);
    return commands_main(argc, argv);
}
