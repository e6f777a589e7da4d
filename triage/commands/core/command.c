#include "commands/core/command.h"

#include <unistd.h>

#include "base/limit.h"
#include "base/text.h"
#include "commands/broker/broker_client.h"
#include "commands/core/help.h"
#include "commands/diagnose/diagnose_command.h"
#include "commands/pprof_compat.h"
#include "commands/view/view_command.h"

static const struct command *const commands[] = {
    &diagnose_command, &top_command,      &tree_command,       &peek_command,    &list_command,
    &traces_command,   &tags_command,     &goroutines_command, &metrics_command, &logs_command,
    &requests_command, &timeline_command, &ls_command,         &flame_command,   &graph_command,
    &folded_command,   &export_command,   &shell_command,      &rules_command,
};

const struct command *command_at(size_t index) {
    return index < COUNT_OF(commands) ? commands[index] : NULL;
}

const struct command *command_find(struct bytes name) {
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (bytes_is(name, commands[i]->name))
            return commands[i];
    return NULL;
}

void command_warn(const char *format, ...) {
    AUTO_FREE char *message = FORMAT_VARARGS(format);
    AUTO_BUFFER visible = {0};
    text_add_escaped(&visible, bytes_of(message));
    fprintf(stderr, "cprof-triage: %s\n", buffer_text(&visible));
}

int command_fail(struct error *err) {
    if (!err)
        return EXIT_TRIAGED;
    command_warn("%s", error_message(err));
    error_free(err);
    return EXIT_UNUSABLE;
}

void command_warn_truncated(const char *input) {
    for (enum limit limit = 0; limit < LIMIT_COUNT; limit++) {
        AUTO(error) cut = limit_take_warning(limit);
        if (cut)
            command_warn("%s%s%s", input ? input : "", input ? ": " : "", error_message(cut));
    }
}

static bool has_option(struct string_list words, const char *name) {
    for (size_t i = 0; i < words.count && strcmp(words.items[i], "--") != 0; i++) {
        struct bytes word = bytes_of(words.items[i]);
        if ((bytes_consume(&word, "--") || bytes_consume(&word, "-")) && bytes_is(word, name))
            return true;
    }
    return false;
}

/* These options are in no command's table, so the parser can't suggest them. */
static struct error *check_for_option_typo(const char *word) {
    struct text_suggestion guess = {.typed = word + strspn(word, "-")};
    text_suggestion_consider(&guess, "help");
    text_suggestion_consider(&guess, "help-all");
    text_suggestion_consider(&guess, "version");
    return guess.best && guess.distance ? error_new("there is no option %s; did you mean --%s?", word, guess.best)
                                        : NULL;
}

/* A first word that is no file, and nearly a command, was meant as that command. */
static struct error *check_for_typo(const char *word) {
    if (word[0] == '-')
        return check_for_option_typo(word);
    struct text_suggestion guess = {.typed = word};
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (*commands[i]->name)
            text_suggestion_consider(&guess, commands[i]->name);
    if (!guess.best || strpbrk(word, "./") || access(word, F_OK) == 0)
        return NULL;
    return error_new("there is no command or file called %s; did you mean %s?", word, guess.best);
}

static int run(struct arena *arena, const struct command *command, struct string_list words) {
    struct invocation call = {.command = command, .arena = arena};
    call.settings = arena_alloc(arena, 1, MAX(command->settings_size, 1));
    struct error *err = flags_parse(arena, flags_list(arena, command->flags), words, call.settings, &call.arguments);
    int status = err ? command_fail(err) : command->run(&call);
    command_warn_truncated(NULL);
    broker_client_stop();
    return status;
}

int command_dispatch(int argc, char **argv) {
    AUTO(arena) arena = arena_new();
    struct string_list words = {(const char **)argv + 1, argc > 1 ? (size_t)argc - 1 : 0};
    if (words.count == 0)
        return command_fail(error_new("name a bundle or a profile, as in `cprof-triage bundle.tar.gz`; see --help"));
    if (strcmp(words.items[0], "help") == 0)
        return command_fail(help_show(command_find(bytes_of(words.count > 1 ? words.items[1] : "")), false));
    if (has_option((struct string_list){words.items, 1}, "version"))
        return command_fail(help_show_version());

    const struct command *command = *words.items[0] ? command_find(bytes_of(words.items[0])) : NULL;
    if (command) {
        words = (struct string_list){words.items + 1, words.count - 1};
    } else if (!(command = pprof_compat_command(arena, &words))) {
        struct error *err = check_for_typo(words.items[0]);
        if (err)
            return command_fail(err);
        command = command_find(bytes_of(""));
    }
    bool all = has_option(words, "help-all");
    if (all || has_option(words, "help") || has_option(words, "h"))
        return command_fail(help_show(command, all));
    return command ? run(arena, command, words) : command_fail(error_new("name a command; --help lists them"));
}
