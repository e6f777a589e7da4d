#include "redact/setting.h"

#include "base/ascii.h"
#include "redact/block.h"
#include "redact/phrase.h"
#include "redact/randomness.h"

/* A weak name may be refused and repeated, so its value is judged by its start. */
enum { MAX_WEAK_VALUE = 128 };

struct setting {
    struct bytes name;
    struct name_meaning meaning;
    char before;        /* the byte before the name */
    char separator;     /* ' ' after a flag */
    size_t quote;       /* the length of the quote that closes the name */
    bool spaced;        /* after the separator */
    struct bytes value; /* and all that can be seen after it */
};

static bool is_quote(char c) {
    return c == '"' || c == '\'';
}

static bool in_query(const struct scan *scan, const struct setting *setting) {
    if (setting->separator != '=')
        return false;
    struct bytes passed = bytes_prefix(scan->in, (size_t)(setting->name.data - scan->in.data));
    return ascii_is_one_of(setting->before, "?&") || bytes_ends_with(passed, "\\u0026");
}

/* "failed to renew token: permission denied" is a sentence, and holds no token. */
static bool in_sentence(const struct scan *scan, const struct setting *setting) {
    return setting->separator == ':' && setting->spaced && !setting->quote && !scan->first;
}

static enum value_end bare_end(const struct scan *scan, const struct setting *setting) {
    bool is_argument = setting->name.data[0] == '-' || name_is_variable(setting->name);
    if (setting->separator == '>')
        return VALUE_ELEMENT;
    if (in_query(scan, setting))
        return VALUE_QUERY;
    if (setting->quote && setting->separator == ':')
        return VALUE_ITEM;
    if (setting->spaced && scan->first && setting->separator != ' ')
        return VALUE_LINE;
    if (setting->before == '\0' || (is_argument && setting->before == '"'))
        return VALUE_ARGUMENT;
    return VALUE_WORD;
}

/* The scheme of an Authorization header stays: it tells a reader how the client tried to log in. */
static bool skip_scheme(struct bytes *text, struct value_style *style) {
    struct bytes scheme = ascii_run(*text, ascii_is_word);
    bool has_fields = ascii_is_among(scheme, "digest oauth aws4-hmac-sha256 ");
    if (ascii_at(*text, scheme.length) != ' ' ||
        !(has_fields || ascii_is_among(scheme, "bearer basic token negotiate ntlm apikey ")))
        return false;
    *text = ascii_skip(bytes_skip(*text, scheme.length), ascii_is_blank);
    if (has_fields && style->end != VALUE_QUOTED)
        style->end = VALUE_LINE;
    return true;
}

static bool is_sentence_word(const struct setting *setting, struct bytes value, struct bytes after) {
    struct bytes word = ascii_run(value, ascii_is_word);
    if (setting->meaning.kind == SECRET_PASSWORD)
        return (value_is_prose(value) || bytes_is(value, "i/o")) &&
               (ascii_at(after, 0) == ':' || bytes_is(value, "EOF") ||
                (ascii_at(after, 0) == ' ' && ascii_is_letter(ascii_at(after, 1)) &&
                 !bytes_contains(bytes_word(&after), "=")));
    char next = ascii_at(value, word.length);
    bool is_next_field = (next == '=' || next == ':') && word.length < 24 && word.length + 2 < value.length;
    bool names_error = ascii_at(after, 0) == ':' && ascii_all(value, ascii_is_letter);
    return value.length < 8 || value_is_prose(value) || names_error ||
           (is_next_field && setting->meaning.kind != SECRET_AUTHORIZATION);
}

/* Decided by the value's start alone, so that "key=key=key=..." is not read to its end for each of them. */
static bool is_likely_key(const struct scan *scan, const struct setting *setting, struct bytes text) {
    struct bytes start = randomness_leading_key(text);
    if (in_query(scan, setting) && start.length >= 16 && !memchr(start.data, '/', start.length))
        return true;
    return randomness_is_key(start) && !ascii_is_one_of(ascii_at(text, start.length), ".:@");
}

static bool is_resource_name_byte(char c) {
    return ascii_is_lower(c) || ascii_is_digit(c) || c == '-';
}

static bool is_prose_byte(char c) {
    return ascii_is_lower(c) || c == ' ';
}

/* The rest of a short line, and what stands before `place` in it. */
static bool line_contains(const struct scan *scan, const struct setting *setting, const char *text) {
    enum { NEARBY = 200 };
    struct bytes behind = scan_behind(scan, setting->name.data);
    behind = bytes_skip(behind,
                        MAX((size_t)(bytes_find_last(behind, '\n') + 1), behind.length - MIN(behind.length, NEARBY)));
    return bytes_contains(behind, text) || bytes_contains(bytes_prefix(setting->value, NEARBY), text);
}

/* Some words for secrets have a second meaning, which the value and the line can show. */
static bool has_other_meaning(const struct scan *scan, const struct setting *setting, struct bytes value) {
    struct bytes name = setting->name;
    if (bytes_is(name, "secret")) /* the name of one, in Kubernetes */
        return ascii_all(value, is_resource_name_byte) && bytes_contains(value, "-") && !randomness_is_key(value) &&
               !randomness_is_uuid(value) &&
               (scan_is_in_label(scan, value) || line_contains(scan, setting, "namespace"));
    if (bytes_is(name, "PASS") && setting->separator == ':') /* a test's result */
        return bytes_ends_with(scan_behind(scan, name.data), "--- ");
    if (bytes_is(name, "pass")) /* of a compiler or a garbage collector */
        return !scan->first && !setting->quote && value.length <= 6 && ascii_all(value, ascii_is_lower) &&
               !line_contains(scan, setting, "user");
    bool may_be_sentence = ascii_is_among(name, "authorization credential credentials token ");
    return may_be_sentence && ascii_all(value, is_prose_byte) && bytes_contains(value, " ");
}

static bool stays(const struct scan *scan, const struct setting *setting, struct bytes value, bool quoted) {
    if (value_is_harmless(value, setting->meaning.kind) || has_other_meaning(scan, setting, value))
        return true;
    if (setting->meaning.role == NAME_WEAK && !value_is_credential(value, setting->meaning.kind))
        return true;
    if (setting->separator == ' ')
        return value.data[0] == '-' || (!quoted && ascii_is_among(value, "flag option argument is or and to "));
    struct bytes after = bytes_skip(setting->value, (size_t)(value.data - setting->value.data) + value.length);
    if (!in_sentence(scan, setting))
        return false;
    bool is_quoted_sentence = setting->meaning.kind == SECRET_TOKEN && memchr(value.data, ' ', value.length);
    return quoted ? is_quoted_sentence : is_sentence_word(setting, value, after);
}

/* What a language writes before a value: Python's b'', Rust's Some(), XML's CDATA, YAML's anchors and tags. */
static struct bytes skip_value_prefix(const struct setting *setting, struct value_style *style) {
    struct bytes text = setting->value;
    if (ascii_is_one_of(ascii_at(text, 0), "bru") && ascii_at(text, 1) == '\'')
        return bytes_skip(text, 1);
    if (bytes_consume(&text, "<![CDATA[")) {
        style->end = VALUE_CDATA;
        return text;
    }
    if (bytes_consume(&text, "Some("))
        return text;
    if (style->end == VALUE_LINE && (bytes_consume(&text, "!!") || bytes_consume(&text, "&"))) {
        text = ascii_skip(text, ascii_is_word);
        if (bytes_consume(&text, " "))
            return text;
    }
    return setting->value;
}

static bool take_value(struct scan *scan, const struct setting *setting) {
    struct value_style style = {.end = bare_end(scan, setting), .in_quotes = scan->in_quotes};
    struct bytes text = skip_value_prefix(setting, &style);
    size_t opening = value_opening(text, &style);
    text = bytes_skip(text, opening);
    bool closes_string = opening == 1 && style.quote == '"' && scan->in_quotes && !ascii_is_alnum(ascii_at(text, 0));
    if (closes_string || bytes_starts_with(text, "-----BEGIN"))
        return false;
    bool has_scheme = skip_scheme(&text, &style);
    if (setting->meaning.role == NAME_AMBIGUOUS && !is_likely_key(scan, setting, text))
        return false;
    if (!opening && setting->spaced && bytes_ends_with(setting->name, "ookie"))
        style.end = VALUE_LINE;
    struct bytes value =
        value_find(setting->meaning.role == NAME_WEAK ? bytes_prefix(text, MAX_WEAK_VALUE) : text, style);
    if (stays(scan, setting, value, opening || has_scheme))
        return false;
    if (setting->meaning.role == NAME_WEAK)
        value = value_find(text, style);
    scan_take(scan, text, value, style, setting->meaning.kind);
    return true;
}

/* define('DB_PASSWORD', 'x'), and a pair in Python. `rest` starts with the comma. */
static bool is_call_with_value(const struct scan *scan, const struct setting *setting, struct bytes rest) {
    return setting->quote == 1 && scan_before(scan, setting->name.data - is_quote(setting->before)) == '(' &&
           is_quote(ascii_at(ascii_skip(bytes_skip(rest, 1), ascii_is_blank), 0));
}

/* Reads from the end of the name to the start of the value. */
static bool find_separator(const struct scan *scan, struct setting *setting, struct bytes rest) {
    struct value_style style = {0};
    setting->quote = value_opening(rest, &style);
    struct bytes tight = bytes_skip(rest, setting->quote);
    if (setting->quote || setting->before == '[') /* user[password]=, environ["TOKEN"] = */
        bytes_consume(&tight, "]");
    rest = ascii_skip(tight, ascii_is_blank);
    bool spaced_before = rest.length < tight.length;
    char c = ascii_at(rest, 0), next = ascii_at(rest, 1);
    if (bytes_consume(&rest, "=>") || bytes_consume(&rest, ":= "))
        c = '=';
    else if ((c == '=' && next != '=') || (c == ',' && is_call_with_value(scan, setting, rest)) ||
             (c == '>' && setting->before == '<') ||
             (c == ':' && next != ':' && next != '=' && !bytes_starts_with(rest, "://")))
        rest = bytes_skip(rest, 1);
    else if (c != '{' || !spaced_before)
        return false;
    setting->separator = c;
    setting->value = ascii_skip(rest, ascii_is_blank);
    setting->spaced = setting->value.length < rest.length;
    if (c == ':' && !setting->spaced && !setting->quote && ascii_is_one_of(setting->before, ":/"))
        return false; /* part of an ARN, an image's name or an address */
    return c != '=' || spaced_before || !setting->spaced || is_quote(ascii_at(setting->value, 0));
}

static bool is_variable(const struct scan *scan, const struct setting *setting) {
    struct bytes name = setting->name;
    return setting->separator == '=' && !setting->spaced && name_is_variable(name) && !name_tunes_runtime(name) &&
           (scan->first || scan->variables_follow || memchr(name.data, '_', name.length));
}

static enum secret_kind pair_kind(struct scan *scan, struct bytes value) {
    struct value_style style = {0};
    struct bytes name = ascii_run(bytes_skip(value, value_opening(value, &style)), ascii_is_word);
    struct name_meaning meaning = name_meaning_cached(&scan->redactor->names, name);
    if (meaning.role != NAME_SECRET)
        return SECRET_NONE;
    /* "vault.auth.password" names a metric, whose value is a count. */
    return meaning.kind == SECRET_PASSWORD && memchr(name.data, '.', name.length) ? SECRET_TOKEN : meaning.kind;
}

/* {"value": "...", "name": "password"} */
static enum secret_kind later_pair_kind(struct scan *scan, struct bytes text) {
    enum { MAX_PAIR = 512 };
    struct value_style style = {.in_quotes = scan->in_quotes};
    size_t quote = value_opening(text, &style);
    if (!quote)
        return SECRET_NONE;
    text = bytes_prefix(bytes_skip(text, quote), MAX_PAIR);
    text = bytes_skip(text, value_find(text, style).length + quote);
    bytes_consume(&text, ",");
    text = ascii_skip(text, ascii_is_blank);
    text = bytes_skip(text, value_opening(text, &style));
    struct setting next = {.name = ascii_run(text, ascii_is_word), .before = ' '};
    if (!ascii_is_among(next.name, "name key ") || !find_separator(scan, &next, bytes_skip(text, next.name.length)))
        return SECRET_NONE;
    return pair_kind(scan, next.value);
}

/* "API key: ...", where the word before counts too. */
static struct name_meaning meaning_with_word_before(const struct scan *scan, const struct setting *setting,
                                                    struct name_meaning alone) {
    enum { MAX_WORD_BEFORE = 12 };
    size_t length = MIN(scan_behind(scan, setting->name.data).length, MAX_WORD_BEFORE);
    struct name_meaning both = name_meaning((struct bytes){setting->name.data - length, length + setting->name.length});
    return both.role == NAME_SECRET || both.role == NAME_PLAIN ? both : alone;
}

static void decide_meaning(struct scan *scan, struct setting *setting) {
    struct name_meaning meaning = name_meaning_cached(&scan->redactor->names, setting->name);
    if (meaning.role == NAME_OF_PAIR || bytes_is(setting->name, "key"))
        scan->pair = pair_kind(scan, setting->value);
    if (meaning.role == NAME_AMBIGUOUS && setting->before == ' ' && setting->spaced && !scan->first)
        meaning = meaning_with_word_before(scan, setting, meaning);
    if (meaning.role == NAME_PAIR_VALUE) {
        enum secret_kind kind = scan->pair ? scan->pair : later_pair_kind(scan, setting->value);
        meaning = (struct name_meaning){kind ? NAME_SECRET : NAME_PLAIN, kind};
        scan->pair = SECRET_NONE;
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

static void pass_closing_quote(struct scan *scan, const struct setting *setting) {
    if (setting->quote == 1 && scan->in.data[scan->at] == '"')
        scan->in_quotes = !scan->in_quotes;
    scan->at += setting->quote;
}

/* "{noop}abc" is a password, and no map. */
static bool only_starts_with_bracket(const struct setting *setting) {
    struct bytes rest = bytes_prefix(setting->value, 64), word = bytes_word(&rest);
    char c = ascii_at(setting->value, 0);
    if (setting->meaning.role != NAME_SECRET || setting->quote || (c != '[' && c != '{') || word.length < 2 ||
        is_quote(word.data[1]) || word.data[1] == '\\' || bytes_starts_with(word, "[]string{"))
        return false;
    bytes_cut(&word, c == '[' ? ']' : '}');
    return word.length ? !ascii_is_one_of(word.data[0], ",;]})\"\\")
                       : setting->meaning.kind == SECRET_PASSWORD && c == '{';
}

static void take_setting(struct scan *scan, struct setting *setting) {
    decide_meaning(scan, setting);
    if (setting->meaning.kind == SECRET_NONE)
        return;
    pass_closing_quote(scan, setting);
    char c = ascii_at(setting->value, 0);
    bool on_next_line = ascii_is_control(c) || bytes_starts_with(setting->value, "\\n");
    bool may_open = !on_next_line || setting->quote || (scan->first && setting->separator == ':');
    if (may_open && !only_starts_with_bracket(setting) && block_open(scan, setting->value, setting->meaning))
        return;
    if (setting->separator == '{')
        return;
    if (setting->meaning.role == NAME_GROUP && setting->meaning.kind != SECRET_ENVIRONMENT)
        setting->meaning.role = NAME_WEAK;
    if (setting->meaning.role != NAME_GROUP)
        take_value(scan, setting);
}

/* With only blanks after the name: a configuration's line, a table's row, or a sentence. */
static void take_spaced_value(struct scan *scan, struct setting *setting, struct bytes rest) {
    enum { MIN_NAME = 5, MAX_VALUE = 256 };
    struct bytes name = setting->name;
    if (name.length < MIN_NAME || !ascii_is_one_of(setting->before, " \t\n\""))
        return;
    struct name_meaning meaning = name_meaning_cached(&scan->redactor->names, name);
    if (meaning.role != NAME_SECRET)
        return;
    struct bytes text = ascii_skip(rest, ascii_is_blank);
    bool is_column = rest.length - text.length >= 2 || rest.data[0] == '\t' || bytes_consume(&text, "| ");
    if (!is_column && !bytes_consume(&text, "is ") && !bytes_consume(&text, "was "))
        bytes_consume(&text, "to ");
    struct value_style style = {.end = VALUE_WORD, .in_quotes = scan->in_quotes};
    text = ascii_skip(text, ascii_is_blank);
    size_t quote = value_opening(text, &style);
    text = bytes_skip(text, quote);
    struct bytes value = value_find(bytes_prefix(text, MAX_VALUE), style);
    if (!ascii_count(value, ascii_is_letter) || value_is_harmless(value, meaning.kind))
        return;

    bool is_secret = randomness_is_key(value) || randomness_is_uuid(value);
    if (meaning.kind == SECRET_PASSWORD || is_column)
        is_secret = is_secret || value_is_credential(value, meaning.kind);
    /* "password expired" is a sentence, but "bindpw swordfish" is not. */
    bool is_whole_line = scan->first && ascii_is_control(ascii_at(text, value.length + quote));
    if (is_whole_line && meaning.kind == SECRET_PASSWORD && ascii_is_lower(name.data[0]) && !bytes_contains(name, "."))
        is_secret = is_secret || is_column || quote || !bytes_is(name, "password");
    if (is_secret)
        scan_take(scan, text, value_find(text, style), style, meaning.kind);
}

static void note_flag(struct scan *scan, struct setting *setting, struct bytes rest) {
    struct name_meaning meaning = name_meaning_cached(&scan->redactor->names, setting->name);
    const struct short_flag *known = scan->short_flag;
    if (known && bytes_starts_with(setting->name, known->flag) && known->attached == (setting->name.length > 2)) {
        meaning = (struct name_meaning){NAME_SECRET, SECRET_PASSWORD};
        scan->short_flag = NULL;
        if (known->attached) {
            scan_move_to(scan, setting->name.data + 2);
            scan->flag = meaning;
            return;
        }
    }
    bool stands_alone = setting->quote ? is_quote(setting->before) : (uint8_t)ascii_at(rest, 0) <= ' ';
    if (!stands_alone || (meaning.role != NAME_SECRET && meaning.role != NAME_WEAK && meaning.role != NAME_AMBIGUOUS))
        return;
    pass_closing_quote(scan, setting);
    scan->flag = meaning;
    scan->flag_spans_lines = setting->quote || scan->first || ascii_at(rest, 0) == '\0';
}

/* "Secret ID = ..." and "Unseal Key 1: ...", as Nomad and Vault print them. */
static void extend_name(struct setting *setting, struct bytes *rest) {
    if (ascii_at(*rest, 0) != ' ' || !(bytes_is(setting->name, "Secret") || bytes_is(setting->name, "Key")))
        return;
    struct bytes next = ascii_run(bytes_skip(*rest, 1), ascii_is_word);
    if (bytes_is(next, "ID") || (next.length && ascii_all(next, ascii_is_digit))) {
        setting->name.length += next.length + 1;
        *rest = bytes_skip(*rest, next.length + 1);
    }
}

void setting_after_word(struct scan *scan, struct bytes word, struct bytes rest) {
    if (ascii_is_digit(word.data[0]) && ascii_is_digit(word.data[word.length - 1]))
        return;
    struct setting setting = {.name = word, .before = scan_before(scan, word.data)};
    extend_name(&setting, &rest);
    if (find_separator(scan, &setting, rest) && !(word.data[0] == '-' && setting.separator == '{'))
        take_setting(scan, &setting);
    else if (bytes_is(word, "env") || bytes_is(word, "export") || bytes_is(word, "-e") || bytes_is(word, "--env"))
        scan->variables_follow = true;
    else if (word.data[0] == '-' && word.length > 1)
        note_flag(scan, &setting, rest);
    else if (ascii_is_blank(ascii_at(rest, 0)))
        take_spaced_value(scan, &setting, rest);
}

bool setting_flag_step(struct scan *scan, struct bytes ahead) {
    bool continues = ahead.data[0] == '\\' && ascii_is_control(ascii_at(ahead, 1));
    if (ahead.data[0] == ',' || continues) {
        scan->flag_spans_lines |= continues;
        scan->at++;
        return true;
    }
    struct setting setting = {.name = bytes_of("-"), .meaning = scan->flag, .separator = ' ', .value = ahead};
    setting.before = scan_before(scan, ahead.data);
    scan->flag.role = NAME_PLAIN;
    return ahead.data[0] != ']' && take_value(scan, &setting);
}
