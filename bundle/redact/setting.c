#include "redact/setting.h"

#include "base/ascii.h"
#include "redact/block.h"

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
        return value_is_prose(value) && (ascii_at(after, 0) == ':' || bytes_is(value, "EOF") ||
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
    struct bytes start = value_leading_key(text);
    if (in_query(scan, setting) && start.length >= 16 && !memchr(start.data, '/', start.length))
        return true;
    return value_looks_random(start) && !ascii_is_one_of(ascii_at(text, start.length), ".:@");
}

static bool stays(const struct scan *scan, const struct setting *setting, struct bytes value, bool quoted) {
    if (value_is_harmless(value, setting->meaning.kind))
        return true;
    if (setting->separator == ' ')
        return value.data[0] == '-' || (!quoted && ascii_is_among(value, "flag option argument is or and to "));
    struct bytes after = bytes_skip(setting->value, (size_t)(value.data - setting->value.data) + value.length);
    if (!in_sentence(scan, setting))
        return false;
    bool is_quoted_sentence = setting->meaning.kind == SECRET_TOKEN && memchr(value.data, ' ', value.length);
    return quoted ? is_quoted_sentence : is_sentence_word(setting, value, after);
}

static bool take_value(struct scan *scan, const struct setting *setting) {
    struct value_style style = {.end = bare_end(scan, setting), .in_quotes = scan->in_quotes};
    size_t opening = value_opening(setting->value, &style);
    struct bytes text = bytes_skip(setting->value, opening);
    bool closes_string = opening == 1 && style.quote == '"' && scan->in_quotes && !ascii_is_alnum(ascii_at(text, 0));
    if (closes_string || bytes_starts_with(text, "-----BEGIN"))
        return false;
    bool has_scheme = skip_scheme(&text, &style);
    if (setting->meaning.role == NAME_AMBIGUOUS && !is_likely_key(scan, setting, text))
        return false;
    if (!opening && setting->spaced && bytes_ends_with(setting->name, "ookie"))
        style.end = VALUE_LINE;
    struct bytes value = value_find(text, style);
    if (stays(scan, setting, value, opening || has_scheme))
        return false;
    scan_take(scan, text, value, style, setting->meaning.kind);
    return true;
}

/* Reads from the end of the name to the start of the value. */
static bool find_separator(struct setting *setting, struct bytes rest) {
    struct value_style style = {0};
    setting->quote = value_opening(rest, &style);
    struct bytes tight = bytes_skip(rest, setting->quote);
    rest = ascii_skip(tight, ascii_is_blank);
    bool spaced_before = rest.length < tight.length;
    char c = ascii_at(rest, 0), next = ascii_at(rest, 1);
    if (bytes_consume(&rest, "=>") || bytes_consume(&rest, "%3D") || bytes_consume(&rest, "%3d"))
        c = '=';
    else if ((c == '=' && next != '=') || (c == '>' && setting->before == '<') ||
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

static void note_pair(struct scan *scan, struct bytes value) {
    struct value_style style = {0};
    struct bytes name = ascii_run(bytes_skip(value, value_opening(value, &style)), ascii_is_word);
    struct name_meaning meaning = name_meaning(name);
    scan->pair = meaning.role == NAME_SECRET ? meaning.kind : SECRET_NONE;
    /* "vault.auth.password" names a metric, whose value is a count. */
    if (scan->pair == SECRET_PASSWORD && memchr(name.data, '.', name.length))
        scan->pair = SECRET_TOKEN;
}

static void decide_meaning(struct scan *scan, struct setting *setting) {
    struct name_meaning meaning = name_meaning(setting->name);
    if (meaning.role == NAME_OF_PAIR || bytes_is(setting->name, "key"))
        note_pair(scan, setting->value);
    if (meaning.role == NAME_PAIR_VALUE && scan->pair) {
        meaning = (struct name_meaning){NAME_SECRET, scan->pair};
        scan->pair = SECRET_NONE;
    } else if (meaning.role != NAME_SECRET && is_variable(scan, setting)) {
        meaning = (struct name_meaning){NAME_SECRET, SECRET_ENVIRONMENT};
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
    if (setting->meaning.role != NAME_GROUP && setting->separator != '{')
        take_value(scan, setting);
}

/* Programs that take a password after a one-letter flag. */
static const struct short_flag {
    const char *programs, *flag;
    bool attached;
} short_flags[] = {
    {"mysql mysqldump mysqladmin mariadb mariadb-dump ", "-p", true},
    {"sshpass mongo mongosh mongodump ", "-p", false},
    {"redis-cli valkey-cli ", "-a", false},
};

static void note_program(struct scan *scan, struct bytes word) {
    if (word.length < 5 || !ascii_is_one_of(word.data[0], "msrv"))
        return;
    for (size_t i = 0; i < COUNT_OF(short_flags); i++) {
        if (ascii_is_among(word, short_flags[i].programs))
            scan->short_flag = &short_flags[i];
    }
}

static void note_flag(struct scan *scan, struct setting *setting, struct bytes rest) {
    struct name_meaning meaning = name_meaning(setting->name);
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
    bool has_login = bytes_is(setting->name, "-u") || bytes_is(setting->name, "--user");
    if (has_login)
        meaning = (struct name_meaning){NAME_OF_PAIR, SECRET_PASSWORD};
    bool stands_alone = setting->quote ? is_quote(setting->before) : (uint8_t)ascii_at(rest, 0) <= ' ';
    if (!stands_alone || (meaning.role != NAME_SECRET && meaning.role != NAME_AMBIGUOUS && !has_login))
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
    if (find_separator(&setting, rest) && !(word.data[0] == '-' && setting.separator == '{'))
        take_setting(scan, &setting);
    else if (bytes_is(word, "env") || bytes_is(word, "export") || bytes_is(word, "-e") || bytes_is(word, "--env"))
        scan->variables_follow = true;
    else if (word.data[0] == '-' && word.length > 1)
        note_flag(scan, &setting, rest);
    else
        note_program(scan, word);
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
    if (ahead.data[0] == ']')
        return false;
    if (setting.meaning.role != NAME_OF_PAIR)
        return take_value(scan, &setting);

    /* curl's -u and etcdctl's --user take user:password. */
    struct value_style style = {.end = VALUE_WORD, .in_quotes = scan->in_quotes};
    struct bytes password = value_find(bytes_skip(ahead, value_opening(ahead, &style)), style);
    bytes_cut(&password, ':');
    if (!ascii_all(password, ascii_is_digit))
        scan_mask(scan, password, SECRET_PASSWORD);
    return false;
}
