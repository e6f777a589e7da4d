#include "commands/commands.h"

#include <unistd.h>

#include "base/text.h"
#include "commands/core/help.h"
#include "commands/diagnose/diagnose_command.h"
#include "commands/pprof_compat.h"
#include "commands/rules/rules_command.h"
#include "commands/sandbox_broker/broker_client.h"
#include "commands/shell/shell.h"
#include "commands/view/view_table.h"

/* The commands that have a name and are not views. */
static const struct command *const other_commands[] = {&shell_command, &rules_command};

/* Returns each named command in the order of the help, and then NULL. */
static const struct command *command_at(size_t index) {
    struct command_list views = view_table_commands();
    if (index < views.count)
        return views.items[index];
    index -= views.count;
    if (index < COUNT_OF(other_commands))
        return other_commands[index];
    return NULL;
}

static const struct command *find_command(const char *name) {
    for (size_t i = 0; command_at(i); i++)
        if (strcmp(name, command_at(i)->name) == 0)
            return command_at(i);
    return NULL;
}

static bool is_command(const char *name) {
    return find_command(name) != NULL;
}

static bool has_option(struct string_list words, const char *name) {
    for (size_t i = 0; i < words.count && strcmp(words.items[i], "--") != 0; i++) {
        struct bytes word = bytes_of(words.items[i]);
        if (!bytes_consume(&word, "-"))
            continue;
        bytes_consume(&word, "-");
        if (bytes_is(word, name))
            return true;
    }
    return false;
}

/* These options are in no command's table, so the parser can't suggest them. */
static struct error *check_option_typo(const char *word) {
    struct text_suggestion suggestion = {.typed = word + strspn(word, "-")};
    text_suggestion_consider(&suggestion, "help");
    text_suggestion_consider(&suggestion, "help-all");
    text_suggestion_consider(&suggestion, "version");
    if (!suggestion.best || suggestion.distance == 0)
        return NULL;
    return error_new("there is no option %s; did you mean --%s?", word, suggestion.best);
}

/* A first word that is close to a command's name, and is not a file, is taken for a typo. */
static struct error *check_command_typo(const char *word) {
    struct text_suggestion suggestion = {.typed = word};
    for (size_t i = 0; command_at(i); i++)
        text_suggestion_consider(&suggestion, command_at(i)->name);
    if (!suggestion.best || strpbrk(word, "./") || access(word, F_OK) == 0)
        return NULL;
    return error_new("there is no command or file called %s; did you mean %s?", word, suggestion.best);
}

/* Finds the command that `words` ask for, and leaves its options and arguments in them. */
static struct error *choose_command(struct arena *arena, struct string_list *words, const struct command **command) {
    const char *first = words->items[0];
    *command = find_command(first);
    if (*command) {
        *words = (struct string_list){words->items + 1, words->count - 1};
        return NULL;
    }
    *command = pprof_compat_command(arena, words);
    if (*command)
        return NULL;
    *command = &diagnose_command;
    if (first[0] == '-')
        return check_option_typo(first);
    return check_command_typo(first);
}

/* The default command's help also lists the others. With a NULL `command`, only that list is shown. */
static struct error *show_help(struct arena *arena, const struct command *command, bool all) {
    struct string_list others = {0};
    if (!command || command == &diagnose_command)
        for (size_t i = 0; command_at(i); i++)
            string_list_add(arena, &others, command_at(i)->name);
    return help_show(command, others, all);
}

static int run(struct arena *arena, const struct command *command, struct string_list words) {
    struct invocation invocation = {.command = command, .arena = arena, .is_command = is_command};
    invocation.settings = arena_alloc(arena, 1, MAX(command->settings_size, 1));
    struct flag_list flags = flags_list(arena, command->flags);
    struct error *err = flags_parse(arena, flags, words, invocation.settings, &invocation.arguments);
    int status = err ? command_fail(err) : command->run(&invocation);
    command_warn_truncated(NULL);
    broker_client_stop();
    return status;
}

int commands_main(int argc, char **argv) {
    if (argc < 2)
        return command_fail(error_new("name a bundle or a profile, as in `cprof-triage bundle.tar.gz`; see --help"));
    AUTO(arena) arena = arena_new();
    struct string_list words = {(const char **)argv + 1, (size_t)argc - 1};
    if (strcmp(words.items[0], "help") == 0) {
        const struct command *topic = &diagnose_command;
        if (words.count > 1 && *words.items[1])
            topic = find_command(words.items[1]);
        return command_fail(show_help(arena, topic, false));
    }
    if (has_option((struct string_list){words.items, 1}, "version"))
        return command_fail(help_show_version());

    const struct command *command = NULL;
    struct error *err = choose_command(arena, &words, &command);
    if (err)
        return command_fail(err);
    bool all = has_option(words, "help-all");
    if (all || has_option(words, "help") || has_option(words, "h"))
        return command_fail(show_help(arena, command, all));
    return run(arena, command, words);
}
