/* `cprof-debug products`: the built-in service files, which are also the examples for writing one. */
#include <stdio.h>

#include "command/command.h"
#include "services/catalog.h"

static int products_main(int argc, char **argv) {
    if (command_wants_help(argc, argv)) {
        puts("Lists the built-in products, or checks and prints one's file.\n\n"
             "  cprof-debug products\n"
             "  cprof-debug products consul >shop.yaml    a start for your own\n"
             "  cprof-debug products shop.yaml            its mistakes, with line and column\n\n"
             "usage: cprof-debug products [NAME|FILE]");
        return EXIT_COMPLETE;
    }
    if (argc > 2 || (argc == 2 && *argv[1] == '-'))
        return command_report_error(error_new("usage: cprof-debug products [NAME|FILE]"));
    AUTO(arena) arena = arena_new();
    struct catalog catalog;
    struct error *err = catalog_load(arena, argv[1], &catalog);
    if (err)
        return command_report_error(err);
    if (catalog.chosen) {
        fwrite(catalog.chosen->source.data, 1, catalog.chosen->source.length, stdout);
        return EXIT_COMPLETE;
    }
    for (size_t i = 0; i < catalog.count; i++)
        puts(catalog.services[i]->name);
    return EXIT_COMPLETE;
}

const struct subcommand products_command = {
    .name = "products",
    .arguments = "[NAME|FILE]",
    .summary = "list the built-in products, or check one's file",
    .main = products_main,
};
