#include "commands/core/help.h"

#include "base/vec.h"
#include "commands/core/command_output.h"

enum { USAGE_WIDTH = 24 };

/* command_dispatch answers these before any table is consulted. */
static const struct flag own_flags[] = {
    FLAG_SWITCH("help-all", 0, "list the rarer options too"),
    {0},
};
static const struct flag program_flags[] = {
    FLAGS_RARE,
    FLAG_SWITCH("version", 0, "show the version"),
    {0},
};

static void print_spellings(FILE *out, const struct flag *table) {
    enum { NAMES_A_LINE = 5 };
    AUTO(arena) arena = arena_new();
    struct flag_list flags = flags_list(arena, table);
    size_t count = 0;
    vec_each(flag, &flags) {
        if (flag->help)
            continue;
        fputs(count ? "" : "\npprof's spellings work too:", out);
        fprintf(out, "%s -%s", count++ % NAMES_A_LINE ? "" : "\n   ", flag->name);
    }
    fputs(count ? "\n" : "", out);
}

static void print_command(FILE *out, const struct command *command, bool all) {
    fprintf(out, "%s\n\n%s\n", command->summary, command->examples);
    fprintf(out, "usage: cprof-triage %s%s%s [OPTION…]\n", command->name, *command->name ? " " : "", command->usage);
    flags_print(out, command->flags, USAGE_WIDTH, all);
    flags_print(out, own_flags, USAGE_WIDTH, all);
    flags_print(out, *command->name ? NULL : program_flags, USAGE_WIDTH, all);
    if (all)
        print_spellings(out, command->flags);
}

static void print_others(FILE *out) {
    fputs("\nMore commands, each with its own --help:\n ", out);
    enum { NAMES_A_LINE = 10 };
    for (size_t i = 0; command_at(i); i++)
        if (*command_at(i)->name)
            fprintf(out, "%s %s", i % NAMES_A_LINE ? "" : "\n ", command_at(i)->name);
    fputc('\n', out);
}

struct error *help_show(const struct command *command, bool all) {
    AUTO(command_output) output = command_output_new(NULL);
    if (command)
        print_command(command_output_terminal(output)->out, command, all);
    if (!command || !*command->name)
        print_others(command_output_terminal(output)->out);
    return command_output_finish(output);
}

struct error *help_show_version(void) {
    AUTO(command_output) output = command_output_new(NULL);
    fputs("cprof-triage " CPROF_VERSION "\n", command_output_terminal(output)->out);
    return command_output_finish(output);
}
