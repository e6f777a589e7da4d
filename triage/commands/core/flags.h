/* Options, declared as tables that say where in a struct of settings each value goes. A zeroed struct holds the
 * defaults. An option takes one dash or two, is never abbreviated, and may stand anywhere before "--".
 *
 *     static const struct flag flags[] = {
 *         {"format", FLAG_CHOICE, offsetof(struct settings, format), "text|json", "how to print"},
 *         FLAGS_INCLUDE(input_flags, offsetof(struct settings, input)),
 *         {0},
 *     };
 */
#pragma once

#include <stdio.h>

#include "base/arena.h"
#include "base/error.h"
#include "base/string_list.h"

enum flag_type {
    FLAG_SWITCH, /* bool */
    FLAG_TEXT,   /* const char *; an empty value gives NULL */
    FLAG_LIST,   /* struct words, one for each use */
    FLAG_COUNT,  /* struct flag_count */
    FLAG_CHOICE, /* an enum or int: the position among `value`'s words, which "|" separates */
    FLAG_PRESET, /* stands for another option with a value: `value` is "NAME=VALUE" */
    FLAG_LIMIT,  /* NAME=VALUE for base/limit.h; it has no place among the settings */
    FLAG_TABLE,  /* see FLAGS_INCLUDE */
    FLAG_RARE,   /* see FLAGS_RARE */
};

struct flag_count {
    size_t value;
    bool given;
};

struct flag {
    const char *name; /* a short form may come first: "o,output" */
    enum flag_type type;
    size_t offset;
    const void *value; /* what help calls the value, as in "FILE" */
    const char *help;  /* NULL: pprof's spelling of another option */
};

/* Takes in another table, whose own settings are at `offset`. */
#define FLAGS_INCLUDE(table, offset) \
    { "", FLAG_TABLE, (offset), (table), NULL }

/* Only --help-all shows the rest of this table. */
#define FLAGS_RARE \
    { "", FLAG_RARE, 0, NULL, NULL }

/* A table's options, with those of the tables in it, each under one name and with its offset from the start. */
struct flag_list {
    struct flag *items;
    size_t count;
};
struct flag_list flags_list(struct arena *arena, const struct flag *table);

/* NULL if there is none. */
const struct flag *flags_find(struct flag_list flags, struct bytes name);

bool flags_takes_value(const struct flag *flag);

/* The NAME in "-NAME" or "--NAME=VALUE". */
struct bytes flags_name_in(const char *word);

/* Sets one option. `value` may be NULL for a switch, and must outlive the settings. */
struct error *flags_set(struct arena *arena, struct flag_list flags, const char *name, const char *value,
                        void *settings) MUST_USE;

/* Sets every option among `words`, and returns the other words as `arguments`. */
struct error *flags_parse(struct arena *arena, struct flag_list flags, struct string_list words, void *settings,
                          struct string_list *arguments) MUST_USE;

/* A line for each option that has help; for the rare ones only with `all`. */
void flags_print(FILE *out, const struct flag *table, bool all);
