#include "redact/detect/setting_value.h"

#include "base/ascii.h"
#include "redact/classify/randomness.h"

/* Only the start of a weak name's value is examined. Otherwise "auth=auth=auth=..." would take quadratic time. */
enum { MAX_WEAK_VALUE = 128 };

static bool in_query(const struct secret_scan *scan, const struct scanned_setting *setting) {
    if (setting->separator != '=')
        return false;
    struct bytes before_name = bytes_prefix(scan->in, (size_t)(setting->name.data - scan->in.data));
    return ascii_is_one_of(setting->before, "?&") || bytes_ends_with(before_name, "\\u0026");
}

/* Whether the colon may be a sentence's, as in "failed to renew token: permission denied". */
static bool in_sentence(const struct secret_scan *scan, const struct scanned_setting *setting) {
    return setting->separator == ':' && setting->space_after && !setting->quote_length && !scan->at_first_token;
}

/* Infers the syntax around the setting, and returns what ends an unquoted value in it. */
static enum value_end unquoted_value_end(const struct secret_scan *scan, const struct scanned_setting *setting) {
    if (setting->separator == '>')
        return VALUE_ELEMENT;
    if (in_query(scan, setting))
        return VALUE_QUERY;
    if (setting->quote_length && setting->separator == ':')
        return VALUE_ITEM;
    if (setting->space_after && scan->at_first_token && setting->separator != ' ')
        return VALUE_LINE;
    bool is_argument = setting->name.data[0] == '-' || name_is_variable(setting->name);
    if (setting->before == '\0' || (is_argument && setting->before == '"'))
        return VALUE_ARGUMENT;
    return VALUE_WORD;
}

/* Skips the scheme of an Authorization header. It is kept, since it tells a reader how the client tried to log in. */
static bool skip_scheme(struct bytes *text, struct value_style *style) {
    struct bytes scheme = ascii_span(*text, ascii_is_word);
    if (ascii_at(*text, scheme.length) != ' ')
        return false;
    bool has_fields = ascii_is_in_word_list(scheme, "digest oauth aws4-hmac-sha256 ");
    if (!has_fields && !ascii_is_in_word_list(scheme, "bearer basic token negotiate ntlm apikey "))
        return false;
    *text = ascii_skip(bytes_skip(*text, scheme.length), ascii_is_blank);
    if (has_fields && style->end != VALUE_QUOTED)
        style->end = VALUE_LINE;
    return true;
}

/* A password may be any word, so the word after "password: " is kept only if the sentence goes on after it. */
static bool password_is_sentence_word(struct bytes value, struct bytes after) {
    if (!value_is_prose(value) && !bytes_is(value, "i/o"))
        return false;
    if (ascii_at(after, 0) == ':' || bytes_is(value, "EOF"))
        return true;
    if (ascii_at(after, 0) != ' ' || !ascii_is_letter(ascii_at(after, 1)))
        return false;
    struct bytes next_word = bytes_word(&after);
    return !bytes_contains(next_word, "=");
}

/* Whether an unquoted value is just the next word of a sentence. `after` is the text that follows it. */
static bool is_sentence_word(const struct scanned_setting *setting, struct bytes value, struct bytes after) {
    enum { MIN_TOKEN_LENGTH = 8, MAX_FIELD_NAME = 23 };
    if (setting->meaning.kind == SECRET_PASSWORD)
        return password_is_sentence_word(value, after);
    if (value.length < MIN_TOKEN_LENGTH)
        return true;
    if (ascii_is_upper(setting->name.data[0]) && ascii_is_control(ascii_at(after, 0)) &&
        ascii_all(value, ascii_is_lower))
        return false; /* "Root Token: swordfish" */
    bool is_error_name = ascii_at(after, 0) == ':' && ascii_all(value, ascii_is_letter);
    if (value_is_prose(value) || is_error_name)
        return true;
    struct bytes word = ascii_span(value, ascii_is_word);
    char next = ascii_at(value, word.length);
    bool is_next_field =
        (next == '=' || next == ':') && word.length <= MAX_FIELD_NAME && word.length + 2 < value.length;
    return is_next_field && setting->meaning.kind != SECRET_AUTHORIZATION;
}

/* Decides for an ambiguous name. Only the value's start is examined, so that "key=key=key=..." takes linear time. */
static bool is_likely_key(const struct secret_scan *scan, const struct scanned_setting *setting, struct bytes text) {
    enum { MIN_QUERY_KEY = 16 };
    struct bytes start = randomness_leading_key(text);
    if (in_query(scan, setting) && start.length >= MIN_QUERY_KEY && !memchr(start.data, '/', start.length))
        return true;
    /* A UUID under "session" or plain "key" is an id. */
    if (randomness_is_uuid(start))
        return setting->meaning.kind == SECRET_KEY && setting->name.length > strlen("keys");
    return randomness_is_key(start) && !ascii_is_one_of(ascii_at(text, start.length), ".:@");
}

static bool is_resource_name_byte(char c) {
    return ascii_is_lower(c) || ascii_is_digit(c) || c == '-';
}

static bool is_prose_byte(char c) {
    return ascii_is_lower(c) || c == ' ';
}

/* Whether `text` occurs on the setting's line, close to it. */
static bool occurs_nearby(const struct secret_scan *scan, const struct scanned_setting *setting, const char *text) {
    enum { MAX_DISTANCE = 200 };
    struct bytes behind = scan_lookbehind(scan, setting->name.data);
    behind = bytes_skip(behind, behind.length - MIN(behind.length, MAX_DISTANCE));
    behind = bytes_skip(behind, (size_t)(bytes_find_last(behind, '\n') + 1));
    return bytes_contains(behind, text) || bytes_contains(bytes_prefix(setting->value, MAX_DISTANCE), text);
}

static bool is_kubernetes_secret_name(const struct secret_scan *scan, const struct scanned_setting *setting,
                                      struct bytes value) {
    if (!ascii_all(value, is_resource_name_byte) || !bytes_contains(value, "-"))
        return false;
    if (randomness_is_key(value) || randomness_is_uuid(value))
        return false;
    return scan_is_in_label(scan, value) || occurs_nearby(scan, setting, "namespace");
}

/* Some words for secrets have a second meaning, which the value and the rest of the line can show. */
static bool has_other_meaning(const struct secret_scan *scan, const struct scanned_setting *setting,
                              struct bytes value) {
    struct bytes name = setting->name;
    if (bytes_is(name, "secret"))
        return is_kubernetes_secret_name(scan, setting, value);
    if (bytes_is(name, "PASS") && setting->separator == ':') /* a Go test's result */
        return bytes_ends_with(scan_lookbehind(scan, name.data), "--- ") ||
               (bytes_starts_with(value, "Test") && bytes_ends_with(value, "s)"));
    if (bytes_is(name, "pass")) /* a compiler's or a garbage collector's pass */
        return !scan->at_first_token && !setting->quote_length && value.length <= 6 &&
               ascii_all(value, ascii_is_lower) && !occurs_nearby(scan, setting, "user");
    if (bytes_is(name, "token") && ascii_all(value, ascii_is_upper)) /* a parser's token */
        return value.length <= 6 || (value.length <= 12 && occurs_nearby(scan, setting, "unexpected"));
    if (bytes_ends_with(name, "Token") && bytes_starts_with(value, "The ")) /* an error code and its message */
        return true;
    bool may_start_sentence = ascii_is_in_word_list(name, "authorization cookie credential credentials token ");
    return may_start_sentence && ascii_all(value, is_prose_byte) && bytes_contains(value, " ");
}

static bool is_code_name_byte(char c) {
    return ascii_is_letter(c) || c == '.' || c == '_';
}

/* Recognizes source code: `token = self.read_token(user)` in a stack trace, or `password = var.db_password` in HCL. */
static bool is_expression(const struct scanned_setting *setting, struct bytes value) {
    if (setting->separator != '=' || !setting->space_after)
        return false;
    struct bytes name = ascii_span(value, is_code_name_byte);
    struct bytes rest = bytes_skip(value, name.length);
    if (!rest.length)
        return bytes_starts_with(name, "var.") || bytes_starts_with(name, "local.") || bytes_starts_with(name, "self.");
    bool is_call = rest.data[0] == '(' && bytes_ends_with(rest, ")");
    if (!is_call || !bytes_contains(name, "."))
        return false;
    struct bytes argument = {rest.data + 1, rest.length - 2};
    if (argument.length < 2 || !value_is_quote(argument.data[0]))
        return ascii_all(argument, is_code_name_byte);
    /* os.getenv("NAME") is harmless, but any other string may be the secret itself. */
    struct bytes string = {argument.data + 1, argument.length - 2};
    return bytes_contains(name, "env") && name_is_variable(string);
}

/* Recognizes "user:password" as the value of a name such as `auth`. */
static bool is_login(const struct scanned_setting *setting, struct bytes value) {
    struct bytes password = ascii_skip(value, ascii_is_word);
    if (setting->meaning.kind == SECRET_ENVIRONMENT || !bytes_consume(&password, ":"))
        return false;
    return !bytes_contains(password, ":") && value_is_credential(password, SECRET_PASSWORD);
}

static bool keeps_value(const struct secret_scan *scan, const struct scanned_setting *setting, struct bytes value,
                        bool is_quoted) {
    enum secret_kind kind = setting->meaning.kind;
    if (value_is_harmless(value, kind) || has_other_meaning(scan, setting, value))
        return true;
    if (!is_quoted && is_expression(setting, value))
        return true;
    if (setting->meaning.role == NAME_WEAK && !value_is_credential(value, kind) && !is_login(setting, value))
        return true;
    if (setting->separator == ' ') /* the next flag, or a sentence about this one */
        return value.data[0] == '-' ||
               (!is_quoted && ascii_is_in_word_list(value, "flag option argument is or and to "));
    if (!in_sentence(scan, setting))
        return false;
    if (is_quoted)
        return kind == SECRET_TOKEN && memchr(value.data, ' ', value.length);
    struct bytes after = bytes_skip(setting->value, (size_t)(value.data - setting->value.data) + value.length);
    return is_sentence_word(setting, value, after);
}

/* Skips what a language writes before a value: Python's b'', Rust's Some(), XML's CDATA, YAML's anchors and tags, and
 * the address that gdb prints before a string. */
static struct bytes skip_value_prefix(const struct scanned_setting *setting, struct value_style *style) {
    struct bytes text = setting->value;
    if (ascii_is_one_of(ascii_at(text, 0), "bru") && ascii_at(text, 1) == '\'')
        return bytes_skip(text, 1);
    if (bytes_consume(&text, "<![CDATA[")) {
        style->end = VALUE_CDATA;
        return text;
    }
    if (bytes_consume(&text, "Some("))
        return text;
    if (bytes_starts_with(text, "''") && ascii_is_alnum(ascii_at(text, 2))) /* a quote within an SQL string */
        return bytes_skip(text, 1);
    if (bytes_consume(&text, "0x")) {
        text = ascii_skip(text, ascii_is_hex);
        if (bytes_starts_with(text, " \""))
            return bytes_skip(text, 1);
        return setting->value;
    }
    bool is_tag = bytes_starts_with(text, "!!");
    bool is_anchor = bytes_starts_with(text, "&");
    if (style->end == VALUE_LINE && (is_tag || is_anchor)) {
        text = ascii_skip(bytes_skip(text, is_tag ? 2 : 1), ascii_is_word);
        if (bytes_consume(&text, " "))
            return text;
    }
    return setting->value;
}

bool setting_value_mask(struct secret_scan *scan, const struct scanned_setting *setting) {
    struct value_style style = {.end = unquoted_value_end(scan, setting), .in_quotes = scan->in_quotes};
    struct bytes text = skip_value_prefix(setting, &style);
    size_t quote_length = value_opening_quote(text, &style);
    text = bytes_skip(text, quote_length);
    bool quote_ends_string =
        quote_length == 1 && style.quote == '"' && scan->in_quotes && !ascii_is_alnum(ascii_at(text, 0));
    if (quote_ends_string || bytes_starts_with(text, "-----BEGIN")) /* pem.c handles the second */
        return false;
    bool has_scheme = skip_scheme(&text, &style);
    if (setting->meaning.role == NAME_AMBIGUOUS && !is_likely_key(scan, setting, text))
        return false;
    if (!quote_length && setting->space_after && bytes_ends_with(setting->name, "ookie"))
        style.end = VALUE_LINE; /* a Cookie header has several values */

    bool is_weak = setting->meaning.role == NAME_WEAK;
    struct bytes value = value_extent(is_weak ? bytes_prefix(text, MAX_WEAK_VALUE) : text, style);
    if (keeps_value(scan, setting, value, quote_length || has_scheme))
        return false;
    if (is_weak)
        value = value_extent(text, style);
    scan_mask_value(scan, text, value, style, setting->meaning.kind);

    struct bytes after = bytes_skip(text, value.length);
    if (quote_length && bytes_consume(&after, "\" -> \"")) /* a Terraform plan shows the old and the new value */
        scan_mask_value(scan, after, value_extent(after, style), style, setting->meaning.kind);
    return true;
}
