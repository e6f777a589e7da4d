#include "redact/classify/value.h"

#include "base/ascii.h"
#include "base/units.h"
#include "redact/classify/randomness.h"

static bool is_backslash(char c) {
    return c == '\\';
}

size_t value_opening_quote(struct bytes text, struct value_style *style) {
    size_t escapes = ascii_span(bytes_prefix(text, 15), is_backslash).length;
    char quote = ascii_at(text, escapes);
    if ((quote != '"' && quote != '\'') || (escapes & (escapes + 1)))
        return 0;
    style->end = VALUE_QUOTED;
    style->quote = quote;
    style->escapes = escapes;
    return escapes + 1;
}

/* Each level of quoting doubles the backslashes, so their number says which level a quote closes.
 * `escapes` is one less than a power of two. */
static size_t quoted_length(struct bytes text, struct value_style style) {
    size_t backslashes = 0;
    for (size_t i = 0; i < text.length; i++) {
        char c = text.data[i];
        if (c == '\n' || c == '\r' || c == '\0')
            return i;
        size_t level = c == style.quote ? backslashes & (2 * style.escapes + 1) : SIZE_MAX;
        if (level <= style.escapes && c == '\'' && ascii_at(text, i + 1) == c)
            i++; /* YAML and SQL double a quote to keep it */
        else if (level <= style.escapes)
            return i - level;
        else if (c == '"' && style.quote == '\'' && style.in_quotes && backslashes % 2 == 0)
            return i;
        backslashes = c == '\\' ? backslashes + 1 : 0;
    }
    return text.length;
}

static bool starts_next_field(struct bytes text) {
    struct bytes name = ascii_span(bytes_prefix(text, 64), ascii_is_word);
    return name.length >= 2 && ascii_is_letter(name.data[0]) && ascii_at(text, name.length) == '=' &&
           ascii_at(text, name.length + 1) != '=' && !ascii_is_control(ascii_at(text, name.length + 1));
}

/* Whether the string around a bare value ends here, or its line does. */
static bool leaves_string(struct bytes here, struct value_style style) {
    struct value_style quote = {0};
    size_t length = value_opening_quote(here, &quote);
    if (length && quote.quote == '"' && (style.in_quotes || style.end != VALUE_LINE))
        return !ascii_is_alnum(ascii_at(here, length));
    return style.in_quotes && here.data[0] == '\\' && ascii_is_one_of(ascii_at(here, 1), "nrt");
}

static bool ends_bare(struct bytes here, struct value_style style) {
    char c = here.data[0];
    if (ascii_is_control(c) || leaves_string(here, style))
        return true;
    switch (style.end) {
    case VALUE_WORD:
        return ascii_is_blank(c) || (ascii_is_one_of(c, ",;&") && starts_next_field(bytes_skip(here, 1)));
    case VALUE_ITEM:
        return ascii_is_one_of(c, " \t,]}");
    case VALUE_QUERY:
        return ascii_is_one_of(c, " \t&") || bytes_starts_with(here, "\\u0026");
    case VALUE_LINE:
        return bytes_starts_with(here, " #");
    case VALUE_ARGUMENT:
        return bytes_starts_with(here, " -") || (c == ' ' && starts_next_field(bytes_skip(here, 1)));
    case VALUE_ELEMENT:
        return c == '<';
    case VALUE_CDATA:
        return bytes_starts_with(here, "]]>");
    default:
        return !ascii_is_word(c) && !ascii_is_base64(c) && c != '~';
    }
}

struct bytes value_extent(struct bytes text, struct value_style style) {
    if (style.end == VALUE_QUOTED)
        return bytes_prefix(text, quoted_length(text, style));
    size_t length = 0;
    while (length < text.length && (ascii_is_alnum(text.data[length]) || !ends_bare(bytes_skip(text, length), style)))
        length += style.in_quotes && bytes_starts_with(bytes_skip(text, length), "\\\\") ? 2 : 1;
    bool in_sentence = style.end == VALUE_WORD || style.end == VALUE_QUERY;
    while (length && ascii_is_one_of(text.data[length - 1], in_sentence ? ",;:)]}'" : " \t"))
        length--;
    return bytes_prefix(text, length);
}

static bool is_mask(char c) {
    return c == '*';
}

static bool is_plain_name_byte(char c) {
    return ascii_is_lower(c) || c == '-' || c == '_' || c == ' ';
}

/* ${NAME}, $NAME, $(command), {{ template }} and <your-key>. */
static bool is_reference(struct bytes value) {
    if (bytes_starts_with(value, "{{") || bytes_starts_with(value, "$("))
        return bytes_ends_with(value, value.data[0] == '{' ? "}}" : ")");
    if (bytes_consume(&value, "${")) {
        struct bytes name = bytes_cut(&value, '}');
        return !value.length && ascii_all(name, ascii_is_word);
    }
    if (bytes_consume(&value, "$"))
        return name_is_variable(value) && (bytes_contains(value, "_") || ascii_all(value, ascii_is_upper));
    return bytes_consume(&value, "<") && bytes_is(ascii_skip(value, is_plain_name_byte), ">");
}

bool value_is_placeholder(struct bytes value) {
    if (is_reference(value) || bytes_is(value, "(sensitive value)") || bytes_is(value, "(known after apply)"))
        return true;
    if (bytes_starts_with(value, "\\u003c") && bytes_ends_with(value, "\\u003e"))
        value = (struct bytes){value.data + 6, value.length - 12};
    else if (value.length >= 2 && ascii_is_one_of(value.data[0], "<[(") &&
             ascii_is_one_of(value.data[value.length - 1], ">])"))
        value = (struct bytes){value.data + 1, value.length - 2};
    else if (ascii_is_in_word_list(value, "secret "))
        return false;
    return ascii_all(value, is_mask) ||
           ascii_is_in_word_list(value, "true false yes no on off null nil none unset enabled "
                                        "disabled hidden redacted sensitive secret ~ - {} ");
}

static bool is_path_byte(char c) {
    return ascii_is_word(c) || c == '/';
}

/* One base64 key in 64 starts with a slash too, so that alone is not enough. */
static bool is_path(struct bytes value, enum secret_kind kind) {
    if (bytes_consume(&value, "./") || bytes_consume(&value, "../") || bytes_consume(&value, "~/"))
        return ascii_all(value, is_path_byte);
    if (!ascii_all(value, is_path_byte))
        return false;
    if (!bytes_consume(&value, "/")) /* a Kubernetes secret's namespace and name, or a path in Vault */
        return kind == SECRET_TOKEN && bytes_contains(value, "/") && !ascii_count(value, ascii_is_upper) &&
               !randomness_is_key(value);
    struct bytes top = bytes_cut(&value, '/');
    return ascii_is_in_word_list(top, "bin data dev etc home mnt opt proc root run srv tmp usr var ") ||
           (kind != SECRET_PASSWORD && ascii_all(top, ascii_is_lower) && !ascii_count(value, ascii_is_upper));
}

static bool is_amount(struct bytes value, enum secret_kind kind) {
    enum { MIN_KEY_DIGITS = 6, MIN_TOKEN_DIGITS = 14 };
    double number = 0;
    int64_t duration = 0;
    if (bytes_is(ascii_skip(value, ascii_is_digit), " bytes")) /* kubectl describe secret */
        return true;
    if (kind == SECRET_PASSWORD)
        return value.length <= 3 && ascii_all(value, ascii_is_digit);
    /* A token's name may stand for a count, and a key's for none. */
    if (ascii_all(value, ascii_is_digit) && value.length >= (kind == SECRET_KEY ? MIN_KEY_DIGITS : MIN_TOKEN_DIGITS))
        return false;
    return value.length <= 24 && !bytes_starts_with(value, "0x") &&
           (bytes_to_double(value, &number) || units_parse_duration(value, &duration));
}

bool value_is_harmless(struct bytes value, enum secret_kind kind) {
    return value_is_placeholder(value) || is_amount(value, kind) || is_path(value, kind);
}

bool value_is_prose(struct bytes value) {
    struct bytes word = ascii_span(value, ascii_is_letter);
    if (word.length > 16 || (word.length > 4 && !ascii_all(bytes_skip(word, 1), ascii_is_lower)))
        return false;
    struct bytes rest = bytes_skip(value, word.length);
    return rest.length == 0 || (word.length && ascii_is_in_word_list(rest, ". ! ? 't "));
}

static bool is_password_symbol(char c) {
    return ascii_is_one_of(c, "!@#$%^&*+~?");
}

static bool is_address_or_code_byte(char c) {
    return ascii_is_one_of(c, " /=(<[{\\");
}

static bool has_digit_beside_letter(struct bytes value) {
    for (size_t i = 1; i < value.length; i++) {
        char a = value.data[i - 1], b = value.data[i];
        if (ascii_is_alnum(a) && ascii_is_alnum(b) && ascii_is_digit(a) != ascii_is_digit(b))
            return true;
    }
    return false;
}

bool value_is_credential(struct bytes value, enum secret_kind kind) {
    enum { MIN_PASSWORD = 7, MIN_TOKEN = 8, MAX_JUDGED = 256 };
    value = bytes_prefix(value, MAX_JUDGED);
    if (value.length < MIN_PASSWORD || value_is_harmless(value, kind) || value_is_prose(value))
        return false;
    if (bytes_starts_with(value, "0x") && value.length <= strlen("0x0123456789abcdef"))
        return false; /* an address or a register */
    if (ascii_span(value, ascii_is_digit).length == strlen("2026") && value.data[4] == '-' && ascii_at(value, 7) == '-')
        return false; /* a date */
    if (randomness_is_key(value) || randomness_is_uuid(value) || randomness_is_encoded_text(value))
        return true;
    if (value.data[0] == '-' || ascii_count(value, is_address_or_code_byte) || !ascii_count(value, ascii_is_letter))
        return false;
    /* A host, a file or an e-mail address. */
    struct bytes ending = bytes_skip(value, (size_t)(bytes_find_last(value, '.') + 1));
    if (ending.length < value.length && ascii_all(bytes_cut(&ending, ':'), ascii_is_lower))
        return false;
    if (ascii_count(bytes_prefix(value, value.length - 2), is_password_symbol))
        return true;
    if ((kind == SECRET_PASSWORD || kind == SECRET_ENVIRONMENT) && has_digit_beside_letter(value))
        return true;
    bool has_both_cases = ascii_count(value, ascii_is_upper) && ascii_count(value, ascii_is_lower);
    return value.length >= MIN_TOKEN && !randomness_is_name(value) && !bytes_contains(value, ":") &&
           (has_both_cases || has_digit_beside_letter(value));
}
