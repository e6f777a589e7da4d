#include "redact/detect/detect.h"

#include "base/ascii.h"
#include "io/encoding.h"
#include "redact/detect/auth_scheme.h"
#include "redact/detect/config_block.h"
#include "redact/detect/keyword_pattern.h"
#include "redact/detect/next_line.h"
#include "redact/detect/pem.h"
#include "redact/detect/random_value.h"
#include "redact/detect/setting.h"
#include "redact/detect/setting_flag.h"
#include "redact/detect/table_column.h"
#include "redact/detect/token_prefix.h"
#include "redact/detect/url_credentials.h"

enum { MAX_WORD_LENGTH = 1024, MIN_RANDOM_WORD = 16 };

enum { IS_WORD = 1, IS_UPPER = 2, IS_LOWER = 4, IS_PLAIN_PUNCTUATION = 8 };

/* No detector starts at plain punctuation, so it can be skipped. */
__extension__ static const uint8_t byte_classes[256] = {
    ['0' ... '9'] = IS_WORD,
    ['A' ... 'Z'] = IS_WORD | IS_UPPER,
    ['a' ... 'z'] = IS_WORD | IS_LOWER,
    ['_'] = IS_WORD,
    ['-'] = IS_WORD,
    ['.'] = IS_WORD,
    [' '] = IS_PLAIN_PUNCTUATION,
    ['\t'] = IS_PLAIN_PUNCTUATION,
    [','] = IS_PLAIN_PUNCTUATION,
    ['='] = IS_PLAIN_PUNCTUATION,
    ['/'] = IS_PLAIN_PUNCTUATION,
    ['{'] = IS_PLAIN_PUNCTUATION,
    ['['] = IS_PLAIN_PUNCTUATION,
    ['('] = IS_PLAIN_PUNCTUATION,
    [')'] = IS_PLAIN_PUNCTUATION,
};

void detect_init(struct redactor *redactor) {
    token_prefix_fill_filter(&redactor->prefix_filter);
    keyword_pattern_build_index(redactor);
}

static void start_line(struct secret_scan *scan, size_t separator_length) {
    scan->pos += separator_length;
    scan->indent = 0;
    scan->past_indent = false;
    scan->variables_follow = false;
    scan->block.after_name = false;
    if (!scan->flag_spans_lines)
        scan->pending_flag.role = NAME_PLAIN;
    if (scan->pem_lines_left)
        scan->pem_lines_left--;
}

/* Skips a line end. A NUL counts as one, as in /proc/PID/environ, and so does "\n" inside a string. */
static bool skip_line_end(struct secret_scan *scan, struct bytes ahead) {
    char c = ahead.data[0];
    if (c == '\\' && scan->in_quotes && ascii_at(ahead, 1) == 'n') {
        start_line(scan, 2);
        return true;
    }
    if (c != '\n' && c != '\0' && (c != '\r' || ascii_at(ahead, 1) == '\n'))
        return false;
    /* A command line continues after a comma or a backslash. */
    if (c == '\n' && !ascii_is_one_of(scan_byte_before(scan, ahead.data), ",\\"))
        scan->short_flag = NULL;
    scan->in_quotes = false;
    scan->lines_since_decoding++;
    start_line(scan, 1);
    return true;
}

/* Skips a line end, a blank, or what counts as indentation: a byte-order mark, and the "- " or "# " that starts a list
 * item or a comment. Returns false at a token. */
static bool skip_layout(struct secret_scan *scan, struct bytes ahead) {
    if (skip_line_end(scan, ahead))
        return true;
    char c = ahead.data[0];
    if (ascii_is_blank(c) || c == '\r') {
        if (!scan->past_indent)
            scan->indent++;
        scan->pos++;
        return true;
    }
    if (scan->past_indent) {
        scan->at_first_token = false;
        return false;
    }
    if (bytes_starts_with(ahead, UTF8_BOM)) {
        scan->pos += strlen(UTF8_BOM);
        return true;
    }
    if (scan->block.type)
        config_block_check_line(scan, ahead);
    if ((c == '-' || c == '#') && ascii_at(ahead, 1) == ' ') {
        scan->indent++;
        scan->pos++;
        return true;
    }
    scan->at_first_token = true;
    scan->past_indent = true;
    return false;
}

/* Returns the word at the start of `ahead`, and sets `*classes` to the union of its bytes' classes. */
static struct bytes read_word(struct bytes ahead, unsigned *classes) {
    size_t max_length = MIN(ahead.length, MAX_WORD_LENGTH);
    size_t length = 0;
    unsigned seen = 0;
    for (; length < max_length; length++) {
        unsigned byte_class = byte_classes[(uint8_t)ahead.data[length]];
        if (!(byte_class & IS_WORD))
            break;
        seen |= byte_class;
    }
    *classes = seen;
    return (struct bytes){ahead.data, length};
}

/* Masks a token that `word` starts, if its prefix or its randomness identifies it. */
static bool mask_token(struct secret_scan *scan, struct bytes ahead, struct bytes word, unsigned classes) {
    char next = ascii_at(ahead, word.length);
    unsigned cases = classes & (IS_UPPER | IS_LOWER);
    bool has_both_cases = cases == (IS_UPPER | IS_LOWER);
    bool is_directory = word.length >= 3 && cases == IS_LOWER;
    bool base64_continues =
        (next == '/' && !is_directory) || next == '+' || next == '~' || (next == '=' && has_both_cases);
    if (word.length < MIN_RANDOM_WORD && !base64_continues)
        return false;
    if (token_prefix_mask(scan, ahead, word))
        return true;
    return (has_both_cases || base64_continues) && random_value_mask(scan, ahead, word);
}

static void scan_word(struct secret_scan *scan, struct bytes ahead) {
    unsigned classes;
    struct bytes word = read_word(ahead, &classes);
    struct bytes rest = bytes_skip(ahead, word.length);
    scan->pos += word.length;
    if (mask_token(scan, ahead, word, classes))
        return;
    keyword_pattern_after_word(scan, word, rest);
    if (!(classes & (IS_UPPER | IS_LOWER)))
        return;
    if (bytes_is(word, "VALUES") || bytes_is(word, "values"))
        table_column_scan_sql_values(scan, word, rest);
    if (ascii_at(rest, 0) == ' ') {
        if (pem_start(scan, word, bytes_skip(rest, 1)))
            return;
        if (auth_scheme_mask(scan, word, bytes_skip(rest, 1)))
            return;
    }
    setting_after_word(scan, word, rest);
}

/* An escape is skipped whole, so that its letters and digits don't become the start of the next word. */
static size_t punctuation_length(const struct secret_scan *scan, struct bytes ahead) {
    char c = ahead.data[0];
    char next = ascii_at(ahead, 1);
    if (c == '%' && (next == '2' || next == '3') && ascii_is_hex(ascii_at(ahead, 2)))
        return strlen("%20");
    if (c != '\\')
        return 1;
    if (next == 'u' && ascii_span(bytes_prefix(bytes_skip(ahead, 2), 4), ascii_is_hex).length == 4)
        return strlen("\\u0020");
    if (next == '"' || next == '\\' || (scan->in_quotes && (next == 't' || next == 'r')))
        return 2;
    return 1;
}

static void scan_punctuation(struct secret_scan *scan, struct bytes ahead) {
    switch (ahead.data[0]) {
    case ':':
        if (url_credentials_mask(scan, ahead))
            return;
        if (ascii_at(ahead, 1) == ':')
            keyword_pattern_after_word(scan, bytes_prefix(ahead, 2), bytes_skip(ahead, 2));
        break;
    case '$': /* may start a crypt(3) hash */
        if (!ascii_is_alnum(scan_byte_before(scan, ahead.data)) && ascii_is_alnum(ascii_at(ahead, 1)))
            keyword_pattern_after_word(scan, bytes_prefix(ahead, 1), bytes_skip(ahead, 1));
        break;
    case '"':
        scan->in_quotes = !scan->in_quotes;
        break;
    case '}':
        scan->pair_kind = SECRET_NONE;
        break;
    case ']':
    case ';':
    case '|':
        scan->short_flag = NULL; /* the command line ends */
        break;
    default:
        break;
    }
    scan->pos += punctuation_length(scan, ahead);
}

/* Decodes the line around `ahead`, and runs the second scan over the result. */
static void scan_decoded_line(struct secret_scan *scan, struct bytes ahead) {
    struct bytes behind = scan_lookbehind(scan, ahead.data);
    behind = bytes_skip(behind, (size_t)(bytes_find_last(behind, '\n') + 1));
    struct bytes original = {behind.data, behind.length + ahead.length};
    struct decoded_line line;
    escapes_decode(original, behind.length, &line);

    /* The second scan keeps its state across consecutive lines, so that a block is followed in jq's colored output. */
    struct secret_scan *decoded = scan->decoded;
    if (scan->lines_since_decoding != 1 || !decoded->ended_line)
        *decoded = (struct secret_scan){0};
    decoded->redactor = scan->redactor;
    decoded->outer = scan;
    decoded->line = &line;
    decoded->in = (struct bytes){line.text, line.length};
    decoded->pos = 0;
    detect_secrets(decoded, line.length);
    decoded->ended_line = bytes_ends_with(original, "\n");
    decoded->line = NULL;
    decoded->in = (struct bytes){0};

    scan->lines_since_decoding = 0;
    /* A longer line is decoded in overlapping parts, so that a secret which one part splits is whole in the next. */
    if (ahead.length < REDACT_LOOKAHEAD)
        scan->decoded_until = scan->pos + ahead.length;
    else
        scan->decoded_until = scan->pos + REDACT_LOOKAHEAD / 2;
}

/* Handles escapes, layout and the multi-token constructs. Returns whether it has consumed input. */
static bool scan_in_context(struct secret_scan *scan, struct bytes ahead) {
    if (scan->decoded && scan->pos >= scan->decoded_until &&
        escapes_start_at(ahead, scan_byte_before(scan, ahead.data)))
        scan_decoded_line(scan, ahead);
    if (skip_layout(scan, ahead))
        return true;
    if (scan->block.type && config_block_step(scan, ahead))
        return true;
    if (scan->pem_lines_left && pem_step(scan, ahead))
        return true;
    return scan->pending_flag.role && setting_flag_step(scan, ahead);
}

static void scan_token(struct secret_scan *scan, struct bytes ahead) {
    if (scan->in_long_value) {
        struct value_style style = scan->long_value_style;
        scan_mask_value(scan, ahead, value_extent(ahead, style), style, SECRET_NONE);
        return;
    }
    unsigned byte_class = byte_classes[(uint8_t)ahead.data[0]];
    bool has_context = !scan->past_indent || scan->block.type || scan->pem_lines_left || scan->pending_flag.role;
    if (byte_class && !has_context) /* the common case */
        scan->at_first_token = false;
    else if (scan_in_context(scan, ahead))
        return;

    if (byte_class & IS_WORD)
        scan_word(scan, ahead);
    else if (byte_class & IS_PLAIN_PUNCTUATION)
        scan->pos++;
    else
        scan_punctuation(scan, ahead);
}

/* Runs the detectors that need a whole line. */
static void scan_whole_line(struct secret_scan *scan, struct bytes line) {
    if (line.length >= REDACT_LOOKAHEAD)
        return;
    table_column_scan_line(scan, line);
    next_line_mask_value(scan, line);
}

void detect_secrets(struct secret_scan *scan, size_t limit) {
    size_t line_end = 0; /* after the newline */
    while (scan->pos < limit) {
        const char *start = scan->in.data + scan->pos;
        if (scan->pos >= line_end) {
            const char *newline = memchr(start, '\n', scan->in.length - scan->pos);
            line_end = scan->in.length;
            if (newline)
                line_end = (size_t)(newline - scan->in.data) + 1;
            if (scan_byte_before(scan, start) == '\n')
                scan_whole_line(scan, (struct bytes){start, line_end - scan->pos});
        }
        scan_token(scan, (struct bytes){start, MIN(line_end - scan->pos, REDACT_LOOKAHEAD)});
    }
}
