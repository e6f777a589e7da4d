/* The option parser of both programs.
 *
 * A command declares its options in a table. Each row says how a value is parsed, and at which offset in the
 * command's settings struct it is stored. The same table gives the help text and the "did you mean" suggestions.
 *
 *     static const struct flag flags[] = {
 *         FLAG_CHOICE("format", offsetof(struct settings, format), "text|json", "how to print"),
 *         FLAGS_INCLUDE(input_flags, offsetof(struct settings, input)),
 *         {0},
 *     };
 *
 * As in Go programs, an option may be written with one dash or two, anywhere before "--". Most commands only call
 * flags_parse. One that handles its arguments as they come, or words its own errors, uses a flag_scanner. */
#pragma once

#include <stdio.h>

#include "base/arena.h"
#include "base/error.h"
#include "base/string_list.h"

enum flag_type {
    FLAG_TYPE_SWITCH,
    FLAG_TYPE_TEXT,
    FLAG_TYPE_LIST,
    FLAG_TYPE_COUNT,
    FLAG_TYPE_CHOICE,
    FLAG_TYPE_LIMIT,
    FLAG_TYPE_CUSTOM,
    FLAG_TYPE_PRESET,
    FLAG_TYPE_INCLUDE,
    FLAG_TYPE_HEADING,
    FLAG_TYPE_RARE,
};

/* Parses `text` into `field`. `text` is NULL for a switch without a value. It points into the argument itself, so a
 * reader can overwrite a secret there. */
typedef struct error *flag_reader(struct arena *arena, char *text, void *field);

/* Write rows with the macros below. */
struct flag {
    const char *name; /* a one-letter form may come first, as in "o,output" */
    enum flag_type type;
    size_t offset;
    const char *value_name; /* what the help calls the value, as in "FILE"; NULL if the option takes none */
    const char *help;       /* NULL for an alias that the help does not list */
    flag_reader *read;
    const char *preset;
    const struct flag *included;
};

struct flag_count {
    size_t value;
    bool given;
};

#define FLAG_ROW(name_, type_, offset_, value_name_, help_) \
    .name = (name_), .type = (type_), .offset = (offset_), .value_name = (value_name_), .help = (help_)

/* Sets a bool. It also accepts "=true" and "=false". */
#define FLAG_SWITCH(name, offset, help) \
    { FLAG_ROW(name, FLAG_TYPE_SWITCH, offset, NULL, help) }

/* Sets a const char *. An empty value gives NULL. */
#define FLAG_TEXT(name, offset, value_name, help) \
    { FLAG_ROW(name, FLAG_TYPE_TEXT, offset, value_name, help) }

/* Appends to a struct string_list each time it is used. */
#define FLAG_LIST(name, offset, value_name, help) \
    { FLAG_ROW(name, FLAG_TYPE_LIST, offset, value_name, help) }

/* Sets a struct flag_count. */
#define FLAG_COUNT(name, offset, value_name, help) \
    { FLAG_ROW(name, FLAG_TYPE_COUNT, offset, value_name, help) }

/* Sets an enum or int to the index of the value in `choices`, as in "text|json". */
#define FLAG_CHOICE(name, offset, choices, help) \
    { FLAG_ROW(name, FLAG_TYPE_CHOICE, offset, choices, help) }

/* Sets one of the process-wide limits in base/limit.h. */
#define FLAG_LIMIT(name, help) \
    { FLAG_ROW(name, FLAG_TYPE_LIMIT, 0, "NAME=VALUE", help) }

/* Calls a flag_reader. With a NULL `value_name`, the option is a switch. */
#define FLAG_CUSTOM(name, reader, offset, value_name, help) \
    { FLAG_ROW(name, FLAG_TYPE_CUSTOM, offset, value_name, help), .read = (reader) }

/* Is short for another option with a value. `assignment` is "NAME=VALUE". */
#define FLAG_PRESET(name, assignment, help) \
    { FLAG_ROW(name, FLAG_TYPE_PRESET, 0, NULL, help), .preset = (assignment) }

/* Includes another table, whose settings struct is at `offset`. */
#define FLAGS_INCLUDE(table, offset) \
    { FLAG_ROW("", FLAG_TYPE_INCLUDE, offset, NULL, NULL), .included = (table) }

/* Starts a section of the help. */
#define FLAGS_HEADING(text) \
    { FLAG_ROW("", FLAG_TYPE_HEADING, 0, NULL, text) }

/* The rest of this table is listed only by --help-all. */
#define FLAGS_RARE \
    { FLAG_ROW("", FLAG_TYPE_RARE, 0, NULL, NULL) }

/* A flattened table. It has one entry for each name, and its offsets are from the start of the outermost struct. */
struct flag_list {
    struct flag *items;
    size_t count;
};

struct flag_list flags_list(struct arena *arena, const struct flag *table);

/* Returns NULL if no option has that name. */
const struct flag *flags_find(struct flag_list flags, struct bytes name);

/* Returns the long name that is closest to a mistyped one, or NULL. */
const char *flags_suggest(struct flag_list flags, const char *name);

bool flags_takes_value(const struct flag *flag);

/* Returns the NAME in "-NAME" or "--NAME=VALUE". */
struct bytes flags_name_in(const char *word);

/* Sets one option by name. `value` may be NULL for a switch, and must outlive the settings. */
struct error *flags_set(struct arena *arena, struct flag_list flags, const char *name, const char *value,
                        void *settings) MUST_USE;

/* Sets every option in `words`, in FLAG_SYNTAX_EXACT, and returns the other words as `arguments`. */
struct error *flags_parse(struct arena *arena, struct flag_list flags, struct string_list words, void *settings,
                          struct string_list *arguments) MUST_USE;

/* Prints a line for each option that has help, with its usage padded to `usage_width`. `all` adds the rare ones. */
void flags_print(FILE *out, const struct flag *table, int usage_width, bool all);

enum flag_syntax {
    FLAG_SYNTAX_EXACT, /* names are written in full, as pprof requires */
    FLAG_SYNTAX_GNU,   /* a unique prefix is enough, and one-letter options combine, as in -fq or -d30s */
};

/* Steps through a command line. It uses getopt's global state, so only one can be in use at a time. */
struct flag_scanner;

enum flag_token_type { FLAG_TOKEN_OPTION, FLAG_TOKEN_ARGUMENT, FLAG_TOKEN_UNKNOWN, FLAG_TOKEN_MISSING_VALUE };

struct flag_token {
    enum flag_token_type type;
    char *word;              /* as it was typed */
    const struct flag *flag; /* of a FLAG_TOKEN_OPTION; in GNU syntax, the entry with its long name */
    char *value;             /* of a FLAG_TOKEN_OPTION, or NULL */
};

/* The scanner lives in `arena`. `words` does not include the program's name. */
struct flag_scanner *flags_scan(struct arena *arena, struct flag_list flags, struct string_list words,
                                enum flag_syntax syntax);

/* Returns false at the end of the words, or at "--". */
bool flags_scan_next(struct flag_scanner *scanner, struct flag_token *token);

/* Returns the words after "--", once flags_scan_next has returned false. They are the tail of `words` itself. */
struct string_list flags_scan_rest(const struct flag_scanner *scanner);
