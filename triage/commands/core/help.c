#include "commands/core/help.h"

#include "base/vec.h"
#include "commands/core/command_output.h"

enum { USAGE_WIDTH = 24 };

/* These rows only appear in the help. commands_main handles the options before any table is used. */
static const struct flag help_flags[] = {
    FLAG_SWITCH("help-all", 0, "list the rarer options too"),
    {0},
};
static const struct flag program_flags[] = {
    FLAGS_RARE,
    FLAG_SWITCH("version", 0, "show the version"),
    {0},
};

static void print_aliases(FILE *out, const struct flag *table) {
    enum { NAMES_PER_LINE = 5 };
    AUTO(arena) arena = arena_new();
    struct flag_list flags = flags_list(arena, table);
    size_t count = 0;
    vec_each(flag, &flags) {
        if (flag->help)
            continue;
        if (count == 0)
            fputs("\npprof's spellings work too:", out);
        if (count % NAMES_PER_LINE == 0)
            fputs("\n   ", out);
        fprintf(out, " -%s", flag->name);
        count++;
    }
    if (count)
        fputc('\n', out);
}

static void print_command(FILE *out, const struct command *command, bool all) {
    bool is_default = !*command->name;
    fprintf(out, "%s\n\n%s\n", command->summary, command->examples);
    fprintf(out, "usage: cprof-triage %s%s%s [OPTION…]\n", command->name, is_default ? "" : " ", command->usage);
    flags_print(out, command->flags, USAGE_WIDTH, all);
    flags_print(out, help_flags, USAGE_WIDTH, all);
    if (is_default)
        flags_print(out, program_flags, USAGE_WIDTH, all);
    if (all)
        print_aliases(out, command->flags);
}

static void print_command_names(FILE *out, struct string_list names) {
    enum { NAMES_PER_LINE = 9 };
    fputs("\nMore commands, each with its own --help:", out);
    for (size_t i = 0; i < names.count; i++) {
        if (i % NAMES_PER_LINE == 0)
            fputs("\n ", out);
        fprintf(out, " %s", names.items[i]);
    }
    fputc('\n', out);
}

struct error *help_show(const struct command *command, struct string_list other_commands, bool all) {
    AUTO(command_output) output = command_output_new(NULL);
    FILE *out = command_output_terminal(output)->out;
    if (command)
        print_command(out, command, all);
    if (other_commands.count)
        print_command_names(out, other_commands);
    return command_output_finish(output);
}

struct error *help_show_version(void) {
    AUTO(command_output) output = command_output_new(NULL);
    fputs("cprof-triage " CPROF_VERSION "\n", command_output_terminal(output)->out);
    return command_output_finish(output);
}
