#include "redact/scan/scan.h"

#include "base/ascii.h"
#include "io/encoding.h"
#include "redact/detect/block.h"
#include "redact/detect/keyword_pattern.h"
#include "redact/detect/next_line.h"
#include "redact/detect/random_value.h"
#include "redact/detect/setting.h"
#include "redact/detect/token_prefix.h"
#include "redact/detect/url_credentials.h"
#include "redact/scan/escapes.h"
#include "redact/scan/label_mask.h"

enum { MAX_WORD_LENGTH = 1024, END_MARGIN = 64, MIN_RANDOM_WORD = 16 };

bool scan_is_in_label(const struct secret_scan *scan, struct bytes span) {
    size_t end = (size_t)(span.data - scan->in.data) + span.length;
    return label_mask_applies(scan_lookbehind(scan, span.data), bytes_skip(scan->in, end));
}

bool scan_is_masked(const struct secret_scan *scan, const char *place) {
    if (scan->outer) {
        place = escapes_original(scan, (struct bytes){place, 1}).data;
        scan = scan->outer;
    }
    return scan->out[place - scan->in.data] == '*';
}

void scan_mask(struct secret_scan *scan, struct bytes span, enum secret_kind kind) {
    if (scan->outer) {
        span = escapes_original(scan, span);
        scan = scan->outer;
    }
    char *out = scan->out + (span.data - scan->in.data);
    size_t masked = 0;
    while (masked < span.length && out[masked] == '*')
        masked++;
    if (masked == span.length)
        return;
    if (!scan_is_in_label(scan, span))
        memset(out, '*', span.length);
    else if (label_mask_matches((struct bytes){out, span.length}))
        return;
    else
        label_mask_write(scan->redactor, span, out);
    if (kind != SECRET_NONE)
        scan->redactor->counts[kind]++;
}

void scan_mask_value(struct secret_scan *scan, struct bytes ahead, struct bytes value, struct value_style style,
                     enum secret_kind kind) {
    /* So near the end of what can be seen, it is not known whether the value ends. */
    scan->in_long_value = value.length > 2 * END_MARGIN && ahead.length - value.length < END_MARGIN &&
                          !memchr(value.data + value.length, '\n', ahead.length - value.length);
    scan->long_value_style = style;
    if (scan->in_long_value) {
        value.length -= END_MARGIN;
        while (value.length > 1 && value.data[value.length - 1] == '\\')
            value.length--;
    }
    scan_mask(scan, value, kind);

    struct value_style closing = {0};
    size_t length = scan->in_long_value ? 0 : value_opening_quote(bytes_skip(ahead, value.length), &closing);
    bool closes = style.end == VALUE_QUOTED && closing.quote == style.quote && closing.escapes == style.escapes;
    scan_move_to(scan, value.data + value.length + (closes ? length : 0));
}

static void start_line(struct secret_scan *scan, size_t separator) {
    scan->pos += separator;
    scan->indent = 0;
    scan->past_indent = scan->variables_follow = false;
    scan->block.after_name = false;
    if (!scan->flag_spans_lines)
        scan->pending_flag.role = NAME_PLAIN;
    if (scan->pem_lines_left)
        scan->pem_lines_left--;
}

/* White space, line ends, and what may stand before a line's first token. */
static bool pass_layout(struct secret_scan *scan, struct bytes ahead) {
    char c = ahead.data[0];
    if (c == '\n' || c == '\0' || (c == '\r' && ascii_at(ahead, 1) != '\n')) {
        if (c == '\n' && !ascii_is_one_of(scan_byte_before(scan, ahead.data), ",\\"))
            scan->short_flag = NULL;
        scan->in_quotes = false;
        scan->lines_since_decoding++;
        start_line(scan, 1);
    } else if (c == '\\' && scan->in_quotes && ascii_at(ahead, 1) == 'n') {
        start_line(scan, 2);
    } else if (ascii_is_blank(c) || c == '\r') {
        scan->indent += !scan->past_indent;
        scan->pos++;
    } else if (scan->past_indent) {
        scan->at_first_token = false;
        return false;
    } else if (bytes_starts_with(ahead, UTF8_BOM)) {
        scan->pos += strlen(UTF8_BOM);
    } else {
        if (scan->block.type)
            block_check_line(scan, ahead);
        if ((c != '-' && c != '#') || ascii_at(ahead, 1) != ' ') {
            scan->at_first_token = scan->past_indent = true;
            return false;
        }
        scan->indent++;
        scan->pos++;
    }
    return true;
}

enum { IS_WORD = 1, IS_UPPER = 2, IS_LOWER = 4, IS_PLAIN_PUNCTUATION = 8 };

/* Plain punctuation is what no rule starts at. */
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

static void pass_word(struct secret_scan *scan, struct bytes ahead) {
    struct bytes word = {ahead.data, 0};
    unsigned classes = 0;
    for (size_t max = MIN(ahead.length, MAX_WORD_LENGTH); word.length < max; word.length++) {
        unsigned byte_class = byte_classes[(uint8_t)ahead.data[word.length]];
        if (!(byte_class & IS_WORD))
            break;
        classes |= byte_class;
    }
    scan->pos += word.length;
    struct bytes rest = bytes_skip(ahead, word.length);
    char next = ascii_at(rest, 0);
    bool has_both_cases = (classes & IS_UPPER) && (classes & IS_LOWER);
    /* Base64 may go on past the end of a word. */
    bool is_folder = word.length >= 3 && (classes & (IS_UPPER | IS_LOWER)) == IS_LOWER;
    bool goes_on = (next == '/' && !is_folder) || next == '+' || next == '~' || (next == '=' && has_both_cases);
    if ((word.length >= MIN_RANDOM_WORD || goes_on) && token_prefix_mask(scan, ahead, word))
        return;
    if (((word.length >= MIN_RANDOM_WORD && has_both_cases) || goes_on) && random_value_mask(scan, ahead, word))
        return;
    keyword_pattern_after_word(scan, word, rest);
    if (bytes_is(word, "VALUES") || bytes_is(word, "values"))
        table_column_scan_sql_values(scan, word, rest);
    if (!(classes & (IS_UPPER | IS_LOWER)) || (next == ' ' && shape_after_word(scan, word, bytes_skip(rest, 1))))
        return;
    setting_after_word(scan, word, rest);
}

/* An escape is passed whole, lest its letters be taken for the start of the next word. */
static size_t escape_length(const struct secret_scan *scan, struct bytes ahead) {
    char c = ahead.data[0], next = ascii_at(ahead, 1);
    if (c == '%')
        return next >= '2' && next <= '3' && ascii_is_hex(ascii_at(ahead, 2)) ? 3 : 1;
    if (c != '\\')
        return 1;
    if (next == 'u' && ascii_span(bytes_prefix(bytes_skip(ahead, 2), 4), ascii_is_hex).length == 4)
        return 6;
    return next == '"' || next == '\\' || (scan->in_quotes && (next == 't' || next == 'r')) ? 2 : 1;
}

static void pass_punctuation(struct secret_scan *scan, struct bytes ahead) {
    char c = ahead.data[0];
    if (c == ':' && url_credentials_mask(scan, ahead))
        return;
    bool starts_hash =
        c == '$' && !ascii_is_alnum(scan_byte_before(scan, ahead.data)) && ascii_is_alnum(ascii_at(ahead, 1));
    if (starts_hash || bytes_starts_with(ahead, "::")) {
        size_t length = c == '$' ? 1 : 2;
        keyword_pattern_after_word(scan, bytes_prefix(ahead, length), bytes_skip(ahead, length));
    }
    if (c == '"')
        scan->in_quotes = !scan->in_quotes;
    else if (c == '}')
        scan->pair_kind = SECRET_NONE;
    else if (c == ']' || c == ';' || c == '|')
        scan->short_flag = NULL;
    scan->pos += escape_length(scan, ahead);
}

static bool starts_escape(struct bytes ahead) {
    char c = ahead.data[0];
    if (c == '"')
        return ascii_at(ahead, 1) == c;
    return c == '\x1b' || c == '%' || c == '\\' || c == '&' || c == '#' || c == '^';
}

static void step(struct secret_scan *scan, struct bytes ahead) {
    if (scan->in_long_value) {
        scan_mask_value(scan, ahead, value_extent(ahead, scan->long_value_style), scan->long_value_style, SECRET_NONE);
        return;
    }
    unsigned byte_class = byte_classes[(uint8_t)ahead.data[0]];
    bool is_plain_state = scan->past_indent && !scan->block.type && !scan->pem_lines_left && !scan->pending_flag.role;
    if (is_plain_state && byte_class) {
        scan->at_first_token = false;
    } else {
        if (scan->decoded && starts_escape(ahead))
            escapes_scan_line(scan, ahead);
        if (pass_layout(scan, ahead) || (scan->block.type && block_step(scan, ahead)) ||
            (scan->pem_lines_left && shape_pem_step(scan, ahead)) ||
            (scan->pending_flag.role && setting_flag_step(scan, ahead)))
            return;
    }
    if (byte_class & IS_WORD)
        pass_word(scan, ahead);
    else if (byte_class & IS_PLAIN_PUNCTUATION)
        scan->pos++;
    else
        pass_punctuation(scan, ahead);
}

/* The rules that need a whole line. */
static void apply_line_rules(struct secret_scan *scan, struct bytes line) {
    if (line.length >= REDACT_LOOKAHEAD)
        return;
    table_column_scan_line(scan, line);
    next_line_mask_value(scan, line);
}

void scan_until(struct secret_scan *scan, size_t limit) {
    size_t line_end = 0;
    while (scan->pos < limit) {
        if (line_end <= scan->pos) {
            const char *found = memchr(scan->in.data + scan->pos, '\n', scan->in.length - scan->pos);
            line_end = found ? (size_t)(found - scan->in.data) + 1 : scan->in.length;
            if (scan_byte_before(scan, scan->in.data + scan->pos) == '\n')
                apply_line_rules(scan, (struct bytes){scan->in.data + scan->pos, line_end - scan->pos});
        }
        step(scan, (struct bytes){scan->in.data + scan->pos, MIN(line_end - scan->pos, REDACT_LOOKAHEAD)});
    }
}
