#include "redact/detect/setting.h"

#include "base/ascii.h"
#include "redact/detect/config_block.h"
#include "redact/detect/setting_flag.h"
#include "redact/detect/setting_spaced.h"
#include "redact/detect/setting_syntax.h"
#include "redact/detect/setting_value.h"

/* Whether the setting is an assignment to an environment variable. */
static bool is_variable(const struct secret_scan *scan, const struct scanned_setting *setting) {
    struct bytes name = setting->name;
    if (setting->separator != '=' || setting->space_after || !name_is_variable(name) || name_tunes_runtime(name))
        return false;
    return scan->at_first_token || scan->variables_follow || memchr(name.data, '_', name.length);
}

/* In {"name": "password", "value": "..."}, the first value names the second. Returns the kind of secret that `value`
 * names. SECRET_ENVIRONMENT means that the second value is masked only if it looks like a secret. */
static enum secret_kind pair_kind(const struct secret_scan *scan, struct bytes value) {
    struct value_style style = {0};
    struct bytes name = ascii_span(bytes_skip(value, value_opening_quote(value, &style)), ascii_is_word);
    struct name_meaning meaning = scan_name_meaning(scan, name);
    if (meaning.role == NAME_WEAK && name_is_variable(name))
        return SECRET_ENVIRONMENT;
    if (meaning.role != NAME_SECRET)
        return SECRET_NONE;
    /* "vault.auth.password" is a metric, whose value is a count. Larger numbers are harmless as tokens. */
    if (meaning.kind == SECRET_PASSWORD && memchr(name.data, '.', name.length))
        return SECRET_TOKEN;
    return meaning.kind;
}

/* The same for the order {"value": "...", "name": "password"}. `text` starts with the first value. */
static enum secret_kind later_pair_kind(const struct secret_scan *scan, struct bytes text) {
    enum { MAX_PAIR_LENGTH = 512 };
    struct value_style style = {.in_quotes = scan->in_quotes};
    size_t quote_length = value_opening_quote(text, &style);
    if (!quote_length)
        return SECRET_NONE;
    text = bytes_prefix(bytes_skip(text, quote_length), MAX_PAIR_LENGTH);
    text = bytes_skip(text, value_extent(text, style).length + quote_length);
    bytes_consume(&text, ",");
    text = ascii_skip(text, ascii_is_blank);
    text = bytes_skip(text, value_opening_quote(text, &style));
    struct scanned_setting next = {.name = ascii_span(text, ascii_is_word), .before = ' '};
    if (!ascii_is_in_word_list(next.name, "name key "))
        return SECRET_NONE;
    if (!setting_syntax_parse(scan, &next, bytes_skip(text, next.name.length)))
        return SECRET_NONE;
    return pair_kind(scan, next.value);
}

/* Returns the meaning of a pair's "value" member, and ends the pair. */
static struct name_meaning pair_value_meaning(struct secret_scan *scan, const struct scanned_setting *setting) {
    enum secret_kind kind = scan->pair_kind;
    if (kind == SECRET_NONE)
        kind = later_pair_kind(scan, setting->value);
    if (ascii_at(setting->value, 0) != '{') /* the pair continues in "value": {"stringValue": ...} */
        scan->pair_kind = SECRET_NONE;
    if (kind == SECRET_NONE)
        return (struct name_meaning){NAME_PLAIN, kind};
    if (kind == SECRET_ENVIRONMENT)
        return (struct name_meaning){NAME_WEAK, kind};
    return (struct name_meaning){NAME_SECRET, kind};
}

/* Returns what the name means in its context, and records what it says about the settings that follow. */
static struct name_meaning resolve_meaning(struct secret_scan *scan, const struct scanned_setting *setting) {
    struct bytes name = setting->name;
    struct name_meaning meaning = scan_name_meaning(scan, name);
    if (scan->pair_kind && bytes_is(name, "key")) /* "credentials": {"key": ...} */
        meaning.role = NAME_WEAK;
    if (bytes_is(name, "data") && bytes_ends_with(scan_lookbehind(scan, name.data), "\"data\":{\""))
        meaning = (struct name_meaning){NAME_GROUP, SECRET_TOKEN}; /* a reply of Vault's key-value store */
    if (meaning.role == NAME_OF_PAIR || bytes_is(name, "key"))
        scan->pair_kind = pair_kind(scan, setting->value);
    meaning = setting_syntax_two_word_meaning(scan, setting, meaning);
    if (meaning.role == NAME_SECRET && setting->separator == ',' && scan_byte_before(scan, name.data - 1) == '[')
        meaning.role = NAME_WEAK; /* ["password", "username"] may be a list of fields */

    bool is_terraform_default =
        scan->pair_kind && setting->separator == '=' && setting->space_after && bytes_is(name, "default");
    if (meaning.role == NAME_PAIR_VALUE || is_terraform_default)
        return pair_value_meaning(scan, setting);
    if (meaning.role != NAME_SECRET && is_variable(scan, setting)) {
        if (scan->variables_follow)
            return (struct name_meaning){NAME_SECRET, SECRET_ENVIRONMENT};
        if (!name_is_metadata(name))
            return (struct name_meaning){NAME_WEAK, SECRET_ENVIRONMENT};
    } else if (meaning.kind == SECRET_ENVIRONMENT) {
        scan->variables_follow = true; /* systemd's Environment=NAME=value */
    }
    return meaning;
}

/* Whether a value that starts with a bracket is a scalar, like the password "{noop}abc", and not a map or a list. */
static bool is_bracketed_scalar(const struct scanned_setting *setting) {
    enum { MAX_EXAMINED = 64 };
    char opening = ascii_at(setting->value, 0);
    if (setting->meaning.role != NAME_SECRET || setting->quote_length || (opening != '[' && opening != '{'))
        return false;
    struct bytes start = bytes_prefix(setting->value, MAX_EXAMINED);
    struct bytes word = bytes_word(&start);
    if (word.length < 2 || value_is_quote(word.data[1]) || word.data[1] == '\\' || bytes_starts_with(word, "[]string{"))
        return false;
    struct bytes after_closing = word;
    bytes_cut(&after_closing, opening == '[' ? ']' : '}');
    if (after_closing.length)
        return !ascii_is_one_of(after_closing.data[0], ",;]})\"\\");
    return setting->meaning.kind == SECRET_PASSWORD && opening == '{';
}

/* A value may start on the next line only in JSON, XML and YAML. In a log, the next line is another message. */
static bool may_open_block(const struct secret_scan *scan, const struct scanned_setting *setting) {
    bool on_next_line = ascii_is_control(ascii_at(setting->value, 0)) || bytes_starts_with(setting->value, "\\n");
    if (!on_next_line)
        return !is_bracketed_scalar(setting);
    return setting->quote_length || setting->separator == '>' || (scan->at_first_token && setting->separator == ':');
}

static void mask_setting(struct secret_scan *scan, struct scanned_setting *setting) {
    setting->meaning = resolve_meaning(scan, setting);
    if (setting->meaning.kind == SECRET_NONE)
        return;
    setting_syntax_skip_quote(scan, setting);
    if (may_open_block(scan, setting) && config_block_open(scan, setting->value, setting->meaning))
        return;
    if (setting->separator == '{')
        return;
    if (setting->meaning.role == NAME_GROUP) {
        /* The group has a scalar: environment=production is harmless, and tokens=... may be one token. */
        if (setting->meaning.kind == SECRET_ENVIRONMENT)
            return;
        setting->meaning.role = NAME_WEAK;
    }
    setting_value_mask(scan, setting);
}

/* Adds the second word of "Secret ID", "Unseal Key 1" and "Environment Variables", as Nomad, Vault and kubectl print
 * them, to the name. */
static void extend_name(struct scanned_setting *setting, struct bytes *rest) {
    struct bytes name = setting->name;
    if (ascii_at(*rest, 0) != ' ')
        return;
    if (!bytes_is(name, "Secret") && !bytes_is(name, "Key") && !bytes_is(name, "Environment"))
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

/* Masks setPassword("...") and login("user", "..."), in the source lines that a stack trace quotes. */
static void mask_call_argument(struct secret_scan *scan, struct bytes function, struct bytes arguments) {
    struct name_meaning meaning = scan_name_meaning(scan, function);
    bool takes_user = bytes_ends_with(function, "login") || bytes_ends_with(function, "Login") ||
                      bytes_ends_with(function, "Auth") || bytes_ends_with(function, "auth") ||
                      bytes_ends_with(function, "Credentials");
    if (meaning.role != NAME_SECRET && !takes_user)
        return;
    struct value_style style = {0};
    arguments = bytes_skip(arguments, value_opening_quote(arguments, &style));
    struct bytes value = value_extent(arguments, style);
    if (takes_user) {
        arguments = bytes_skip(arguments, value.length + 1);
        if (!bytes_consume(&arguments, ","))
            return;
        arguments = ascii_skip(arguments, ascii_is_blank);
        size_t quote_length = value_opening_quote(arguments, &style);
        if (!quote_length)
            return;
        value = value_extent(bytes_skip(arguments, quote_length), style);
        meaning.kind = SECRET_PASSWORD;
    }
    if (value_is_credential(value, meaning.kind))
        scan_mask(scan, value, meaning.kind);
}

void setting_after_word(struct secret_scan *scan, struct bytes word, struct bytes rest) {
    if (ascii_is_digit(word.data[0]) && ascii_is_digit(word.data[word.length - 1]))
        return; /* a timestamp or a number */
    char next = ascii_at(rest, 0);
    if (next == '(' && value_is_quote(ascii_at(rest, 1)))
        mask_call_argument(scan, word, bytes_skip(rest, 1));
    bool is_flag = word.data[0] == '-';
    if ((next == '/' || next == '(' || next == ')') && !is_flag)
        return; /* a path or a call, like most words of a stack dump */

    struct scanned_setting setting = {.name = word, .before = scan_byte_before(scan, word.data)};
    extend_name(&setting, &rest);
    bool has_separator = setting_syntax_parse(scan, &setting, rest);
    if (has_separator && !(is_flag && setting.separator == '{'))
        mask_setting(scan, &setting);
    else if (starts_variables(word))
        scan->variables_follow = true;
    else if (scan->at_first_token && next == ' ' && (bytes_is(word, "variable") || bytes_is(word, "output")))
        scan->pair_kind = pair_kind(scan, bytes_skip(rest, 1)); /* Terraform's variable "password" { */
    else if (is_flag && word.length > 1)
        setting_flag_start(scan, &setting, rest);
    else if (ascii_is_blank(next))
        setting_spaced_mask(scan, &setting, rest);
}
