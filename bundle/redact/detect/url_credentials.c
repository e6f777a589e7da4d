#include "redact/detect/url_credentials.h"

#include "base/ascii.h"

/* A longer user name is taken to be a token. */
enum { MAX_USER_LENGTH = 15 };

enum { MAX_PASSWORD_LENGTH = 256, MAX_PORT_DIGITS = 5 };

static bool is_url_byte(char c) {
    return (uint8_t)c > ' ' && c != '"';
}

static bool is_number(struct bytes text) {
    return text.length && ascii_all(text, ascii_is_digit);
}

static bool is_port(struct bytes text) {
    return text.length <= MAX_PORT_DIGITS && is_number(text);
}

/* Returns what comes before the last "@" of the authority; it is empty if there is none. `url` starts after "://".
 * People leave "/" and "@" unescaped in passwords, so a delimiter ends the search only after a host or a port. */
static struct bytes find_userinfo(struct bytes url, bool path_may_have_at_sign) {
    size_t after_colon = 0;
    size_t at_sign = 0;
    for (size_t i = 0; i < url.length && is_url_byte(url.data[i]); i++) {
        char c = url.data[i];
        if (c == '@') {
            at_sign = i;
        } else if (c == ':' && bytes_starts_with(bytes_skip(url, i), "://")) {
            break;
        } else if (c == ':' && !after_colon) {
            after_colon = i + 1;
        } else if (ascii_is_one_of(c, "/?#,")) {
            bool follows_host = at_sign || !after_colon || url.data[0] == '[';
            bool follows_port = is_number((struct bytes){url.data + after_colon, i - after_colon});
            if (follows_host || (follows_port && path_may_have_at_sign))
                break;
        }
    }
    return bytes_prefix(url, at_sign);
}

/* A truncated message may end before the "@". */
static bool mask_truncated_password(struct secret_scan *scan, struct bytes url) {
    struct bytes rest = ascii_skip(url, ascii_is_word);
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

/* Whether the scheme that ends at the scan's position is a database's or a message broker's. */
static bool has_database_scheme(const struct secret_scan *scan) {
    struct bytes behind = scan_lookbehind(scan, scan->in.data + scan->pos);
    size_t start = behind.length;
    while (start > 0 && ascii_is_letter(behind.data[start - 1]))
        start--;
    return ascii_is_in_word_list(bytes_skip(behind, start), "postgres postgresql mysql redis rediss amqp amqps ");
}

static bool mask_userinfo(struct secret_scan *scan, struct bytes url) {
    struct bytes userinfo = find_userinfo(url, !has_database_scheme(scan));
    if (userinfo.length == 0)
        return mask_truncated_password(scan, url);
    if (bytes_is(userinfo, "git"))
        return false;
    struct bytes password = userinfo;
    struct bytes user = bytes_cut(&password, ':');
    if (password.length == 0) {
        scan_mask(scan, user, SECRET_URL); /* a token in place of the user */
    } else {
        scan_mask(scan, password, SECRET_URL);
        if (user.length > MAX_USER_LENGTH)
            scan_mask(scan, user, SECRET_NONE);
    }
    scan_move_to(scan, userinfo.data + userinfo.length);
    return true;
}

/* Decides whether the text between a colon and "@" is a password, from the `address` that follows the "@". */
static bool is_password_before(struct bytes password, struct bytes address) {
    if (bytes_contains(password, "://"))
        return false;
    struct bytes host = ascii_span(address, ascii_is_word);
    char next = ascii_at(address, host.length);
    if (next == '(' && ascii_is_in_word_list(host, "tcp tcp6 unix ")) /* Go's MySQL driver */
        return true;
    bool has_port = next == ':' && is_port(ascii_span(bytes_skip(address, host.length + 1), ascii_is_alnum));
    if (has_port && !is_port(password) && !bytes_contains(password, "/")) /* but not id:port@host:port */
        return true;
    /* Otherwise it could be an e-mail address or an image's tag and digest, so it must look like a credential. */
    if (bytes_starts_with(host, "sha") || bytes_contains(password, ":"))
        return false;
    return value_is_credential(password, next == '/' ? SECRET_PASSWORD : SECRET_TOKEN);
}

/* Masks the password in user:password@host, which has no scheme. `rest` follows the colon. */
static bool mask_password_without_scheme(struct secret_scan *scan, struct bytes rest) {
    rest = bytes_prefix(rest, MAX_PASSWORD_LENGTH);
    if (!memchr(rest.data, '@', rest.length))
        return false;
    struct bytes token = ascii_span(rest, is_url_byte);
    ptrdiff_t at_sign = bytes_find_last(token, '@');
    if (at_sign <= 0)
        return false;
    struct bytes password = bytes_prefix(token, (size_t)at_sign);
    struct bytes address = bytes_skip(token, (size_t)at_sign + 1);
    if (!is_password_before(password, address))
        return false;
    scan_mask(scan, password, SECRET_URL);
    scan_move_to(scan, address.data);
    return true;
}

bool url_credentials_mask(struct secret_scan *scan, struct bytes ahead) {
    if (bytes_starts_with(ahead, "://"))
        return mask_userinfo(scan, bytes_skip(ahead, strlen("://")));
    if (bytes_starts_with(ahead, ":\\/\\/"))
        return mask_userinfo(scan, bytes_skip(ahead, strlen(":\\/\\/")));
    if (!ascii_is_alnum(scan_byte_before(scan, ahead.data)))
        return false;
    return mask_password_without_scheme(scan, bytes_skip(ahead, 1));
}
