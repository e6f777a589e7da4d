/* The entry point: runs a subcommand, prints the help, or starts a collection or a watch. */
#include <signal.h>
#include <stdio.h>

#include "base/text.h"
#include "command/command.h"
#include "command/flags.h"

extern const struct subcommand products_command, ps_command, redact_command, upload_command;

static const struct subcommand *const commands[] = {
    &products_command,
    &ps_command,
    &redact_command,
    &upload_command,
};

static void print_intro(void) {
    puts("Collects profiles, metrics and logs into one bundle, with secrets masked.\n\n"
         "  cprof-debug 127.0.0.1:8500 --duration 2m --output bundle.tar.gz\n"
         "  cprof-debug --pid 4242 --duration 30s        a native or .NET process\n"
         "  cprof-debug 127.0.0.1:8500 --members all     a whole cluster\n"
         "  cprof-debug --watch --when 'cpu > 80%'       wait for it to happen\n\n"
         "usage: cprof-debug [TARGET...] [OPTION...] [-- COMMAND...]");
}

static void print_commands(void) {
    puts("\nCommands:");
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        printf("  %-22s%s\n", commands[i]->name, commands[i]->summary);
}

static void print_help(void) {
    print_intro();
    puts("  TARGET                host:port, a URL or unix:///path (one found here)\n"
         "  -d, --duration TIME   how long (2m)\n"
         "  -o, --output FILE     or - for standard output (cprof-debug-<time>.tar.gz)\n"
         "  -p, --pid PID         a process on this machine, with its children\n"
         "  --capture LIST        such as cpu,heap; -dump leaves one out (all)\n"
         "  --token-file FILE     or CPROF_TOKEN, or the product's own variable\n"
         "  -n, --dry-run         list every request and file, and collect nothing\n"
         "  --help-all            every option: TLS, logs, fleets, watching, uploading");
    print_commands();
}

static void print_usage(const struct subcommand *command) {
    printf("       cprof-debug %s", command->name);
    if (*command->arguments)
        printf(" %s", command->arguments);
    putchar('\n');
}

/* The manual page and the shell completions are generated from this. */
static void print_help_all(void) {
    print_intro();
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        print_usage(commands[i]);
    puts("\nTARGET is host:port, a URL or unix:///path. With none: CPROF_TARGET,\n"
         "CONSUL_HTTP_ADDR, VAULT_ADDR or NOMAD_ADDR, then the products' usual ports on\n"
         "loopback, and else this machine alone.");
    flags_print_help();
    print_commands();
    puts("\nExit status: 0 complete; 1 a bundle in which something failed; 2 no bundle.");
}

/* A target has a port or a scheme, so a bare first word that resembles a subcommand is a typo. */
static struct error *check_for_typo(const char *word) {
    struct text_suggestion guess = {.typed = word};
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        text_suggestion_consider(&guess, commands[i]->name);
    if (!guess.best || word[0] == '-' || strpbrk(word, ".:/"))
        return NULL;
    return error_new("there is no command called %s; did you mean %s?", word, guess.best);
}

int command_main(int argc, char **argv) {
    /* A closed pipe or a file size limit is an error to report. It must not kill the process and lose the bundle. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    for (size_t i = 0; argc > 1 && i < COUNT_OF(commands); i++)
        if (strcmp(argv[1], commands[i]->name) == 0)
            return commands[i]->main(argc - 1, argv + 1);

    AUTO(arena) arena = arena_new();
    struct options options;
    if (argc == 2 && strcmp(argv[1], "help") == 0)
        argv[1] = "--help";
    struct error *err = argc > 1 ? check_for_typo(argv[1]) : NULL;
    if (!err)
        err = flags_parse_options(arena, argc, argv, &options);
    if (err)
        return command_report_error(err);
    if (options.help_all)
        print_help_all();
    else if (options.help)
        print_help();
    else if (options.version)
        puts("cprof-debug " CPROF_VERSION);
    else if (options.watch.enabled)
        return command_watch(&options);
    else
        return command_collect(&options);
    return EXIT_COMPLETE;
}
