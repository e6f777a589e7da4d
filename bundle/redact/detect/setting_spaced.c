/* Values that only white space parts from their names. */
#include "base/ascii.h"
#include "redact/classify/randomness.h"
#include "redact/detect/keyword_pattern.h"
#include "redact/detect/setting.h"
#include "redact/detect/setting_syntax.h"

/* For a name and one value that end the line. "password expired" is a sentence, but "bindpw swordfish" is not, nor is
 * "ENV DB_PASSWORD swordfish". */
static bool is_directive(const struct secret_scan *scan, struct bytes name, enum secret_kind kind, bool is_column) {
    if (name_is_variable(name) && bytes_contains(name, "_"))
        return scan->variables_follow;
    if (!scan->at_first_token || kind != SECRET_PASSWORD || bytes_contains(name, "."))
        return false;
    return is_column || scan->indent || (ascii_is_lower(name.data[0]) && !bytes_is(name, "password"));
}

void setting_spaced_mask(struct secret_scan *scan, struct scanned_setting *setting, struct bytes rest) {
    enum { MIN_NAME = 5, MAX_VALUE = 256 };
    struct bytes name = setting->name;
    if ((name.length < MIN_NAME && !bytes_is(name, "key")) || !ascii_is_one_of(setting->before, " \t\n\"("))
        return;
    struct name_meaning meaning =
        setting_meaning_with_word_before(scan, setting, name_meaning_cached(&scan->redactor->names, name));
    if (meaning.role != NAME_SECRET)
        return;
    struct bytes text = ascii_skip(rest, ascii_is_blank);
    bool is_column = rest.length - text.length >= 2 || rest.data[0] == '\t' || bytes_consume(&text, "| ");
    static const char *const fillers[] = {"is ", "is: ", "was ", "to ", "-> ", "[", "("};
    for (size_t i = 0; i < COUNT_OF(fillers) && !is_column; i++)
        bytes_consume(&text, fillers[i]);
    struct value_style style = {.end = VALUE_WORD, .in_quotes = scan->in_quotes};
    text = ascii_skip(text, ascii_is_blank);
    size_t quote = value_opening_quote(text, &style);
    text = bytes_skip(text, quote);
    struct bytes value = value_extent(bytes_prefix(text, MAX_VALUE), style);
    if (!ascii_count(value, ascii_is_letter) || value_is_harmless(value, meaning.kind))
        return;

    bool is_secret = randomness_is_key(value) || randomness_is_uuid(value);
    if (meaning.kind == SECRET_PASSWORD || is_column)
        is_secret = is_secret || value_is_credential(value, meaning.kind);
    if (meaning.kind == SECRET_PASSWORD && quote && !bytes_contains(value, " "))
        is_secret = true;
    if (ascii_is_control(ascii_at(text, value.length + quote)))
        is_secret = is_secret || is_directive(scan, name, meaning.kind, is_column);
    if (is_secret)
        scan_mask_value(scan, text, value_extent(text, style), style, meaning.kind);
}

void setting_flag_start(struct secret_scan *scan, struct scanned_setting *setting, struct bytes rest) {
    struct name_meaning meaning = name_meaning_cached(&scan->redactor->names, setting->name);
    const struct short_flag *known = scan->short_flag;
    bool is_attached =
        setting->name.length > 2 || (!value_is_quote(setting->before) && value_is_quote(ascii_at(rest, 0)));
    if (known && bytes_starts_with(setting->name, known->flag) && known->attached == is_attached) {
        meaning = (struct name_meaning){NAME_SECRET, SECRET_PASSWORD};
        scan->short_flag = NULL;
        if (known->attached) {
            scan_move_to(scan, setting->name.data + 2);
            scan->pending_flag = meaning;
            return;
        }
    }
    bool stands_alone = setting->quote_length ? value_is_quote(setting->before) : (uint8_t)ascii_at(rest, 0) <= ' ';
    if (!stands_alone || (meaning.role != NAME_SECRET && meaning.role != NAME_WEAK && meaning.role != NAME_AMBIGUOUS))
        return;
    setting_skip_closing_quote(scan, setting);
    scan->pending_flag = meaning;
    scan->flag_spans_lines = setting->quote_length || scan->at_first_token || ascii_at(rest, 0) == '\0';
}

bool setting_flag_step(struct secret_scan *scan, struct bytes ahead) {
    bool continues = ahead.data[0] == '\\' && ascii_is_control(ascii_at(ahead, 1));
    if (ahead.data[0] == ',' || continues) {
        scan->flag_spans_lines |= continues;
        scan->pos++;
        return true;
    }
    struct scanned_setting setting = {
        .name = bytes_of("-"), .meaning = scan->pending_flag, .separator = ' ', .value = ahead};
    setting.before = scan_byte_before(scan, ahead.data);
    scan->pending_flag.role = NAME_PLAIN;
    return ahead.data[0] != ']' && setting_value_mask(scan, &setting);
}
