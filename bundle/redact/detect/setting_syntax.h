/* Parses the text between a setting's name and its value. */
#pragma once

#include "redact/scan/scan.h"

struct scanned_setting {
    struct bytes name;
    struct name_meaning meaning;
    char before;         /* the byte before the name */
    char separator;      /* '=', ':', ',', '>' or '{'; ' ' after a flag */
    size_t quote_length; /* of the quote that closes the name; 0 if there is none */
    bool space_after;    /* a blank follows the separator */
    struct bytes value;  /* from the start of the value to the end of the look-ahead */
};

/* Parses `rest`, which follows the name. The caller has set `name` and `before`. Returns false if there is no
 * separator; `quote_length` is set in any case. */
bool setting_syntax_parse(const struct secret_scan *scan, struct scanned_setting *setting, struct bytes rest);

/* Moves the scan past the quote that closes the name, if there is one. */
void setting_syntax_skip_quote(struct secret_scan *scan, const struct scanned_setting *setting);

/* For "API key" and "public key", returns the meaning of both words. Otherwise returns `alone`, the name's own. */
struct name_meaning setting_syntax_two_word_meaning(const struct secret_scan *scan,
                                                    const struct scanned_setting *setting, struct name_meaning alone);
