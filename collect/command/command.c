#include "command/command.h"

#include <signal.h>
#include <stdio.h>

#include "command/console.h"
#include "command/flags.h"

extern const struct command products_command, ps_command, redact_command;

static const struct command *const commands[] = {
    &products_command,
    &ps_command,
    &redact_command,
};

int command_fail(struct error *err) {
    console_print(error_message(err));
    error_free(err);
    return EXIT_NO_BUNDLE;
}

static void print_help(void) {
    puts("usage: cprof-debug [TARGET...] [OPTION...] [-- COMMAND...]");
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        printf("       cprof-debug %s %s\n", commands[i]->name, commands[i]->arguments);
    puts("\nCollects profiles, metrics, logs and the state of the host from a running service into one bundle,\n"
         "with secrets masked. cprof-triage reads it.\n\n"
         "TARGET is host:port, a URL or unix:///path. With none: CPROF_TARGET, CONSUL_HTTP_ADDR, VAULT_ADDR or\n"
         "NOMAD_ADDR, then the products' usual ports on loopback, and else this machine alone.");
    flags_print_help();
    puts("\nCommands:");
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        printf("  %-28s%s\n", commands[i]->name, commands[i]->summary);
    puts("\nExit status: 0 complete; 1 a bundle was written, but something failed or was refused; 2 no bundle.");
}

int command_main(int argc, char **argv) {
    /* A closed pipe or a limit on file sizes is an error to report, and no reason to lose the bundle. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    for (size_t i = 0; argc > 1 && i < COUNT_OF(commands); i++)
        if (strcmp(argv[1], commands[i]->name) == 0)
            return commands[i]->main(argc - 1, argv + 1);

    AUTO(arena) arena = arena_new();
    struct options options;
    struct error *err = flags_parse(arena, argc, argv, &options);
    if (err)
        return command_fail(err);
    if (options.help)
        print_help();
    else if (options.version)
        puts("cprof-debug " CPROF_VERSION);
    else
        return command_collect(&options);
    return EXIT_COMPLETE;
}
