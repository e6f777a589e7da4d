#include "commands/shell/shell_line.h"

#include <ctype.h>

#include "commands/view/view_table.h"

/* Moves one word from the start of `line` to `word`. A quote opens only at the start of the word or after "=". */
static struct error *take_word(struct bytes *line, struct buffer *word) {
    char quote = 0;
    for (; line->length && (quote || !isspace((uint8_t)line->data[0])); *line = bytes_skip(*line, 1)) {
        char byte = line->data[0];
        bool may_open = !quote && (word->length == 0 || word->data[word->length - 1] == '=');
        if (quote && byte == quote)
            quote = 0;
        else if (may_open && (byte == '\'' || byte == '"'))
            quote = byte;
        else
            buffer_add_byte(word, byte);
    }
    return quote ? error_new("a %c is not closed", quote) : NULL;
}

struct error *shell_line_split(struct arena *arena, struct bytes line, struct string_list *words) {
    *words = (struct string_list){0};
    for (line = bytes_trim(line); line.length; line = bytes_trim(line)) {
        AUTO_BUFFER word = {0};
        struct error *err = take_word(&line, &word);
        if (err)
            return err;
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
    struct bytes name = without_number(word);
    const struct command *command = view_table_find(name);
    return command ? command : view_table_find_pprof_report(name);
}

static void add_alternative(struct arena *arena, const char **pattern, const char *word) {
    *pattern = *pattern ? arena_printf(arena, "%s|%s", *pattern, word) : word;
}

struct shell_line_parser {
    struct arena *arena;
    const struct view *view;
    struct flag_list flags;
    struct string_list options; /* the equivalent command line */
    const char *pattern, *focus, *ignore;
};

static void add_option(struct shell_line_parser *parser, const char *name, const char *value) {
    if (!value)
        return;
    string_list_add(parser->arena, &parser->options, name);
    string_list_add(parser->arena, &parser->options, value);
}

/* Returns true if it also consumed `next`, which may be NULL. */
static bool read_word(struct shell_line_parser *parser, const char *word, const char *next) {
    const struct flag *flag = word[0] == '-' ? flags_find(parser->flags, flags_name_in(word)) : NULL;
    bool needs_pattern = parser->view->pattern == PATTERN_REQUIRED && !parser->pattern;
    bool is_limit = *word && without_number(word).length == 0 && parser->view->pattern != PATTERN_OPTIONAL;
    if (word[0] == '>') {
        string_list_add(parser->arena, &parser->options, "-o");
        bool is_attached = word[1] != '\0';
        const char *path = is_attached ? word + 1 : next;
        if (path)
            string_list_add(parser->arena, &parser->options, path);
        return !is_attached;
    }
    if (flag && flags_takes_value(flag) && !strchr(word, '=') && next) {
        add_option(parser, word, next);
        return true;
    }
    if (flag || bytes_starts_with(bytes_of(word), "--"))
        string_list_add(parser->arena, &parser->options, word);
    else if (word[0] == '-' && word[1])
        add_alternative(parser->arena, &parser->ignore, word + 1);
    else if (needs_pattern || parser->view->pattern == PATTERN_OPTIONAL)
        add_alternative(parser->arena, &parser->pattern, word);
    else if (is_limit)
        add_option(parser, "-n", word);
    else
        add_alternative(parser->arena, &parser->focus, word);
    return false;
}

struct error *shell_line_apply(struct arena *arena, const struct command *command, struct string_list words,
                               struct view_settings *settings) {
    struct shell_line_parser parser = {
        .arena = arena, .view = command->view, .flags = flags_list(arena, command->flags)};
    const char *number = words.items[0] + without_number(words.items[0]).length;
    if (*number)
        add_option(&parser, "-n", number);
    for (size_t i = 1; i < words.count; i++) {
        const char *next = i + 1 < words.count ? words.items[i + 1] : NULL;
        if (read_word(&parser, words.items[i], next))
            i++;
    }
    add_option(&parser, "--focus", parser.focus);
    add_option(&parser, "--ignore", parser.ignore);
    if (command->view->pattern == PATTERN_REQUIRED && !parser.pattern)
        return error_new("name a function, as in `%s ServeHTTP`", command->name);
    settings->pattern = parser.pattern;
    struct string_list others = {0};
    return flags_parse(arena, parser.flags, parser.options, settings, &others);
}
