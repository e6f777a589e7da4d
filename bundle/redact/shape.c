#include "redact/shape.h"

#include <strings.h>

#include "base/ascii.h"

enum { SHORTEST_TOKEN = 20, PEM_HEADER_LINES = 5, PEM_LINE = 40, LONGEST_USER = 15, LONGEST_PASSWORD = 256 };

static bool is_jwt(struct bytes token) {
    return memchr(token.data, '.', token.length) || token.length > 200;
}

static bool is_upper_or_digit(char c) {
    return ascii_is_upper(c) || ascii_is_digit(c);
}

static bool is_aws_key(struct bytes token) {
    return ascii_run(token, is_upper_or_digit).length == 20;
}

/* Before 1.10. A method on a receiver called `s` has fewer capitals. */
static bool is_old_vault_token(struct bytes token) {
    struct bytes body = ascii_run(bytes_skip(token, 2), ascii_is_alnum);
    size_t capitals = ascii_count(body, ascii_is_upper);
    return body.length == 24 && (capitals >= 7 || (capitals >= 3 && ascii_count(body, ascii_is_digit)));
}

static bool is_mixed(struct bytes token) {
    return ascii_count(bytes_skip(token, 4), is_upper_or_digit) * 5 >= token.length;
}

static bool is_random(struct bytes token) {
    return token.length >= 32 && value_looks_random(token);
}

static const struct shape {
    const char *prefix;
    enum secret_kind kind;
    bool (*fits)(struct bytes token);
} shapes[] = {
    {"eyJ", SECRET_JWT, is_jwt},
    {"LS0tLS1CRUdJTi", SECRET_PEM, is_mixed}, /* "-----BEGIN" in base64, as in a kubeconfig */
    {"hvs.", SECRET_TOKEN, is_mixed},
    {"hvb.", SECRET_TOKEN, is_mixed},
    {"hvr.", SECRET_TOKEN, is_mixed},
    {"s.", SECRET_TOKEN, is_old_vault_token},
    {"b.AAAA", SECRET_TOKEN, is_mixed},
    {"AKIA", SECRET_KEY, is_aws_key},
    {"ASIA", SECRET_KEY, is_aws_key},
    {"AIza", SECRET_KEY, is_random},
    {"ya29.", SECRET_TOKEN, is_mixed},
    {"ghp_", SECRET_TOKEN, is_mixed},
    {"gho_", SECRET_TOKEN, is_mixed},
    {"ghs_", SECRET_TOKEN, is_mixed},
    {"ghu_", SECRET_TOKEN, is_mixed},
    {"ghr_", SECRET_TOKEN, is_mixed},
    {"github_pat_", SECRET_TOKEN, is_mixed},
    {"glpat-", SECRET_TOKEN, is_mixed},
    {"npm_", SECRET_TOKEN, is_random},
    {"xoxb-", SECRET_TOKEN, is_mixed},
    {"xoxp-", SECRET_TOKEN, is_mixed},
    {"sk_live_", SECRET_KEY, is_mixed},
    {"rk_live_", SECRET_KEY, is_mixed},
    {"sk-", SECRET_KEY, is_random},
};

static bool take_token(struct scan *scan, struct bytes text, enum secret_kind kind, bool (*fits)(struct bytes)) {
    struct value_style style = {.end = VALUE_TOKEN};
    struct bytes token = value_find(text, style);
    if (!fits(token))
        return false;
    scan_take(scan, text, token, style, kind);
    return true;
}

static bool take_known_token(struct scan *scan, struct bytes text, struct bytes word) {
    for (const struct shape *shape = shapes; shape < shapes + COUNT_OF(shapes); shape++) {
        if (shape->prefix[0] != word.data[0] || shape->prefix[1] != word.data[1] ||
            !bytes_starts_with(word, shape->prefix) || !shape->fits(word))
            continue;
        /* These stand in paths and before `=`, so only a base64 text goes on past its word. */
        struct value_style style = {.end = VALUE_TOKEN};
        bool goes_on = shape->kind == SECRET_PEM || word.length > 512;
        scan_take(scan, text, goes_on ? value_find(text, style) : word, style, shape->kind);
        return true;
    }
    return false;
}

static bool is_bearer_token(struct bytes token) {
    return token.length >= 8 && !value_is_prose(token) && ascii_count(token, is_upper_or_digit);
}

static bool is_basic_token(struct bytes token) {
    return token.length >= 8 && token.length % 4 == 0 && ascii_all(token, ascii_is_base64) &&
           ascii_count(token, ascii_is_upper) >= 2 && ascii_count(token, ascii_is_lower);
}

static bool is_uuid_or_random(struct bytes token) {
    bool is_uuid = token.length == 36 && ascii_count(token, ascii_is_hex) == 32 && token.data[8] == '-';
    return is_uuid || value_looks_random(token);
}

/* SQL's PASSWORD '…' and IDENTIFIED BY '…', as a failed or slow statement is logged. */
static bool take_sql_password(struct scan *scan, struct bytes word, struct bytes rest) {
    bool names_it = bytes_is(word, "PASSWORD") || (bytes_is(word, "IDENTIFIED") && bytes_consume(&rest, "BY "));
    struct value_style style = {.in_quotes = scan->in_quotes};
    if (!names_it || ascii_at(rest, 0) != '\'')
        return false;
    rest = bytes_skip(rest, value_opening(rest, &style));
    scan_take(scan, rest, value_find(rest, style), style, SECRET_PASSWORD);
    return true;
}

static bool take_after_word(struct scan *scan, struct bytes ahead, struct bytes word) {
    struct bytes rest = bytes_skip(ahead, word.length + 1);
    if (bytes_is(word, "hooks.slack.com") && bytes_consume(&rest, "services/"))
        return take_token(scan, rest, SECRET_URL, is_bearer_token);
    if (ascii_at(ahead, word.length) != ' ')
        return false;
    if (bytes_ends_with(word, "-----BEGIN")) {
        scan->pem_lines = PEM_HEADER_LINES;
        scan->pem_body = false;
        return true;
    }
    if (take_sql_password(scan, word, rest))
        return true;
    if (bytes_is(word, "Bearer") || bytes_is(word, "bearer"))
        return take_token(scan, rest, SECRET_AUTHORIZATION, is_bearer_token);
    if (bytes_is(word, "token")) /* "ACL not found for token ..." */
        return take_token(scan, rest, SECRET_TOKEN, is_uuid_or_random);
    return bytes_is(word, "Basic") && take_token(scan, rest, SECRET_AUTHORIZATION, is_basic_token);
}

bool shape_in_word(struct scan *scan, struct bytes ahead, struct bytes word) {
    for (size_t i = 0; i + SHORTEST_TOKEN <= word.length; i++) {
        bool starts = i == 0 || !ascii_is_alnum(word.data[i - 1]);
        if (starts && take_known_token(scan, bytes_skip(ahead, i), bytes_skip(word, i)))
            return true;
    }
    return word.length >= 5 && take_after_word(scan, ahead, word);
}

/* A block that was cut off ends by itself, and a log's prefix on each of its lines stays. */
bool shape_pem_step(struct scan *scan, struct bytes ahead) {
    if (bytes_starts_with(ahead, "-----END")) {
        scan->pem_lines = 0;
        return false;
    }
    if (bytes_starts_with(ahead, "-----") && !bytes_starts_with(ahead, "-----BEGIN")) {
        scan->at += 5;
        return true;
    }
    struct bytes run = ascii_run(ahead, ascii_is_base64), rest = bytes_skip(ahead, run.length);
    while (run.length && bytes_consume(&rest, "\\/")) {
        rest = ascii_skip(rest, ascii_is_base64);
        run.length = ahead.length - rest.length;
    }
    bool ends_line = ascii_is_one_of(ascii_at(rest, 0), "\r\n\\\"") || bytes_starts_with(bytes_trim(rest), "-----END");
    bool is_last_line = scan->pem_body && ends_line && run.length && run.length % 4 == 0;
    if (run.length < PEM_LINE && !is_last_line && !(ends_line && value_looks_random(run)))
        return false;
    scan_mask(scan, run, scan->pem_body ? SECRET_NONE : SECRET_PEM);
    scan->at += run.length;
    scan->pem_body = true;
    scan->pem_lines = 3; /* this line's end may be escaped, and followed by a real one */
    return true;
}

static bool is_address_byte(char c) {
    return (uint8_t)c > ' ' && c != '"';
}

/* What stands before the @. People leave / and @ unescaped in passwords, so only a port or a host ends the search. */
static struct bytes find_userinfo(struct bytes address) {
    size_t colon = 0, at_sign = 0;
    for (size_t i = 0; i < address.length && is_address_byte(address.data[i]); i++) {
        char c = address.data[i];
        if (c == '@') {
            at_sign = i;
        } else if (c == ':' && bytes_starts_with(bytes_skip(address, i), "://")) {
            break;
        } else if (c == ':' && !colon) {
            colon = i + 1;
        } else if (ascii_is_one_of(c, "/?#,")) {
            struct bytes port = {address.data + colon, i - colon};
            if (at_sign || !colon || address.data[0] == '[' || (port.length && ascii_all(port, ascii_is_digit)))
                break;
        }
    }
    return bytes_prefix(address, at_sign);
}

static bool take_userinfo(struct scan *scan, struct bytes address) {
    struct bytes userinfo = find_userinfo(address), password = userinfo;
    struct bytes user = bytes_cut(&password, ':');
    if (userinfo.length == 0 || bytes_is(userinfo, "git"))
        return false;
    bool user_is_token = password.length == 0 || user.length > LONGEST_USER;
    scan_mask(scan, password, SECRET_URL);
    if (user_is_token)
        scan_mask(scan, user, password.length ? SECRET_NONE : SECRET_URL);
    scan_move_to(scan, userinfo.data + userinfo.length);
    return true;
}

/* user:password@tcp(host), as Go's MySQL driver writes it, and user:password@host:port. */
static bool take_bare_password(struct scan *scan, struct bytes rest) {
    struct bytes near = bytes_prefix(rest, LONGEST_PASSWORD);
    if (!memchr(near.data, '@', near.length))
        return false;
    struct bytes run = ascii_run(near, is_address_byte);
    ptrdiff_t at_sign = bytes_find_last(run, '@');
    if (at_sign <= 0)
        return false;
    struct bytes password = bytes_prefix(run, (size_t)at_sign), place = bytes_skip(run, (size_t)at_sign + 1);
    struct bytes host = ascii_run(place, ascii_is_word), after = bytes_skip(place, host.length);
    struct bytes port = ascii_run(bytes_skip(after, 1), ascii_is_alnum);
    bool is_driver = ascii_at(after, 0) == '(' && ascii_is_among(host, "tcp tcp6 unix ");
    bool has_port = ascii_at(after, 0) == ':' && port.length && port.length <= 5 && ascii_all(port, ascii_is_digit);
    if ((!is_driver && (!has_port || bytes_contains(password, "/"))) || bytes_contains(password, "://"))
        return false;
    scan_mask(scan, password, SECRET_URL);
    scan_move_to(scan, place.data);
    return true;
}

static bool consume_escape(struct bytes *text, const char *escape) {
    bool found = text->length >= 3 && strncasecmp(text->data, escape, 3) == 0;
    *text = bytes_skip(*text, found ? 3 : 0);
    return found;
}

bool shape_escaped_credentials(struct scan *scan, struct bytes ahead) {
    if (!consume_escape(&ahead, "%3A") || !consume_escape(&ahead, "%2F") || !consume_escape(&ahead, "%2F"))
        return false;
    struct bytes rest = ascii_run(bytes_prefix(ahead, LONGEST_PASSWORD), is_address_byte);
    for (const char *password = NULL; rest.length && rest.data[0] != '&' && !consume_escape(&rest, "%2F");) {
        const char *at = rest.data;
        if (password && consume_escape(&rest, "%40")) {
            scan_mask(scan, (struct bytes){password, (size_t)(at - password)}, SECRET_URL);
            scan_move_to(scan, rest.data);
            return true;
        }
        if (!password && consume_escape(&rest, "%3A"))
            password = rest.data;
        else
            rest = bytes_skip(rest, 1);
    }
    return false;
}

bool shape_credentials(struct scan *scan, struct bytes ahead) {
    struct bytes rest = bytes_skip(ahead, 1);
    if (bytes_consume(&rest, "//") || bytes_consume(&rest, "\\/\\/"))
        return take_userinfo(scan, rest);
    return ascii_is_alnum(scan_before(scan, ahead.data)) && take_bare_password(scan, rest);
}
