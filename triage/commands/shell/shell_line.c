#include "commands/shell/shell_line.h"

#include <ctype.h>

#include "commands/pprof_compat.h"

struct error *shell_line_split(struct arena *arena, struct bytes line, struct string_list *words) {
    *words = (struct string_list){0};
    while ((line = bytes_trim(line)).length) {
        AUTO_BUFFER word = {0};
        char quote = 0;
        for (; line.length && (quote || !isspace((uint8_t)line.data[0])); line = bytes_skip(line, 1)) {
            char byte = line.data[0];
            bool may_open = word.length == 0 || word.data[word.length - 1] == '=';
            if (quote ? byte == quote : may_open && (byte == '\'' || byte == '"'))
                quote = (char)(quote ? 0 : byte);
            else
                buffer_add_byte(&word, byte);
        }
        if (quote)
            return error_new("a %c is not closed", quote);
        string_list_add(arena, words, arena_copy(arena, buffer_bytes(&word)));
    }
    return NULL;
}

static struct bytes without_number(const char *word) {
    struct bytes name = bytes_of(word);
    while (name.length && isdigit((uint8_t)name.data[name.length - 1]))
        name.length--;
    return name;
}

const struct command *shell_line_command(const char *word) {
    const struct command *command = command_find(without_number(word));
    if (!command)
        command = pprof_compat_report(without_number(word));
    return command && command->run == view_run ? command : NULL;
}

static void add_alternative(struct arena *arena, const char **pattern, const char *word) {
    *pattern = *pattern ? arena_printf(arena, "%s|%s", *pattern, word) : word;
}

struct shell_line_parser {
    struct arena *arena;
    const struct view *view;
    struct flag_list flags;
    struct string_list options; /* as they would stand on the command line */
    const char *pattern, *focus, *ignore;
};

static void add_option(struct shell_line_parser *reading, const char *name, const char *value) {
    if (!value)
        return;
    string_list_add(reading->arena, &reading->options, name);
    string_list_add(reading->arena, &reading->options, value);
}

/* Returns whether `next`, which may be NULL, was used too. */
static bool read_word(struct shell_line_parser *reading, const char *word, const char *next) {
    const struct flag *flag = word[0] == '-' ? flags_find(reading->flags, flags_name_in(word)) : NULL;
    bool needs_pattern = reading->view->pattern == PATTERN_REQUIRED && !reading->pattern;
    bool counts = *word && without_number(word).length == 0 && reading->view->pattern != PATTERN_OPTIONAL;
    if (word[0] == '>') {
        string_list_add(reading->arena, &reading->options, "-o");
        if (word[1] || next)
            string_list_add(reading->arena, &reading->options, word[1] ? word + 1 : next);
        return !word[1];
    }
    if (flag && flags_takes_value(flag) && !strchr(word, '=') && next) {
        add_option(reading, word, next);
        return true;
    }
    if (flag || bytes_starts_with(bytes_of(word), "--"))
        string_list_add(reading->arena, &reading->options, word);
    else if (word[0] == '-' && word[1])
        add_alternative(reading->arena, &reading->ignore, word + 1);
    else if (needs_pattern || reading->view->pattern == PATTERN_OPTIONAL)
        add_alternative(reading->arena, &reading->pattern, word);
    else if (counts)
        add_option(reading, "-n", word);
    else
        add_alternative(reading->arena, &reading->focus, word);
    return false;
}

struct error *shell_line_apply(struct arena *arena, const struct command *command, struct string_list words,
                               struct view_settings *settings) {
    struct shell_line_parser reading = {
        .arena = arena, .view = command->view, .flags = flags_list(arena, command->flags)};
    const char *number = words.items[0] + without_number(words.items[0]).length;
    add_option(&reading, "-n", *number ? number : NULL);
    for (size_t i = 1; i < words.count; i++)
        i += read_word(&reading, words.items[i], i + 1 < words.count ? words.items[i + 1] : NULL);
    add_option(&reading, "--focus", reading.focus);
    add_option(&reading, "--ignore", reading.ignore);
    if (command->view->pattern == PATTERN_REQUIRED && !reading.pattern)
        return error_new("name a function, as in `%s ServeHTTP`", command->name);
    settings->pattern = reading.pattern;
    struct string_list others = {0};
    return flags_parse(arena, reading.flags, reading.options, settings, &others);
}
