/* What the files that make up redact/detect/setting.h share. */
#pragma once

#include "redact/scan/scan.h"

struct scanned_setting {
    struct bytes name;
    struct name_meaning meaning;
    char before;         /* the byte before the name */
    char separator;      /* ' ' after a flag */
    size_t quote_length; /* the length of the quote that closes the name */
    bool space_after;    /* after the separator */
    struct bytes value;  /* and all that can be seen after it */
};

/* "API key: ...", where the word before counts too. `alone` is the name's own meaning. */
struct name_meaning setting_meaning_with_word_before(const struct secret_scan *scan,
                                                     const struct scanned_setting *setting, struct name_meaning alone);

void setting_skip_closing_quote(struct secret_scan *scan, const struct scanned_setting *setting);

/* Masks the value and moves past it, unless it is harmless. Returns whether it has. */
bool setting_value_mask(struct secret_scan *scan, const struct scanned_setting *setting);

/* For a name with only blanks after it, where `rest` starts: a configuration's line, a table's row, or a sentence. */
void setting_spaced_mask(struct secret_scan *scan, struct scanned_setting *setting, struct bytes rest);

/* For a name that starts with "-" and has no "=". Its value is the next argument. */
void setting_flag_start(struct secret_scan *scan, struct scanned_setting *setting, struct bytes rest);
