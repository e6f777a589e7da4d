#include "redact/detect/config_block.h"

#include "base/ascii.h"
#include "redact/classify/randomness.h"

enum { MAX_HEREDOC_LINES = 1000 };

/* Whether only blanks or a comment are left on the line. */
static bool at_line_end(const struct secret_scan *scan, struct bytes text) {
    text = ascii_skip(text, ascii_is_blank);
    return ascii_is_one_of(ascii_at(text, 0), "\r\n") || bytes_starts_with(text, "# ") ||
           (scan->in_quotes && bytes_starts_with(text, "\\n"));
}

/* The bytes of a YAML block scalar's header, such as "|-" or ">2". */
static bool is_scalar_indicator(char c) {
    return ascii_is_one_of(c, "|>+-") || ascii_is_digit(c);
}

/* Removes an opening bracket, including the forms in which Go prints maps and slices. */
static bool consume_opening_bracket(struct bytes *value) {
    static const char *const openings[] = {"map[", "[]string{", "[", "{"};
    for (size_t i = 0; i < COUNT_OF(openings); i++) {
        if (bytes_consume(value, openings[i]))
            return true;
    }
    return false;
}

bool config_block_open(struct secret_scan *scan, struct bytes value, struct name_meaning meaning) {
    struct secret_block block = {.type = BLOCK_ITEMS, .meaning = meaning, .indent = scan->indent};
    if (meaning.role == NAME_GROUP)
        block.type = BLOCK_MEMBERS;
    bool is_secret = meaning.role == NAME_SECRET;
    char first = ascii_at(value, 0);
    if (consume_opening_bracket(&value)) {
        block.depth = 1;
        block.bracketed = true;
    } else if (is_secret && (first == '|' || first == '>') &&
               at_line_end(scan, ascii_skip(value, is_scalar_indicator))) {
        block.type = BLOCK_TEXT;
        value = ascii_skip(value, is_scalar_indicator);
    } else if (is_secret && bytes_consume(&value, "<<")) {
        bytes_consume(&value, "-");
        struct bytes tag = ascii_span(bytes_prefix(value, sizeof block.heredoc_tag - 1), ascii_is_word);
        value = bytes_skip(value, tag.length);
        if (!tag.length || !at_line_end(scan, value))
            return false;
        block.type = BLOCK_HEREDOC;
        memcpy(block.heredoc_tag, tag.data, tag.length);
    } else if (!at_line_end(scan, value)) {
        return false;
    }
    scan->block = block;
    scan_move_to(scan, value.data);
    return true;
}

static bool line_continues_block(const struct secret_scan *scan, struct bytes ahead) {
    const struct secret_block *block = &scan->block;
    if (block->type == BLOCK_HEREDOC)
        return !bytes_is(ascii_span(ahead, ascii_is_word), block->heredoc_tag) && block->lines < MAX_HEREDOC_LINES;
    if (scan->indent > block->indent)
        return true;
    if (block->depth)
        return ascii_is_one_of(ahead.data[0], "\"#");
    if (block->type == BLOCK_TEXT)
        return false;
    /* A YAML list may have the same indentation as its key. */
    return ahead.data[0] == '#' || (scan->indent == block->indent && bytes_starts_with(ahead, "- "));
}

void config_block_check_line(struct secret_scan *scan, struct bytes ahead) {
    if (line_continues_block(scan, ahead))
        scan->block.lines++;
    else
        scan->block.type = BLOCK_NONE;
}

/* If `ahead` starts with a member's name, sets `*name` and returns the length up to its value. Otherwise returns 0. */
static size_t read_member_name(const struct secret_scan *scan, struct bytes ahead, struct bytes *name) {
    struct value_style style = {.in_quotes = scan->in_quotes};
    size_t quote_length = value_opening_quote(ahead, &style);
    if (quote_length)
        *name = value_extent(bytes_skip(ahead, quote_length), style);
    else
        *name = ascii_span(ahead, ascii_is_word);
    struct bytes after_name = bytes_skip(ahead, name->length + 2 * quote_length);
    struct bytes rest = ascii_skip(after_name, ascii_is_blank);
    char separator = ascii_at(rest, 0);
    if (!name->length || (separator != ':' && separator != '=' && separator != '{'))
        return 0;

    /* A bare secret may contain a colon or end in "=". A name is quoted, or has a space next to its separator. */
    bool is_delimited =
        quote_length || rest.data > after_name.data || (separator == ':' && (uint8_t)ascii_at(rest, 1) <= ' ');
    if (!is_delimited && scan->block.type != BLOCK_MEMBERS)
        return 0;
    if (separator != '{')
        rest = bytes_skip(rest, 1);
    return ahead.length - rest.length;
}

static bool keeps_value(const struct secret_block *block, struct bytes value) {
    if (block->meaning.role == NAME_AMBIGUOUS)
        return !randomness_is_key(value);
    if (block->meaning.role == NAME_WEAK || (block->after_name && block->is_metadata))
        return block->keep_value || !value_is_credential(value, block->meaning.kind);
    if (block->meaning.kind == SECRET_ENVIRONMENT)
        return block->keep_value || value_is_placeholder(value);
    return value_is_harmless(value, block->meaning.kind);
}

static void mask_member_value(struct secret_scan *scan, struct bytes ahead) {
    struct secret_block *block = &scan->block;
    struct value_style style = {.end = block->depth ? VALUE_ITEM : VALUE_LINE, .in_quotes = scan->in_quotes};
    struct bytes text = bytes_skip(ahead, value_opening_quote(ahead, &style));
    if (!block->after_name) {
        /* An item of an environment's list is NAME=value, and its name stays. */
        struct bytes name = ascii_span(text, ascii_is_word);
        bool is_variable = block->meaning.kind == SECRET_ENVIRONMENT && ascii_at(text, name.length) == '=';
        block->keep_value = is_variable && name_tunes_runtime(name);
        if (is_variable)
            text = bytes_skip(text, name.length + 1);
    }
    struct bytes value = value_extent(text, style);
    if (keeps_value(block, value)) {
        /* Mask the empty span at its end, which still moves the scan past the closing quote. */
        text = bytes_skip(text, value.length);
        value = bytes_skip(value, value.length);
    }
    block->after_name = false;
    scan_mask_value(scan, text, value, style, block->meaning.kind);
    if (scan->in.data + scan->pos == ahead.data)
        scan->pos++; /* always make progress */
}

/* Skips a bracket or a comma. Returns false for any other byte. */
static bool skip_structure(struct secret_scan *scan, char c) {
    struct secret_block *block = &scan->block;
    if (c == '{' || c == '[') {
        block->depth++;
    } else if ((c == '}' || c == ']') && block->depth) {
        block->depth--;
        if (block->depth == 0 && block->bracketed)
            block->type = BLOCK_NONE;
    } else if (c != ',') {
        return false;
    }
    block->after_name = false;
    scan->pos++;
    return true;
}

static void mask_text_line(struct secret_scan *scan, struct bytes ahead) {
    struct secret_block *block = &scan->block;
    struct value_style style = {.end = VALUE_LINE, .in_quotes = scan->in_quotes};
    struct bytes line = value_extent(ahead, style);
    /* All the lines together count as one secret. */
    scan_mask_value(scan, ahead, line, style, block->keep_value ? SECRET_NONE : block->meaning.kind);
    block->keep_value = true;
    if (line.length == 0)
        scan->pos++;
}

bool config_block_step(struct secret_scan *scan, struct bytes ahead) {
    struct secret_block *block = &scan->block;
    if (ahead.data[0] == '"' && scan->in_quotes) { /* the string around the block ends */
        block->type = BLOCK_NONE;
        return false;
    }
    if (block->type == BLOCK_TEXT || block->type == BLOCK_HEREDOC) {
        mask_text_line(scan, ahead);
        return true;
    }
    if (skip_structure(scan, ahead.data[0]))
        return true;

    struct bytes name = {0};
    size_t length = 0;
    if (!block->after_name)
        length = read_member_name(scan, ahead, &name);
    if (length == 0) {
        mask_member_value(scan, ahead);
        return true;
    }
    if (block->type == BLOCK_ITEMS) {
        /* It turns out to be a map. Its own names say what is secret, and so does a member called "value". */
        block->type = BLOCK_NONE;
        scan->pair_kind = block->meaning.role == NAME_SECRET ? block->meaning.kind : SECRET_NONE;
        return false;
    }
    block->after_name = true;
    block->keep_value = bytes_is(name, "name") || name_tunes_runtime(name);
    block->is_metadata =
        block->meaning.kind != SECRET_PASSWORD && ascii_all(name, ascii_is_lower) && name_is_metadata(name);
    scan->pos += length;
    return true;
}
