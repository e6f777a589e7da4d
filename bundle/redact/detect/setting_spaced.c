#include "redact/detect/setting_spaced.h"

#include "base/ascii.h"
#include "redact/classify/randomness.h"

enum { MIN_NAME_LENGTH = 5, MAX_EXAMINED = 256 };

/* Whether a name and one value that end the line are a configuration directive. "bindpw swordfish" and
 * "ENV DB_PASSWORD swordfish" are, but "password expired" is a sentence. */
static bool is_directive(const struct secret_scan *scan, struct bytes name, enum secret_kind kind, bool is_column) {
    if (name_is_variable(name) && bytes_contains(name, "_"))
        return scan->variables_follow;
    if (!scan->at_first_token || kind != SECRET_PASSWORD || bytes_contains(name, "."))
        return false;
    return is_column || scan->indent || (ascii_is_lower(name.data[0]) && !bytes_is(name, "password"));
}

/* Skips what separates the name from the value, and sets `*is_column` if that is a gap between a table's columns. */
static struct bytes skip_to_value(struct bytes rest, bool *is_column) {
    static const char *const fillers[] = {"is ", "is: ", "was ", "to ", "-> ", "[", "("};
    struct bytes text = ascii_skip(rest, ascii_is_blank);
    *is_column = rest.length - text.length >= 2 || rest.data[0] == '\t';
    if (!*is_column)
        *is_column = bytes_consume(&text, "| ");
    if (!*is_column) {
        for (size_t i = 0; i < COUNT_OF(fillers); i++)
            bytes_consume(&text, fillers[i]);
    }
    return ascii_skip(text, ascii_is_blank);
}

void setting_spaced_mask(struct secret_scan *scan, const struct scanned_setting *setting, struct bytes rest) {
    struct bytes name = setting->name;
    if ((name.length < MIN_NAME_LENGTH && !bytes_is(name, "key")) || !ascii_is_one_of(setting->before, " \t\n\"("))
        return;
    struct name_meaning meaning = setting_syntax_two_word_meaning(scan, setting, scan_name_meaning(scan, name));
    if (meaning.role != NAME_SECRET)
        return;
    bool is_column;
    struct bytes text = skip_to_value(rest, &is_column);
    struct value_style style = {.end = VALUE_WORD, .in_quotes = scan->in_quotes};
    size_t quote_length = value_opening_quote(text, &style);
    text = bytes_skip(text, quote_length);
    struct bytes value = value_extent(bytes_prefix(text, MAX_EXAMINED), style);
    if (!ascii_count(value, ascii_is_letter) || value_is_harmless(value, meaning.kind))
        return;

    bool is_password = meaning.kind == SECRET_PASSWORD;
    bool is_random = randomness_is_key(value) || randomness_is_uuid(value);
    bool is_credential = (is_password || is_column) && value_is_credential(value, meaning.kind);
    bool is_quoted_password = is_password && quote_length && !bytes_contains(value, " ");
    bool ends_line = ascii_is_control(ascii_at(text, value.length + quote_length));
    if (is_random || is_credential || is_quoted_password ||
        (ends_line && is_directive(scan, name, meaning.kind, is_column)))
        scan_mask_value(scan, text, value_extent(text, style), style, meaning.kind);
}
