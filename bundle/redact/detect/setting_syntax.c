#include "redact/detect/setting_syntax.h"

#include "base/ascii.h"

/* Recognizes define('DB_PASSWORD', 'x') and a pair in Python. `rest` starts with the comma. */
static bool is_argument_pair(const struct secret_scan *scan, const struct scanned_setting *setting, struct bytes rest) {
    if (setting->quote_length != 1)
        return false;
    char opening = setting->before;
    if (value_is_quote(opening))
        opening = scan_byte_before(scan, setting->name.data - 1);
    if (opening != '(' && (opening != '[' || setting->name.data[0] == '-'))
        return false;
    return value_is_quote(ascii_at(ascii_skip(bytes_skip(rest, 1), ascii_is_blank), 0));
}

/* Recognizes <password>, but not C++'s vector<Token>. */
static bool is_xml_element(const struct secret_scan *scan, const struct scanned_setting *setting) {
    return setting->before == '<' && !ascii_is_alnum(scan_byte_before(scan, setting->name.data - 1));
}

/* Removes a separator from `rest` and returns it, or returns NUL. A "{" stays, since it starts the value. */
static char consume_separator(const struct secret_scan *scan, const struct scanned_setting *setting, struct bytes *rest,
                              bool space_before) {
    char c = ascii_at(*rest, 0);
    char next = ascii_at(*rest, 1);
    bool is_separator = false;
    switch (c) {
    case '=':
        if (bytes_consume(rest, "=>"))
            return '=';
        is_separator = next != '=';
        break;
    case ':':
        if (bytes_consume(rest, ":= "))
            return '=';
        is_separator = next != ':' && next != '=' && !bytes_starts_with(*rest, "://");
        break;
    case ',':
        is_separator = is_argument_pair(scan, setting, *rest);
        break;
    case '>':
        is_separator = is_xml_element(scan, setting);
        break;
    case '{':
        if (space_before)
            return c;
        break;
    default:
        break;
    }
    if (!is_separator)
        return '\0';
    *rest = bytes_skip(*rest, 1);
    return c;
}

bool setting_syntax_parse(const struct secret_scan *scan, struct scanned_setting *setting, struct bytes rest) {
    struct value_style style = {0};
    setting->quote_length = value_opening_quote(rest, &style);
    struct bytes after_name = bytes_skip(rest, setting->quote_length);
    if (setting->quote_length || setting->before == '[') /* user[password]=, environ["TOKEN"] = */
        bytes_consume(&after_name, "]");
    rest = ascii_skip(after_name, ascii_is_blank);
    bool space_before = rest.length < after_name.length;
    char separator = consume_separator(scan, setting, &rest, space_before);
    if (!separator)
        return false;
    setting->separator = separator;
    setting->value = ascii_skip(rest, ascii_is_blank);
    setting->space_after = setting->value.length < rest.length;

    if (separator == ':' && !setting->space_after && !setting->quote_length && ascii_is_one_of(setting->before, ":/"))
        return false; /* part of an ARN, an image's name or an address */
    if (separator == '=' && !space_before && setting->space_after)
        return value_is_quote(ascii_at(setting->value, 0)); /* in `token= next=1`, the value is empty */
    return true;
}

void setting_syntax_skip_quote(struct secret_scan *scan, const struct scanned_setting *setting) {
    if (setting->quote_length == 1 && scan->in.data[scan->pos] == '"')
        scan->in_quotes = !scan->in_quotes;
    scan->pos += setting->quote_length;
}

struct name_meaning setting_syntax_two_word_meaning(const struct secret_scan *scan,
                                                    const struct scanned_setting *setting, struct name_meaning alone) {
    enum { MAX_WORD_BEFORE = 12 };
    if (alone.role != NAME_AMBIGUOUS || setting->before != ' ' || !ascii_is_in_word_list(setting->name, "key "))
        return alone;
    struct bytes behind = scan_lookbehind(scan, setting->name.data);
    size_t length = 1; /* of the word before and its space */
    while (length < MAX_WORD_BEFORE && ascii_is_letter(ascii_at(behind, behind.length - length - 1)))
        length++;
    if (ascii_at(behind, behind.length - length - 1) == '=')
        return alone; /* that word is another field's value */
    struct bytes both_words = {setting->name.data - length, length + setting->name.length};
    struct name_meaning both = scan_name_meaning(scan, both_words);
    if (both.role == NAME_SECRET || both.role == NAME_PLAIN)
        return both;
    return alone;
}
