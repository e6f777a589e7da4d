#include "redact/detect/url_credentials.h"

#include "base/ascii.h"
#include "redact/classify/randomness.h"

enum { PEM_HEADER_LINES = 5, PEM_LINE = 40, MAX_USER_LENGTH = 15, MAX_PASSWORD_LENGTH = 256 };

static bool is_upper_or_digit(char c) {
    return ascii_is_upper(c) || ascii_is_digit(c);
}

static bool take_token(struct secret_scan *scan, struct bytes text, enum secret_kind kind, bool (*fits)(struct bytes)) {
    struct value_style style = {.end = VALUE_TOKEN};
    struct bytes token = value_extent(text, style);
    if (!fits(token))
        return false;
    scan_mask_value(scan, text, token, style, kind);
    return true;
}

static bool is_bearer_token(struct bytes token) {
    struct bytes after_name = token;
    bytes_cut(&after_name, '=');
    bool is_next_field = ascii_is_alnum(ascii_at(after_name, 0));
    return token.length >= 8 && !is_next_field && !value_is_prose(token) && ascii_count(token, is_upper_or_digit);
}

static bool is_basic_token(struct bytes token) {
    return token.length >= 8 && token.length % 4 == 0 && ascii_all(token, ascii_is_base64) &&
           ascii_count(token, ascii_is_upper) >= 2 && ascii_count(token, ascii_is_lower);
}

static bool is_pem_label_byte(char c) {
    return is_upper_or_digit(c) || c == ' ';
}

bool shape_after_word(struct secret_scan *scan, struct bytes word, struct bytes rest) {
    if (bytes_ends_with(word, "-----BEGIN")) {
        scan->pem_lines_left = PEM_HEADER_LINES;
        scan->in_pem_body = false;
        scan_move_to(scan, ascii_skip(bytes_prefix(rest, PEM_LINE), is_pem_label_byte).data);
        return true;
    }
    if (bytes_is(word, "Bearer") || bytes_is(word, "bearer"))
        return take_token(scan, rest, SECRET_AUTHORIZATION, is_bearer_token);
    return bytes_is(word, "Basic") && take_token(scan, rest, SECRET_AUTHORIZATION, is_basic_token);
}

/* A block that was cut off ends by itself, and a log's prefix on each of its lines stays. */
bool shape_pem_step(struct secret_scan *scan, struct bytes ahead) {
    if (bytes_starts_with(ahead, "-----END")) {
        scan->pem_lines_left = 0;
        return false;
    }
    if (bytes_starts_with(ahead, "-----") && !bytes_starts_with(ahead, "-----BEGIN")) {
        scan->pos += 5;
        return true;
    }
    struct bytes run = ascii_span(ahead, ascii_is_base64), rest = bytes_skip(ahead, run.length);
    while (run.length && bytes_consume(&rest, "\\/")) {
        rest = ascii_skip(rest, ascii_is_base64);
        run.length = ahead.length - rest.length;
    }
    bool ends_line = ascii_is_one_of(ascii_at(rest, 0), "\r\n\\\"") || bytes_starts_with(bytes_trim(rest), "-----END");
    bool is_last_line = scan->in_pem_body && ends_line && run.length && run.length % 4 == 0;
    if (run.length < PEM_LINE && !is_last_line && !(ends_line && randomness_is_key(run)))
        return false;
    scan_mask(scan, run, scan->in_pem_body ? SECRET_NONE : SECRET_PEM);
    scan->pos += run.length;
    scan->in_pem_body = true;
    scan->pem_lines_left = 3; /* this line's end may be escaped, and followed by a real one */
    return true;
}

static bool is_address_byte(char c) {
    return (uint8_t)c > ' ' && c != '"';
}

/* What stands before the @. People leave / and @ unescaped in passwords, so only a port or a host ends the search. */
static struct bytes find_userinfo(struct bytes address, bool path_may_have_at_sign) {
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
            if (at_sign || !colon || address.data[0] == '[' ||
                (path_may_have_at_sign && port.length && ascii_all(port, ascii_is_digit)))
                break;
        }
    }
    return bytes_prefix(address, at_sign);
}

/* A message that was truncated may end before the "@". */
static bool take_truncated_password(struct secret_scan *scan, struct bytes address) {
    struct bytes rest = ascii_skip(address, ascii_is_word);
    if (!bytes_consume(&rest, ":"))
        return false;
    struct bytes password = ascii_span(rest, ascii_is_alnum);
    rest = bytes_skip(rest, password.length);
    bool is_truncated = !rest.length || bytes_starts_with(rest, "...") || bytes_starts_with(rest, "…");
    if (!is_truncated || ascii_all(password, ascii_is_digit) || ascii_is_in_word_list(password, "port http https "))
        return false;
    scan_mask(scan, password, SECRET_URL);
    scan_move_to(scan, rest.data);
    return true;
}

static bool take_userinfo(struct secret_scan *scan, struct bytes address) {
    struct bytes before = scan_lookbehind(scan, scan->in.data + scan->pos);
    size_t start = before.length;
    while (start && ascii_is_letter(before.data[start - 1]))
        start--;
    bool is_database =
        ascii_is_in_word_list(bytes_skip(before, start), "postgres postgresql mysql redis rediss amqp amqps ");
    struct bytes userinfo = find_userinfo(address, !is_database), password = userinfo;
    struct bytes user = bytes_cut(&password, ':');
    if (userinfo.length == 0)
        return take_truncated_password(scan, address);
    if (bytes_is(userinfo, "git"))
        return false;
    bool user_is_token = password.length == 0 || user.length > MAX_USER_LENGTH;
    scan_mask(scan, password, SECRET_URL);
    if (user_is_token)
        scan_mask(scan, user, password.length ? SECRET_NONE : SECRET_URL);
    scan_move_to(scan, userinfo.data + userinfo.length);
    return true;
}

/* user:password@tcp(host), as Go's MySQL driver writes it, and user:password@host:port. */
static bool take_bare_password(struct secret_scan *scan, struct bytes rest) {
    struct bytes near = bytes_prefix(rest, MAX_PASSWORD_LENGTH);
    if (!memchr(near.data, '@', near.length))
        return false;
    struct bytes run = ascii_span(near, is_address_byte);
    ptrdiff_t at_sign = bytes_find_last(run, '@');
    if (at_sign <= 0)
        return false;
    struct bytes password = bytes_prefix(run, (size_t)at_sign), place = bytes_skip(run, (size_t)at_sign + 1);
    struct bytes host = ascii_span(place, ascii_is_word), after = bytes_skip(place, host.length);
    struct bytes port = ascii_span(bytes_skip(after, 1), ascii_is_alnum);
    bool is_driver = ascii_at(after, 0) == '(' && ascii_is_in_word_list(host, "tcp tcp6 unix ");
    bool has_port = ascii_at(after, 0) == ':' && port.length && port.length <= 5 && ascii_all(port, ascii_is_digit);
    bool is_port = password.length <= 5 && ascii_all(password, ascii_is_digit); /* id:port@host:port */
    /* With no port, it takes more to tell a password from an e-mail address or an image's tag. */
    bool is_credential = !bytes_starts_with(host, "sha") && !bytes_contains(password, ":") &&
                         value_is_credential(password, ascii_at(after, 0) == '/' ? SECRET_PASSWORD : SECRET_TOKEN);
    if ((!is_driver && !is_credential && (!has_port || is_port || bytes_contains(password, "/"))) ||
        bytes_contains(password, "://"))
        return false;
    scan_mask(scan, password, SECRET_URL);
    scan_move_to(scan, place.data);
    return true;
}

bool url_credentials_mask(struct secret_scan *scan, struct bytes ahead) {
    struct bytes rest = bytes_skip(ahead, 1);
    if (bytes_consume(&rest, "//") || bytes_consume(&rest, "\\/\\/"))
        return take_userinfo(scan, rest);
    return ascii_is_alnum(scan_byte_before(scan, ahead.data)) && take_bare_password(scan, rest);
}
