/* Where a setting's value ends, and whether it stays. */
#include "base/ascii.h"
#include "redact/classify/randomness.h"
#include "redact/detect/setting_syntax.h"

/* A weak name may be refused and repeated, so its value is judged by its start. */
enum { MAX_WEAK_VALUE = 128 };

static bool in_query(const struct secret_scan *scan, const struct scanned_setting *setting) {
    if (setting->separator != '=')
        return false;
    struct bytes passed = bytes_prefix(scan->in, (size_t)(setting->name.data - scan->in.data));
    return ascii_is_one_of(setting->before, "?&") || bytes_ends_with(passed, "\\u0026");
}

/* "failed to renew token: permission denied" is a sentence, and holds no token. */
static bool in_sentence(const struct secret_scan *scan, const struct scanned_setting *setting) {
    return setting->separator == ':' && setting->space_after && !setting->quote_length && !scan->at_first_token;
}

static enum value_end bare_end(const struct secret_scan *scan, const struct scanned_setting *setting) {
    bool is_argument = setting->name.data[0] == '-' || name_is_variable(setting->name);
    if (setting->separator == '>')
        return VALUE_ELEMENT;
    if (in_query(scan, setting))
        return VALUE_QUERY;
    if (setting->quote_length && setting->separator == ':')
        return VALUE_ITEM;
    if (setting->space_after && scan->at_first_token && setting->separator != ' ')
        return VALUE_LINE;
    if (setting->before == '\0' || (is_argument && setting->before == '"'))
        return VALUE_ARGUMENT;
    return VALUE_WORD;
}

/* The scheme of an Authorization header stays: it tells a reader how the client tried to log in. */
static bool skip_scheme(struct bytes *text, struct value_style *style) {
    struct bytes scheme = ascii_span(*text, ascii_is_word);
    bool has_fields = ascii_is_in_word_list(scheme, "digest oauth aws4-hmac-sha256 ");
    if (ascii_at(*text, scheme.length) != ' ' ||
        !(has_fields || ascii_is_in_word_list(scheme, "bearer basic token negotiate ntlm apikey ")))
        return false;
    *text = ascii_skip(bytes_skip(*text, scheme.length), ascii_is_blank);
    if (has_fields && style->end != VALUE_QUOTED)
        style->end = VALUE_LINE;
    return true;
}

static bool is_sentence_word(const struct scanned_setting *setting, struct bytes value, struct bytes after) {
    struct bytes word = ascii_span(value, ascii_is_word);
    if (setting->meaning.kind == SECRET_PASSWORD)
        return (value_is_prose(value) || bytes_is(value, "i/o")) &&
               (ascii_at(after, 0) == ':' || bytes_is(value, "EOF") ||
                (ascii_at(after, 0) == ' ' && ascii_is_letter(ascii_at(after, 1)) &&
                 !bytes_contains(bytes_word(&after), "=")));
    char next = ascii_at(value, word.length);
    bool is_next_field = (next == '=' || next == ':') && word.length < 24 && word.length + 2 < value.length;
    if (ascii_is_upper(setting->name.data[0]) && value.length >= 8 && ascii_is_control(ascii_at(after, 0)) &&
        ascii_all(value, ascii_is_lower))
        return false; /* "Root Token: swordfish" */
    bool names_error = ascii_at(after, 0) == ':' && ascii_all(value, ascii_is_letter);
    return value.length < 8 || value_is_prose(value) || names_error ||
           (is_next_field && setting->meaning.kind != SECRET_AUTHORIZATION);
}

/* Decided by the value's start alone, so that "key=key=key=..." is not read to its end for each of them. */
static bool is_likely_key(const struct secret_scan *scan, const struct scanned_setting *setting, struct bytes text) {
    struct bytes start = randomness_leading_key(text);
    if (in_query(scan, setting) && start.length >= 16 && !memchr(start.data, '/', start.length))
        return true;
    /* A session's UUID is an id, and so is a bare key's. */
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

/* The rest of a short line, and what stands before `place` in it. */
static bool line_contains(const struct secret_scan *scan, const struct scanned_setting *setting, const char *text) {
    enum { NEARBY = 200 };
    struct bytes behind = scan_lookbehind(scan, setting->name.data);
    behind = bytes_skip(behind,
                        MAX((size_t)(bytes_find_last(behind, '\n') + 1), behind.length - MIN(behind.length, NEARBY)));
    return bytes_contains(behind, text) || bytes_contains(bytes_prefix(setting->value, NEARBY), text);
}

/* Some words for secrets have a second meaning, which the value and the line can show. */
static bool has_other_meaning(const struct secret_scan *scan, const struct scanned_setting *setting,
                              struct bytes value) {
    struct bytes name = setting->name;
    if (bytes_is(name, "secret")) /* the name of one, in Kubernetes */
        return ascii_all(value, is_resource_name_byte) && bytes_contains(value, "-") && !randomness_is_key(value) &&
               !randomness_is_uuid(value) &&
               (scan_is_in_label(scan, value) || line_contains(scan, setting, "namespace"));
    if (bytes_is(name, "PASS") && setting->separator == ':') /* a test's result */
        return bytes_ends_with(scan_lookbehind(scan, name.data), "--- ") ||
               (bytes_starts_with(value, "Test") && bytes_ends_with(value, "s)"));
    if (bytes_is(name, "pass")) /* of a compiler or a garbage collector */
        return !scan->at_first_token && !setting->quote_length && value.length <= 6 &&
               ascii_all(value, ascii_is_lower) && !line_contains(scan, setting, "user");
    if (bytes_is(name, "token") && ascii_all(value, ascii_is_upper)) /* a parser's */
        return value.length <= 6 || (value.length <= 12 && line_contains(scan, setting, "unexpected"));
    if (bytes_ends_with(name, "Token") && bytes_starts_with(value, "The ")) /* an error's code and message */
        return true;
    bool may_be_sentence = ascii_is_in_word_list(name, "authorization cookie credential credentials token ");
    return may_be_sentence && ascii_all(value, is_prose_byte) && bytes_contains(value, " ");
}

static bool is_code_name_byte(char c) {
    return ascii_is_letter(c) || c == '.' || c == '_';
}

/* `token = self.read_token(user)` in a stack trace, and `password = var.db_password` in HCL. */
static bool is_expression(const struct scanned_setting *setting, struct bytes value) {
    if (setting->separator != '=' || !setting->space_after)
        return false;
    struct bytes name = ascii_span(value, is_code_name_byte), rest = bytes_skip(value, name.length);
    if (!rest.length)
        return bytes_starts_with(name, "var.") || bytes_starts_with(name, "local.") || bytes_starts_with(name, "self.");
    bool is_call = rest.data[0] == '(' && bytes_ends_with(rest, ")");
    if (!is_call || !bytes_contains(name, "."))
        return false;
    struct bytes argument = {rest.data + 1, rest.length - 2};
    if (argument.length >= 2 && value_is_quote(argument.data[0])) /* any other string may be the secret */
        return bytes_contains(name, "env") && name_is_variable((struct bytes){argument.data + 1, argument.length - 2});
    return ascii_all(argument, is_code_name_byte);
}

/* "user:password", as the value of a name such as `auth`. */
static bool is_login(const struct scanned_setting *setting, struct bytes value) {
    struct bytes password = ascii_skip(value, ascii_is_word);
    return setting->meaning.kind != SECRET_ENVIRONMENT && bytes_consume(&password, ":") &&
           !bytes_contains(password, ":") && value_is_credential(password, SECRET_PASSWORD);
}

static bool stays(const struct secret_scan *scan, const struct scanned_setting *setting, struct bytes value,
                  bool quoted) {
    if (value_is_harmless(value, setting->meaning.kind) || has_other_meaning(scan, setting, value))
        return true;
    if (!quoted && is_expression(setting, value))
        return true;
    if (setting->meaning.role == NAME_WEAK && !value_is_credential(value, setting->meaning.kind) &&
        !is_login(setting, value))
        return true;
    if (setting->separator == ' ')
        return value.data[0] == '-' || (!quoted && ascii_is_in_word_list(value, "flag option argument is or and to "));
    struct bytes after = bytes_skip(setting->value, (size_t)(value.data - setting->value.data) + value.length);
    if (!in_sentence(scan, setting))
        return false;
    bool is_quoted_sentence = setting->meaning.kind == SECRET_TOKEN && memchr(value.data, ' ', value.length);
    return quoted ? is_quoted_sentence : is_sentence_word(setting, value, after);
}

/* What a language writes before a value: Python's b'', Rust's Some(), XML's CDATA, YAML's anchors and tags, and the
 * address that gdb prints before a string. */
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
        return bytes_starts_with(text, " \"") ? bytes_skip(text, 1) : setting->value;
    }
    if (style->end == VALUE_LINE && (bytes_consume(&text, "!!") || bytes_consume(&text, "&"))) {
        text = ascii_skip(text, ascii_is_word);
        if (bytes_consume(&text, " "))
            return text;
    }
    return setting->value;
}

bool setting_value_mask(struct secret_scan *scan, const struct scanned_setting *setting) {
    struct value_style style = {.end = bare_end(scan, setting), .in_quotes = scan->in_quotes};
    struct bytes text = skip_value_prefix(setting, &style);
    size_t opening = value_opening_quote(text, &style);
    text = bytes_skip(text, opening);
    bool closes_string = opening == 1 && style.quote == '"' && scan->in_quotes && !ascii_is_alnum(ascii_at(text, 0));
    if (closes_string || bytes_starts_with(text, "-----BEGIN"))
        return false;
    bool has_scheme = skip_scheme(&text, &style);
    if (setting->meaning.role == NAME_AMBIGUOUS && !is_likely_key(scan, setting, text))
        return false;
    if (!opening && setting->space_after && bytes_ends_with(setting->name, "ookie"))
        style.end = VALUE_LINE;
    struct bytes value =
        value_extent(setting->meaning.role == NAME_WEAK ? bytes_prefix(text, MAX_WEAK_VALUE) : text, style);
    if (stays(scan, setting, value, opening || has_scheme))
        return false;
    if (setting->meaning.role == NAME_WEAK)
        value = value_extent(text, style);
    scan_mask_value(scan, text, value, style, setting->meaning.kind);
    struct bytes after = bytes_skip(text, value.length);
    if (opening && bytes_consume(&after, "\" -> \"")) /* the new value, in a Terraform plan */
        scan_mask_value(scan, after, value_extent(after, style), style, setting->meaning.kind);
    return true;
}
