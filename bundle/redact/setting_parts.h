/* What the files that make up redact/setting.h share. */
#pragma once

#include "redact/scan.h"

struct setting {
    struct bytes name;
    struct name_meaning meaning;
    char before;        /* the byte before the name */
    char separator;     /* ' ' after a flag */
    size_t quote;       /* the length of the quote that closes the name */
    bool spaced;        /* after the separator */
    struct bytes value; /* and all that can be seen after it */
};

/* "API key: ...", where the word before counts too. `alone` is the name's own meaning. */
struct name_meaning setting_meaning_with_word_before(const struct scan *scan, const struct setting *setting,
                                                     struct name_meaning alone);

void setting_pass_closing_quote(struct scan *scan, const struct setting *setting);

/* Masks the value and moves past it, unless it is harmless. Returns whether it has. */
bool setting_take_value(struct scan *scan, const struct setting *setting);

/* For a name with only blanks after it, where `rest` starts: a configuration's line, a table's row, or a sentence. */
void setting_take_spaced_value(struct scan *scan, struct setting *setting, struct bytes rest);

/* For a name that starts with "-" and has no "=". Its value is the next argument. */
void setting_note_flag(struct scan *scan, struct setting *setting, struct bytes rest);
