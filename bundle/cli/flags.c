#include "cli/flags.h"

#include <getopt.h>

#include "base/buffer.h"
#include "base/limit.h"
#include "base/text.h"
#include "base/vec.h"

typedef VEC(struct flag) flag_vec;

static void flatten(struct arena *arena, const struct flag *table, size_t offset, flag_vec *all) {
    for (const struct flag *flag = table; flag && flag->name; flag++) {
        if (flag->type == FLAG_TYPE_INCLUDE)
            flatten(arena, flag->included, offset + flag->offset, all);
        for (struct bytes names = bytes_of(flag->name); names.length;) {
            struct flag entry = *flag;
            entry.name = arena_copy(arena, bytes_cut(&names, ','));
            entry.offset += offset;
            vec_push(all, entry);
        }
    }
}

struct flag_list flags_list(struct arena *arena, const struct flag *table) {
    flag_vec all = {0};
    flatten(arena, table, 0, &all);
    arena_defer(arena, free, all.items);
    return (struct flag_list){all.items, all.count};
}

const struct flag *flags_find(struct flag_list flags, struct bytes name) {
    vec_each(flag, &flags)
        if (bytes_is(name, flag->name))
            return flag;
    return NULL;
}

static bool is_letter(const char *name) {
    return strlen(name) == 1;
}

static const char *dashes(const char *name) {
    return is_letter(name) ? "-" : "--";
}

const char *flags_suggest(struct flag_list flags, const char *name) {
    struct text_suggestion suggestion = {.typed = name};
    vec_each(flag, &flags)
        if (!is_letter(flag->name))
            text_suggestion_consider(&suggestion, flag->name);
    return suggestion.best;
}

bool flags_takes_value(const struct flag *flag) {
    return flag->value_name != NULL;
}

struct bytes flags_name_in(const char *word) {
    struct bytes rest = bytes_of(word + 1);
    bytes_consume(&rest, "-");
    return bytes_cut(&rest, '=');
}

static struct error *set_switch(const char *value, bool *field) {
    if (!value || strcmp(value, "true") == 0 || strcmp(value, "1") == 0)
        *field = true;
    else if (strcmp(value, "false") == 0 || strcmp(value, "0") == 0)
        *field = false;
    else
        return error_new("\"%s\" is neither true nor false", value);
    return NULL;
}

static struct error *set_count(const char *value, struct flag_count *field) {
    int64_t number = 0;
    if (!bytes_to_int(bytes_of(value), &number) || number < 0)
        return error_new("\"%s\" is not a whole number of 0 or more", value);
    *field = (struct flag_count){(size_t)number, true};
    return NULL;
}

static struct error *set_choice(const char *choices, const char *value, int *field) {
    struct bytes rest = bytes_of(choices);
    for (int index = 0; rest.length; index++) {
        if (bytes_is(bytes_cut(&rest, '|'), value)) {
            *field = index;
            return NULL;
        }
    }
    return error_new("\"%s\" is not one of %s", value, choices);
}

static struct error *set_field(struct arena *arena, const struct flag *flag, const char *value, void *field) {
    if (flag->type == FLAG_TYPE_SWITCH)
        return set_switch(value, field);
    if (flag->type == FLAG_TYPE_CUSTOM && (value || !flags_takes_value(flag)))
        return flag->read(arena, (char *)value, field);
    if (!value)
        return error_new("its value is missing (%s)", flag->value_name);
    switch (flag->type) {
    case FLAG_TYPE_COUNT:
        return set_count(value, field);
    case FLAG_TYPE_LIMIT:
        return limit_set(value);
    case FLAG_TYPE_CHOICE:
        return set_choice(flag->value_name, value, field);
    case FLAG_TYPE_LIST:
        string_list_add(arena, field, value);
        return NULL;
    default:
        *(const char **)field = *value ? value : NULL;
        return NULL;
    }
}

static struct error *unknown_option(struct flag_list flags, const char *name) {
    const char *suggestion = flags_suggest(flags, name);
    if (suggestion)
        return error_new("there is no option %s%s; did you mean --%s?", dashes(name), name, suggestion);
    return error_new("there is no option %s%s here; --help lists them", dashes(name), name);
}

struct error *flags_set(struct arena *arena, struct flag_list flags, const char *name, const char *value,
                        void *settings) {
    const struct flag *flag = flags_find(flags, bytes_of(name));
    if (!flag)
        return unknown_option(flags, name);
    if (flag->type != FLAG_TYPE_PRESET) {
        struct error *err = set_field(arena, flag, value, (char *)settings + flag->offset);
        return error_wrap(err, "%s%s", dashes(name), name);
    }
    if (value && strcmp(value, "true") != 0)
        return error_new("%s%s takes no value", dashes(name), name);
    struct bytes assignment = bytes_of(flag->preset);
    const char *other_name = arena_copy(arena, bytes_cut(&assignment, '='));
    return flags_set(arena, flags, other_name, assignment.data, settings);
}

/* What getopt returns for a word that is no option, and for the long option flags.items[0]. */
enum { CODE_ARGUMENT = 1, CODE_FIRST_FLAG = 256 };

struct flag_scanner {
    struct flag_list flags;
    enum flag_syntax syntax;
    struct string_list words;
    char **argv;
    const char *short_options;
    struct option *long_options;
};

struct flag_scanner *flags_scan(struct arena *arena, struct flag_list flags, struct string_list words,
                                enum flag_syntax syntax) {
    struct flag_scanner *scanner = arena_one(arena, struct flag_scanner);
    *scanner = (struct flag_scanner){.flags = flags, .syntax = syntax, .words = words};
    scanner->argv = arena_array(arena, char *, words.count + 2);
    scanner->argv[0] = "";
    for (size_t i = 0; i < words.count; i++)
        scanner->argv[i + 1] = (char *)words.items[i];

    /* "-" returns arguments in their order, and ":" turns getopt's own messages off. */
    AUTO_BUFFER short_options = {0};
    buffer_add_text(&short_options, "-:");
    scanner->long_options = arena_array(arena, struct option, flags.count + 1);
    size_t long_count = 0;
    for (size_t i = 0; i < flags.count; i++) {
        const struct flag *flag = &flags.items[i];
        if (syntax == FLAG_SYNTAX_GNU && is_letter(flag->name)) {
            buffer_printf(&short_options, "%s%s", flag->name, flags_takes_value(flag) ? ":" : "");
            continue;
        }
        int has_arg = flags_takes_value(flag) ? required_argument : optional_argument;
        scanner->long_options[long_count++] = (struct option){flag->name, has_arg, NULL, CODE_FIRST_FLAG + (int)i};
    }
    scanner->short_options = arena_copy(arena, buffer_bytes(&short_options));
    optind = 0;
    return scanner;
}

/* Returns NULL if the code stands for no option. */
static const struct flag *flag_of_code(const struct flag_scanner *scanner, int code, const char *word) {
    /* getopt always accepts a prefix, so the name is looked up again as it was typed. */
    if (scanner->syntax == FLAG_SYNTAX_EXACT)
        return code >= CODE_FIRST_FLAG ? flags_find(scanner->flags, flags_name_in(word)) : NULL;
    if (code >= CODE_FIRST_FLAG)
        return &scanner->flags.items[code - CODE_FIRST_FLAG];
    char letter = (char)code;
    const struct flag *short_form = flags_find(scanner->flags, (struct bytes){&letter, 1});
    return short_form ? short_form + 1 : NULL; /* the long name follows it in the list */
}

bool flags_scan_next(struct flag_scanner *scanner, struct flag_token *token) {
    int argc = (int)scanner->words.count + 1;
    char *word = scanner->argv[MAX(optind, 1)];
    int code = getopt_long_only(argc, scanner->argv, scanner->short_options, scanner->long_options, NULL);
    if (code == -1)
        return false;
    *token = (struct flag_token){.word = word};
    if (code == CODE_ARGUMENT) {
        token->type = FLAG_TOKEN_ARGUMENT;
    } else if (code == ':') {
        token->type = FLAG_TOKEN_MISSING_VALUE;
    } else {
        token->flag = flag_of_code(scanner, code, word);
        token->type = token->flag ? FLAG_TOKEN_OPTION : FLAG_TOKEN_UNKNOWN;
        token->value = optarg;
    }
    return true;
}

struct string_list flags_scan_rest(const struct flag_scanner *scanner) {
    if (scanner->words.count == 0)
        return scanner->words;
    size_t scanned = (size_t)optind - 1;
    return (struct string_list){scanner->words.items + scanned, scanner->words.count - scanned};
}

struct error *flags_parse(struct arena *arena, struct flag_list flags, struct string_list words, void *settings,
                          struct string_list *arguments) {
    *arguments = (struct string_list){0};
    struct flag_scanner *scanner = flags_scan(arena, flags, words, FLAG_SYNTAX_EXACT);
    for (struct flag_token token; flags_scan_next(scanner, &token);) {
        if (token.type == FLAG_TOKEN_ARGUMENT) {
            string_list_add(arena, arguments, token.word);
            continue;
        }
        /* flags_set also reports an unknown name and a missing value. */
        const char *name = arena_copy(arena, flags_name_in(token.word));
        struct error *err = flags_set(arena, flags, name, token.value, settings);
        if (err)
            return err;
    }
    struct string_list rest = flags_scan_rest(scanner);
    vec_each(word, &rest)
        string_list_add(arena, arguments, *word);
    return NULL;
}

static void print_flag(FILE *out, const struct flag *flag, int usage_width) {
    AUTO_BUFFER usage = {0};
    for (struct bytes names = bytes_of(flag->name); names.length;) {
        AUTO_FREE char *name = bytes_dup(bytes_cut(&names, ','));
        buffer_printf(&usage, "%s%s%s", usage.length ? ", " : "", dashes(name), name);
    }
    if (flags_takes_value(flag))
        buffer_printf(&usage, " %s", flag->value_name);
    fprintf(out, "  %-*s  %s\n", usage_width, buffer_text(&usage), flag->help);
}

void flags_print(FILE *out, const struct flag *table, int usage_width, bool all) {
    for (const struct flag *flag = table; flag && flag->name; flag++) {
        if (flag->type == FLAG_TYPE_RARE && !all)
            return;
        if (flag->type == FLAG_TYPE_INCLUDE)
            flags_print(out, flag->included, usage_width, all);
        else if (flag->type == FLAG_TYPE_HEADING)
            fprintf(out, "\n%s:\n", flag->help);
        else if (flag->help)
            print_flag(out, flag, usage_width);
    }
}
