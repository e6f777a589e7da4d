#include "redact/detect/pem.h"

#include "base/ascii.h"
#include "redact/classify/randomness.h"

enum {
    MAX_LABEL_LENGTH = 40,
    MIN_FULL_LINE = 40, /* a run of base64 this long is always part of the body */
    MAX_HEADER_LINES = 5,
    MAX_LINES_BETWEEN = 3, /* a line's end may be escaped, and then be followed by a real one */
};

static bool is_label_byte(char c) {
    return ascii_is_upper(c) || ascii_is_digit(c) || c == ' ';
}

bool pem_start(struct secret_scan *scan, struct bytes word, struct bytes rest) {
    if (!bytes_ends_with(word, "-----BEGIN"))
        return false;
    scan->pem_lines_left = MAX_HEADER_LINES;
    scan->in_pem_body = false;
    scan_move_to(scan, ascii_skip(bytes_prefix(rest, MAX_LABEL_LENGTH), is_label_byte).data);
    return true;
}

/* Returns the base64 at the start of `text`. In JSON, its slashes may be escaped. */
static struct bytes leading_base64(struct bytes text) {
    struct bytes rest = ascii_skip(text, ascii_is_base64);
    while (rest.length < text.length && bytes_consume(&rest, "\\/"))
        rest = ascii_skip(rest, ascii_is_base64);
    return bytes_prefix(text, text.length - rest.length);
}

static bool is_body_line(const struct secret_scan *scan, struct bytes base64, struct bytes rest) {
    if (base64.length >= MIN_FULL_LINE)
        return true;
    bool ends_line = ascii_is_one_of(ascii_at(rest, 0), "\r\n\\\"") || bytes_starts_with(bytes_trim(rest), "-----END");
    if (!ends_line)
        return false;
    bool is_last_line = scan->in_pem_body && base64.length && base64.length % 4 == 0;
    return is_last_line || randomness_is_key(base64);
}

bool pem_step(struct secret_scan *scan, struct bytes ahead) {
    if (bytes_starts_with(ahead, "-----END")) {
        scan->pem_lines_left = 0;
        return false;
    }
    if (bytes_starts_with(ahead, "-----") && !bytes_starts_with(ahead, "-----BEGIN")) {
        scan->pos += strlen("-----");
        return true;
    }
    struct bytes base64 = leading_base64(ahead);
    if (!is_body_line(scan, base64, bytes_skip(ahead, base64.length)))
        return false;
    scan_mask(scan, base64, scan->in_pem_body ? SECRET_NONE : SECRET_PEM); /* a block counts once */
    scan->pos += base64.length;
    scan->in_pem_body = true;
    scan->pem_lines_left = MAX_LINES_BETWEEN;
    return true;
}
