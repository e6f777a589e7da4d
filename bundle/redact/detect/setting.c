#include "redact/detect/setting.h"

#include "base/ascii.h"
#include "redact/detect/block.h"
#include "redact/detect/setting_syntax.h"

/* define('DB_PASSWORD', 'x'), and a pair in Python. `rest` starts with the comma. */
static bool is_call_with_value(const struct secret_scan *scan, const struct scanned_setting *setting,
                               struct bytes rest) {
    char opening = scan_byte_before(scan, setting->name.data - value_is_quote(setting->before));
    return setting->quote_length == 1 && (opening == '(' || (opening == '[' && setting->name.data[0] != '-')) &&
           value_is_quote(ascii_at(ascii_skip(bytes_skip(rest, 1), ascii_is_blank), 0));
}

/* <password>, but not C++'s vector<Token>. */
static bool is_element(const struct secret_scan *scan, const struct scanned_setting *setting) {
    return setting->before == '<' && !ascii_is_alnum(scan_byte_before(scan, setting->name.data - 1));
}

/* Reads from the end of the name to the start of the value. */
static bool find_separator(const struct secret_scan *scan, struct scanned_setting *setting, struct bytes rest) {
    struct value_style style = {0};
    setting->quote_length = value_opening_quote(rest, &style);
    struct bytes tight = bytes_skip(rest, setting->quote_length);
    if (setting->quote_length || setting->before == '[') /* user[password]=, environ["TOKEN"] = */
        bytes_consume(&tight, "]");
    rest = ascii_skip(tight, ascii_is_blank);
    bool spaced_before = rest.length < tight.length;
    char c = ascii_at(rest, 0), next = ascii_at(rest, 1);
    if (bytes_consume(&rest, "=>") || bytes_consume(&rest, ":= "))
        c = '=';
    else if ((c == '=' && next != '=') || (c == ',' && is_call_with_value(scan, setting, rest)) ||
             (c == '>' && is_element(scan, setting)) ||
             (c == ':' && next != ':' && next != '=' && !bytes_starts_with(rest, "://")))
        rest = bytes_skip(rest, 1);
    else if (c != '{' || !spaced_before)
        return false;
    setting->separator = c;
    setting->value = ascii_skip(rest, ascii_is_blank);
    setting->space_after = setting->value.length < rest.length;
    if (c == ':' && !setting->space_after && !setting->quote_length && ascii_is_one_of(setting->before, ":/"))
        return false; /* part of an ARN, an image's name or an address */
    return c != '=' || spaced_before || !setting->space_after || value_is_quote(ascii_at(setting->value, 0));
}

static bool is_variable(const struct secret_scan *scan, const struct scanned_setting *setting) {
    struct bytes name = setting->name;
    return setting->separator == '=' && !setting->space_after && name_is_variable(name) && !name_tunes_runtime(name) &&
           (scan->at_first_token || scan->variables_follow || memchr(name.data, '_', name.length));
}

static enum secret_kind pair_kind(struct secret_scan *scan, struct bytes value) {
    struct value_style style = {0};
    struct bytes name = ascii_span(bytes_skip(value, value_opening_quote(value, &style)), ascii_is_word);
    struct name_meaning meaning = name_meaning_cached(&scan->redactor->names, name);
    if (meaning.role == NAME_WEAK && name_is_variable(name))
        return SECRET_ENVIRONMENT; /* its value has to look like a secret */
    if (meaning.role != NAME_SECRET)
        return SECRET_NONE;
    /* "vault.auth.password" names a metric, whose value is a count. */
    return meaning.kind == SECRET_PASSWORD && memchr(name.data, '.', name.length) ? SECRET_TOKEN : meaning.kind;
}

/* {"value": "...", "name": "password"} */
static enum secret_kind later_pair_kind(struct secret_scan *scan, struct bytes text) {
    enum { MAX_PAIR = 512 };
    struct value_style style = {.in_quotes = scan->in_quotes};
    size_t quote = value_opening_quote(text, &style);
    if (!quote)
        return SECRET_NONE;
    text = bytes_prefix(bytes_skip(text, quote), MAX_PAIR);
    text = bytes_skip(text, value_extent(text, style).length + quote);
    bytes_consume(&text, ",");
    text = ascii_skip(text, ascii_is_blank);
    text = bytes_skip(text, value_opening_quote(text, &style));
    struct scanned_setting next = {.name = ascii_span(text, ascii_is_word), .before = ' '};
    if (!ascii_is_in_word_list(next.name, "name key ") ||
        !find_separator(scan, &next, bytes_skip(text, next.name.length)))
        return SECRET_NONE;
    return pair_kind(scan, next.value);
}

struct name_meaning setting_meaning_with_word_before(const struct secret_scan *scan,
                                                     const struct scanned_setting *setting, struct name_meaning alone) {
    enum { MAX_WORD_BEFORE = 12 };
    if (alone.role != NAME_AMBIGUOUS || setting->before != ' ' || !ascii_is_in_word_list(setting->name, "key "))
        return alone;
    struct bytes behind = scan_lookbehind(scan, setting->name.data);
    size_t length = 1;
    while (length < MAX_WORD_BEFORE && ascii_is_letter(ascii_at(behind, behind.length - length - 1)))
        length++;
    if (ascii_at(behind, behind.length - length - 1) == '=')
        return alone; /* that is another field's value */
    struct name_meaning both = name_meaning_cached(
        &scan->redactor->names, (struct bytes){setting->name.data - length, length + setting->name.length});
    return both.role == NAME_SECRET || both.role == NAME_PLAIN ? both : alone;
}

void setting_skip_closing_quote(struct secret_scan *scan, const struct scanned_setting *setting) {
    if (setting->quote_length == 1 && scan->in.data[scan->pos] == '"')
        scan->in_quotes = !scan->in_quotes;
    scan->pos += setting->quote_length;
}

static void decide_meaning(struct secret_scan *scan, struct scanned_setting *setting) {
    struct name_meaning meaning = name_meaning_cached(&scan->redactor->names, setting->name);
    if (scan->pair_kind && bytes_is(setting->name, "key")) /* "credentials": {"key": ...} */
        meaning.role = NAME_WEAK;
    if (bytes_is(setting->name, "data") && bytes_ends_with(scan_lookbehind(scan, setting->name.data), "\"data\":{\""))
        meaning = (struct name_meaning){NAME_GROUP, SECRET_TOKEN}; /* a reply of Vault's key-value store */
    if (meaning.role == NAME_OF_PAIR || bytes_is(setting->name, "key"))
        scan->pair_kind = pair_kind(scan, setting->value);
    meaning = setting_meaning_with_word_before(scan, setting, meaning);
    /* ["password", "username"] may be a list of fields. */
    if (meaning.role == NAME_SECRET && setting->separator == ',' &&
        scan_byte_before(scan, setting->name.data - 1) == '[')
        meaning.role = NAME_WEAK;
    if (scan->pair_kind && setting->separator == '=' && setting->space_after && bytes_is(setting->name, "default"))
        meaning.role = NAME_PAIR_VALUE; /* of a Terraform variable */
    if (meaning.role == NAME_PAIR_VALUE) {
        enum secret_kind kind = scan->pair_kind ? scan->pair_kind : later_pair_kind(scan, setting->value);
        meaning = (struct name_meaning){kind ? NAME_SECRET : NAME_PLAIN, kind};
        if (kind == SECRET_ENVIRONMENT)
            meaning.role = NAME_WEAK;
        if (ascii_at(setting->value, 0) != '{') /* "value": {"stringValue": ...} */
            scan->pair_kind = SECRET_NONE;
    } else if (meaning.role != NAME_SECRET && is_variable(scan, setting)) {
        if (scan->variables_follow)
            meaning = (struct name_meaning){NAME_SECRET, SECRET_ENVIRONMENT};
        else if (!name_is_metadata(setting->name))
            meaning = (struct name_meaning){NAME_WEAK, SECRET_ENVIRONMENT};
    } else if (meaning.kind == SECRET_ENVIRONMENT) {
        scan->variables_follow = true; /* Environment=NAME=value */
    }
    setting->meaning = meaning;
}

/* "{noop}abc" is a password, and no map. */
static bool only_starts_with_bracket(const struct scanned_setting *setting) {
    struct bytes rest = bytes_prefix(setting->value, 64), word = bytes_word(&rest);
    char c = ascii_at(setting->value, 0);
    if (setting->meaning.role != NAME_SECRET || setting->quote_length || (c != '[' && c != '{') || word.length < 2 ||
        value_is_quote(word.data[1]) || word.data[1] == '\\' || bytes_starts_with(word, "[]string{"))
        return false;
    bytes_cut(&word, c == '[' ? ']' : '}');
    return word.length ? !ascii_is_one_of(word.data[0], ",;]})\"\\")
                       : setting->meaning.kind == SECRET_PASSWORD && c == '{';
}

static void take_setting(struct secret_scan *scan, struct scanned_setting *setting) {
    decide_meaning(scan, setting);
    if (setting->meaning.kind == SECRET_NONE)
        return;
    setting_skip_closing_quote(scan, setting);
    char c = ascii_at(setting->value, 0);
    bool on_next_line = ascii_is_control(c) || bytes_starts_with(setting->value, "\\n");
    bool may_open = !on_next_line || setting->quote_length || setting->separator == '>' ||
                    (scan->at_first_token && setting->separator == ':');
    if (may_open && !only_starts_with_bracket(setting) && block_open(scan, setting->value, setting->meaning))
        return;
    if (setting->separator == '{')
        return;
    if (setting->meaning.role == NAME_GROUP && setting->meaning.kind != SECRET_ENVIRONMENT)
        setting->meaning.role = NAME_WEAK;
    if (setting->meaning.role != NAME_GROUP)
        setting_value_mask(scan, setting);
}

/* "Secret ID = ...", "Unseal Key 1: ..." and "Environment Variables:", as Nomad, Vault and kubectl print them. */
static void extend_name(struct scanned_setting *setting, struct bytes *rest) {
    struct bytes name = setting->name;
    if (ascii_at(*rest, 0) != ' ' ||
        !(bytes_is(name, "Secret") || bytes_is(name, "Key") || bytes_is(name, "Environment")))
        return;
    struct bytes next = ascii_span(bytes_skip(*rest, 1), ascii_is_word);
    if (bytes_is(next, "ID") || bytes_is(next, "Variables") || (next.length && ascii_all(next, ascii_is_digit))) {
        setting->name.length += next.length + 1;
        *rest = bytes_skip(*rest, next.length + 1);
    }
}

static bool starts_variables(struct bytes word) {
    return bytes_is(word, "env") || bytes_is(word, "ENV") || bytes_is(word, "setenv") || bytes_is(word, "export") ||
           bytes_is(word, "declare") || bytes_is(word, "-e") || bytes_is(word, "--env");
}

/* setPassword("...") and login("user", "..."), in the source lines that a stack trace quotes. */
static void mask_call_argument(struct secret_scan *scan, struct bytes function, struct bytes arguments) {
    struct name_meaning meaning = name_meaning_cached(&scan->redactor->names, function);
    bool takes_user = bytes_ends_with(function, "login") || bytes_ends_with(function, "Login") ||
                      bytes_ends_with(function, "Auth") || bytes_ends_with(function, "auth") ||
                      bytes_ends_with(function, "Credentials");
    if (meaning.role != NAME_SECRET && !takes_user)
        return;
    struct value_style style = {0};
    arguments = bytes_skip(arguments, value_opening_quote(arguments, &style));
    struct bytes value = value_extent(arguments, style);
    arguments = bytes_skip(arguments, value.length + 1);
    if (takes_user) {
        if (!bytes_consume(&arguments, ","))
            return;
        arguments = ascii_skip(arguments, ascii_is_blank);
        size_t quote = value_opening_quote(arguments, &style);
        if (!quote)
            return;
        value = value_extent(bytes_skip(arguments, quote), style);
        meaning.kind = SECRET_PASSWORD;
    }
    if (value_is_credential(value, meaning.kind))
        scan_mask(scan, value, meaning.kind);
}

void setting_after_word(struct secret_scan *scan, struct bytes word, struct bytes rest) {
    if (ascii_is_digit(word.data[0]) && ascii_is_digit(word.data[word.length - 1]))
        return;
    char next = ascii_at(rest, 0);
    if (next == '(' && value_is_quote(ascii_at(rest, 1)))
        mask_call_argument(scan, word, bytes_skip(rest, 1));
    if ((next == '/' || next == '(' || next == ')') && word.data[0] != '-')
        return; /* as most words of a stack dump do */
    struct scanned_setting setting = {.name = word, .before = scan_byte_before(scan, word.data)};
    extend_name(&setting, &rest);
    if (find_separator(scan, &setting, rest) && !(word.data[0] == '-' && setting.separator == '{'))
        take_setting(scan, &setting);
    else if (starts_variables(word))
        scan->variables_follow = true;
    else if (scan->at_first_token && next == ' ' && (bytes_is(word, "variable") || bytes_is(word, "output")))
        scan->pair_kind = pair_kind(scan, bytes_skip(rest, 1));
    else if (word.data[0] == '-' && word.length > 1)
        setting_flag_start(scan, &setting, rest);
    else if (ascii_is_blank(next))
        setting_spaced_mask(scan, &setting, rest);
}
