#include "redact/classify/value.h"

#include "base/alloc.h"
#include "base/ascii.h"
#include "base/units.h"
#include "redact/classify/name.h"
#include "redact/classify/randomness.h"

static bool is_backslash(char c) {
    return c == '\\';
}

size_t value_opening_quote(struct bytes text, struct value_style *style) {
    enum { MAX_ESCAPES = 15 };
    size_t escapes = ascii_span(bytes_prefix(text, MAX_ESCAPES), is_backslash).length;
    char quote = ascii_at(text, escapes);
    bool is_nesting_level = (escapes & (escapes + 1)) == 0; /* 0, 1, 3, 7 or 15 */
    if (!value_is_quote(quote) || !is_nesting_level)
        return 0;
    style->end = VALUE_QUOTED;
    style->quote = quote;
    style->escapes = escapes;
    return escapes + 1;
}

/* Each level of nested quoting doubles the backslashes, so a quote at level N has 2^N - 1 of them. Any further ones
 * are escaped backslashes of the value, and come in multiples of 2^(N+1). The count modulo 2^(N+1) therefore shows
 * whether a quote closes this level or an outer one, or is part of the value. */
static size_t quoted_length(struct bytes text, struct value_style style) {
    size_t backslashes = 0;
    for (size_t i = 0; i < text.length; i++) {
        char c = text.data[i];
        if (c == '\n' || c == '\r' || c == '\0')
            return i;
        size_t escapes = backslashes & (2 * style.escapes + 1);
        if (c == style.quote && escapes <= style.escapes) {
            bool is_doubled = c == '\'' && ascii_at(text, i + 1) == c; /* how YAML and SQL escape a quote */
            if (!is_doubled)
                return i - escapes;
            i++;
        } else if (c == '"' && style.quote == '\'' && style.in_quotes && backslashes % 2 == 0) {
            return i; /* the enclosing string ends */
        }
        if (c == '\\')
            backslashes++;
        else
            backslashes = 0;
    }
    return text.length;
}

/* Whether `text` starts with "name=value". */
static bool starts_next_field(struct bytes text) {
    enum { MAX_FIELD_NAME = 64 };
    struct bytes name = ascii_span(bytes_prefix(text, MAX_FIELD_NAME), ascii_is_word);
    if (name.length < 2 || !ascii_is_letter(name.data[0]) || ascii_at(text, name.length) != '=')
        return false;
    char first = ascii_at(text, name.length + 1);
    return first != '=' && !ascii_is_control(first);
}

/* Whether the string around an unquoted value ends at `text`, or has an escaped line end or tab there. */
static bool ends_enclosing_string(struct bytes text, struct value_style style) {
    struct value_style quote = {0};
    size_t length = value_opening_quote(text, &quote);
    if (length && quote.quote == '"' && (style.in_quotes || style.end != VALUE_LINE))
        return !ascii_is_alnum(ascii_at(text, length));
    return style.in_quotes && text.data[0] == '\\' && ascii_is_one_of(ascii_at(text, 1), "nrt");
}

static bool ends_unquoted_value(struct bytes text, struct value_style style) {
    char c = text.data[0];
    if (ascii_is_alnum(c))
        return false;
    if (ascii_is_control(c) || ends_enclosing_string(text, style))
        return true;
    switch (style.end) {
    case VALUE_WORD:
        return ascii_is_blank(c) || (ascii_is_one_of(c, ",;&") && starts_next_field(bytes_skip(text, 1)));
    case VALUE_ITEM:
        return ascii_is_one_of(c, " \t,]}");
    case VALUE_QUERY:
        return ascii_is_one_of(c, " \t&") || bytes_starts_with(text, "\\u0026");
    case VALUE_LINE:
        return bytes_starts_with(text, " #");
    case VALUE_ARGUMENT:
        return bytes_starts_with(text, " -") || (c == ' ' && starts_next_field(bytes_skip(text, 1)));
    case VALUE_ELEMENT:
        return c == '<';
    case VALUE_CDATA:
        return bytes_starts_with(text, "]]>");
    default:
        return !ascii_is_word(c) && !ascii_is_base64(c) && c != '~';
    }
}

struct bytes value_extent(struct bytes text, struct value_style style) {
    if (style.end == VALUE_QUOTED)
        return bytes_prefix(text, quoted_length(text, style));
    struct bytes rest = text;
    while (rest.length && !ends_unquoted_value(rest, style)) {
        bool is_escaped_backslash = style.in_quotes && bytes_starts_with(rest, "\\\\");
        rest = bytes_skip(rest, is_escaped_backslash ? 2 : 1);
    }
    struct bytes value = bytes_prefix(text, text.length - rest.length);
    if (style.end == VALUE_WORD || style.end == VALUE_QUERY)
        return ascii_trim_end(value, ",;:)]}'"); /* punctuation of the sentence around it */
    return ascii_trim_end(value, " \t");
}

static bool is_asterisk(char c) {
    return c == '*';
}

static bool is_plain_name_byte(char c) {
    return ascii_is_lower(c) || c == '-' || c == '_' || c == ' ';
}

/* Recognizes ${NAME}, $NAME, $(command), {{ template }} and <your-key>. */
static bool is_reference(struct bytes value) {
    if (bytes_starts_with(value, "{{"))
        return bytes_ends_with(value, "}}");
    if (bytes_starts_with(value, "$("))
        return bytes_ends_with(value, ")");
    if (bytes_consume(&value, "${")) {
        struct bytes name = bytes_cut(&value, '}');
        return value.length == 0 && ascii_all(name, ascii_is_word);
    }
    if (bytes_consume(&value, "$"))
        return name_is_variable(value) && (bytes_contains(value, "_") || ascii_all(value, ascii_is_upper));
    if (bytes_consume(&value, "<"))
        return bytes_is(ascii_skip(value, is_plain_name_byte), ">");
    return false;
}

/* Removes one pair of <>, [] or (), including the <> that Go's JSON encoder escapes. */
static struct bytes strip_brackets(struct bytes value) {
    size_t escape = strlen("\\u003c");
    if (bytes_starts_with(value, "\\u003c") && bytes_ends_with(value, "\\u003e"))
        return (struct bytes){value.data + escape, value.length - 2 * escape};
    if (value.length >= 2 && ascii_is_one_of(value.data[0], "<[(") &&
        ascii_is_one_of(value.data[value.length - 1], ">])"))
        return (struct bytes){value.data + 1, value.length - 2};
    return value;
}

bool value_is_placeholder(struct bytes value) {
    static const char placeholders[] =
        "true false yes no on off null nil none unset enabled disabled hidden redacted sensitive secret ~ - {} ";
    if (is_reference(value) || bytes_is(value, "(sensitive value)") || bytes_is(value, "(known after apply)"))
        return true;
    if (ascii_is_in_word_list(value, "secret ")) /* <secret> is a placeholder, but the bare word is a bad password */
        return false;
    value = strip_brackets(value);
    return ascii_all(value, is_asterisk) || ascii_is_in_word_list(value, placeholders);
}

static bool is_path_byte(char c) {
    return ascii_is_word(c) || c == '/';
}

static bool is_path(struct bytes value, enum secret_kind kind) {
    if (bytes_starts_with(value, "~/"))
        return ascii_all(bytes_skip(value, 2), is_path_byte);
    if (!ascii_all(value, is_path_byte))
        return false;
    if (bytes_starts_with(value, "./") || bytes_starts_with(value, "../"))
        return true;
    if (!bytes_consume(&value, "/")) {
        /* A Kubernetes secret's namespace/name, or a path in Vault. */
        return kind == SECRET_TOKEN && bytes_contains(value, "/") && !ascii_count(value, ascii_is_upper) &&
               !randomness_is_key(value);
    }
    /* One base64 key in 64 starts with a slash too, so the slash alone is not enough. */
    struct bytes top = bytes_cut(&value, '/');
    if (ascii_is_in_word_list(top, "bin data dev etc home mnt opt proc root run srv tmp usr var "))
        return true;
    return kind != SECRET_PASSWORD && ascii_all(top, ascii_is_lower) && !ascii_count(value, ascii_is_upper);
}

/* Whether it is a count, a size or a duration. */
static bool is_quantity(struct bytes value, enum secret_kind kind) {
    enum { MIN_PASSWORD_DIGITS = 4, MIN_KEY_DIGITS = 6, MIN_TOKEN_DIGITS = 14, MAX_QUANTITY_LENGTH = 24 };
    if (bytes_is(ascii_skip(value, ascii_is_digit), " bytes")) /* kubectl describe secret */
        return true;
    bool is_integer = ascii_all(value, ascii_is_digit);
    if (kind == SECRET_PASSWORD)
        return is_integer && value.length < MIN_PASSWORD_DIGITS;
    /* A field called "tokens" often holds a large count. One called "key" does not. */
    size_t min_secret_digits = kind == SECRET_KEY ? MIN_KEY_DIGITS : MIN_TOKEN_DIGITS;
    if (is_integer && value.length >= min_secret_digits)
        return false;
    if (value.length > MAX_QUANTITY_LENGTH || bytes_starts_with(value, "0x"))
        return false;
    double number = 0;
    int64_t duration = 0;
    return bytes_to_double(value, &number) || units_parse_duration(value, &duration);
}

bool value_is_harmless(struct bytes value, enum secret_kind kind) {
    return value_is_placeholder(value) || is_quantity(value, kind) || is_path(value, kind);
}

bool value_is_prose(struct bytes value) {
    enum { MAX_WORD = 16, MAX_ACRONYM = 4 };
    struct bytes word = ascii_span(value, ascii_is_letter);
    if (word.length > MAX_WORD || (word.length > MAX_ACRONYM && !ascii_all(bytes_skip(word, 1), ascii_is_lower)))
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

static bool is_date(struct bytes value) {
    return ascii_span(value, ascii_is_digit).length == 4 && ascii_at(value, 4) == '-' && ascii_at(value, 7) == '-';
}

/* Whether it ends like a host name, a file name or an e-mail address: in a dot and lower-case letters. */
static bool has_dotted_suffix(struct bytes value) {
    ptrdiff_t dot = bytes_find_last(value, '.');
    if (dot < 0)
        return false;
    struct bytes suffix = bytes_skip(value, (size_t)dot + 1);
    return ascii_all(bytes_cut(&suffix, ':'), ascii_is_lower);
}

bool value_is_credential(struct bytes value, enum secret_kind kind) {
    enum { MIN_PASSWORD = 7, MIN_TOKEN = 8, MAX_EXAMINED = 256 };
    value = bytes_prefix(value, MAX_EXAMINED);
    if (value.length < MIN_PASSWORD || value_is_harmless(value, kind) || value_is_prose(value))
        return false;
    bool is_pointer = bytes_starts_with(value, "0x") && value.length <= strlen("0x0123456789abcdef");
    if (is_pointer || is_date(value))
        return false;
    if (randomness_is_key(value) || randomness_is_uuid(value) || randomness_is_encoded_text(value))
        return true;
    if (value.data[0] == '-' || ascii_count(value, is_address_or_code_byte) || !ascii_count(value, ascii_is_letter))
        return false;
    if (has_dotted_suffix(value))
        return false;
    /* A symbol in the last two bytes may be a sentence's punctuation. */
    if (ascii_count(bytes_prefix(value, value.length - 2), is_password_symbol))
        return true;
    if ((kind == SECRET_PASSWORD || kind == SECRET_ENVIRONMENT) && has_digit_beside_letter(value))
        return true;
    bool has_both_cases = ascii_count(value, ascii_is_upper) && ascii_count(value, ascii_is_lower);
    return value.length >= MIN_TOKEN && !randomness_is_name(value) && !bytes_contains(value, ":") &&
           (has_both_cases || has_digit_beside_letter(value));
}
