#include "commands/core/flags.h"

#include <getopt.h>

#include "base/limit.h"
#include "base/text.h"
#include "base/vec.h"

enum { HELP_COLUMN = 26 };

typedef VEC(struct flag) flag_vec;

static void gather(struct arena *arena, const struct flag *table, size_t offset, flag_vec *all) {
    for (const struct flag *flag = table; flag && flag->name; flag++) {
        if (flag->type == FLAG_TABLE)
            gather(arena, flag->value, offset + flag->offset, all);
        for (struct bytes names = bytes_of(flag->name); names.length;) {
            vec_push(all, *flag);
            vec_last(all)->name = arena_copy(arena, bytes_cut(&names, ','));
            vec_last(all)->offset += offset;
        }
    }
}

struct flag_list flags_list(struct arena *arena, const struct flag *table) {
    flag_vec all = {0};
    gather(arena, table, 0, &all);
    arena_defer(arena, free, all.items);
    return (struct flag_list){all.items, all.count};
}

const struct flag *flags_find(struct flag_list flags, struct bytes name) {
    vec_each(flag, &flags)
        if (bytes_is(name, flag->name))
            return flag;
    return NULL;
}

static const char *dashes(const char *name) {
    return name[0] && !name[1] ? "-" : "--";
}

static struct error *unknown(struct flag_list flags, const char *name) {
    struct text_suggestion guess = {.typed = name};
    vec_each(flag, &flags)
        if (flag->name[1])
            text_suggestion_consider(&guess, flag->name);
    if (guess.best)
        return error_new("there is no option %s%s; did you mean --%s?", dashes(name), name, guess.best);
    return error_new("there is no option %s%s here; --help lists them", dashes(name), name);
}

static struct error *set_switch(const char *value, bool *place) {
    *place = !value || strcmp(value, "true") == 0 || strcmp(value, "1") == 0;
    if (!*place && strcmp(value, "false") != 0 && strcmp(value, "0") != 0)
        return error_new("\"%s\" is neither true nor false", value);
    return NULL;
}

static struct error *set_count(const char *value, struct flag_count *place) {
    int64_t number = 0;
    if (!bytes_to_int(bytes_of(value), &number) || number < 0)
        return error_new("\"%s\" is not a whole number of 0 or more", value);
    *place = (struct flag_count){(size_t)number, true};
    return NULL;
}

static struct error *set_choice(const char *choices, const char *value, int *place) {
    struct bytes rest = bytes_of(choices);
    for (int position = 0; rest.length; position++) {
        if (bytes_is(bytes_cut(&rest, '|'), value)) {
            *place = position;
            return NULL;
        }
    }
    return error_new("\"%s\" is not one of %s", value, choices);
}

bool flags_takes_value(const struct flag *flag) {
    return flag->type != FLAG_SWITCH && flag->type != FLAG_PRESET;
}

static struct error *store(struct arena *arena, const struct flag *flag, const char *value, void *place) {
    if (flag->type == FLAG_SWITCH)
        return set_switch(value, place);
    if (!value)
        return error_new("its value is missing (%s)", (const char *)flag->value);
    if (flag->type == FLAG_COUNT)
        return set_count(value, place);
    if (flag->type == FLAG_LIMIT)
        return limit_set(value);
    if (flag->type == FLAG_CHOICE)
        return set_choice(flag->value, value, place);
    if (flag->type == FLAG_LIST)
        string_list_add(arena, place, value);
    else
        *(const char **)place = *value ? value : NULL;
    return NULL;
}

struct error *flags_set(struct arena *arena, struct flag_list flags, const char *name, const char *value,
                        void *settings) {
    const struct flag *flag = flags_find(flags, bytes_of(name));
    if (!flag)
        return unknown(flags, name);
    if (flag->type != FLAG_PRESET)
        return error_wrap(store(arena, flag, value, (char *)settings + flag->offset), "%s%s", dashes(name), name);
    if (value && strcmp(value, "true") != 0)
        return error_new("%s%s takes no value", dashes(name), name);
    struct bytes meaning = bytes_of(flag->value);
    const char *other = arena_copy(arena, bytes_cut(&meaning, '='));
    return flags_set(arena, flags, other, meaning.data, settings);
}

struct bytes flags_name_in(const char *word) {
    struct bytes rest = bytes_of(word + 1);
    bytes_consume(&rest, "-");
    return bytes_cut(&rest, '=');
}

struct error *flags_parse(struct arena *arena, struct flag_list flags, struct string_list words, void *settings,
                          struct string_list *arguments) {
    enum { NOT_AN_OPTION = 1 };
    struct option *options = arena_array(arena, struct option, flags.count + 1);
    for (size_t i = 0; i < flags.count; i++)
        options[i] =
            (struct option){.name = flags.items[i].name,
                            .has_arg = flags_takes_value(&flags.items[i]) ? required_argument : optional_argument};
    int argc = (int)words.count + 1;
    char **argv = arena_array(arena, char *, words.count + 2);
    argv[0] = "";
    for (size_t i = 0; i < words.count; i++)
        argv[i + 1] = (char *)words.items[i];

    *arguments = (struct string_list){0};
    optind = 0;
    for (int at = 1, found = 0; (found = getopt_long_only(argc, argv, "-:", options, NULL)) != -1; at = optind) {
        if (found == NOT_AN_OPTION) {
            string_list_add(arena, arguments, optarg);
            continue;
        }
        /* The option is looked up again as it was typed, because getopt would accept an abbreviation. */
        const char *name = arena_copy(arena, flags_name_in(argv[at]));
        struct error *err = flags_set(arena, flags, name, found ? NULL : optarg, settings);
        if (err)
            return err;
    }
    for (int i = optind; i < argc; i++)
        string_list_add(arena, arguments, argv[i]);
    return NULL;
}

static void print_flag(FILE *out, const struct flag *flag) {
    AUTO_BUFFER line = {0};
    for (struct bytes names = bytes_of(flag->name); names.length;) {
        struct bytes name = bytes_cut(&names, ',');
        buffer_printf(&line, "%s%s%.*s", line.length ? ", " : "  ", name.length > 1 ? "--" : "-", BYTES_ARG(name));
    }
    if (flags_takes_value(flag))
        buffer_printf(&line, " %s", (const char *)flag->value);
    fprintf(out, "%-*s  %s\n", HELP_COLUMN, buffer_text(&line), flag->help);
}

void flags_print(FILE *out, const struct flag *table, bool all) {
    for (const struct flag *flag = table; flag && flag->name && (all || flag->type != FLAG_RARE); flag++) {
        if (flag->type == FLAG_TABLE)
            flags_print(out, flag->value, all);
        else if (flag->help)
            print_flag(out, flag);
    }
}
