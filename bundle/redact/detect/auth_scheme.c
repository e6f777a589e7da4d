#include "redact/detect/auth_scheme.h"

#include "base/ascii.h"

enum { MIN_TOKEN_LENGTH = 8 };

static bool is_bearer_token(struct bytes token) {
    struct bytes after_equals = token;
    bytes_cut(&after_equals, '=');
    bool is_field = ascii_is_alnum(ascii_at(after_equals, 0)); /* Bearer realm=example */
    if (token.length < MIN_TOKEN_LENGTH || is_field || value_is_prose(token))
        return false;
    return ascii_count(token, ascii_is_upper) || ascii_count(token, ascii_is_digit);
}

static bool is_basic_token(struct bytes token) {
    return token.length >= MIN_TOKEN_LENGTH && token.length % 4 == 0 && ascii_all(token, ascii_is_base64) &&
           ascii_count(token, ascii_is_upper) >= 2 && ascii_count(token, ascii_is_lower);
}

bool auth_scheme_mask(struct secret_scan *scan, struct bytes word, struct bytes rest) {
    bool (*is_token)(struct bytes);
    if (bytes_is(word, "Bearer") || bytes_is(word, "bearer"))
        is_token = is_bearer_token;
    else if (bytes_is(word, "Basic"))
        is_token = is_basic_token;
    else
        return false;

    struct value_style style = {.end = VALUE_TOKEN};
    struct bytes token = value_extent(rest, style);
    if (!is_token(token))
        return false;
    scan_mask_value(scan, rest, token, style, SECRET_AUTHORIZATION);
    return true;
}
