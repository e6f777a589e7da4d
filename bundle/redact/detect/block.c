#include "redact/detect/block.h"

#include "base/ascii.h"
#include "redact/classify/randomness.h"

enum { HEREDOC_LINES = 1000 };

static bool ends_line(const struct secret_scan *scan, struct bytes text) {
    text = ascii_skip(text, ascii_is_blank);
    return ascii_is_one_of(ascii_at(text, 0), "\r\n") || bytes_starts_with(text, "# ") ||
           (scan->in_quotes && bytes_starts_with(text, "\\n"));
}

static bool is_text_indicator(char c) {
    return ascii_is_one_of(c, "|>+-") || ascii_is_digit(c);
}

bool block_open(struct secret_scan *scan, struct bytes value, struct name_meaning meaning) {
    struct secret_block block = {.meaning = meaning, .indent = scan->indent};
    block.type = meaning.role == NAME_GROUP ? BLOCK_MEMBERS : BLOCK_ITEMS;
    char c = ascii_at(value, 0);
    if (bytes_consume(&value, "map[") || bytes_consume(&value, "[]string{") || bytes_consume(&value, "[") ||
        bytes_consume(&value, "{")) {
        block.depth = 1;
        block.bracketed = true;
    } else if (meaning.role == NAME_SECRET && (c == '|' || c == '>') &&
               ends_line(scan, ascii_skip(value, is_text_indicator))) {
        block.type = BLOCK_TEXT;
        value = ascii_skip(value, is_text_indicator);
    } else if (meaning.role == NAME_SECRET && (bytes_consume(&value, "<<-") || bytes_consume(&value, "<<"))) {
        struct bytes tag = ascii_span(bytes_prefix(value, sizeof block.heredoc_tag - 1), ascii_is_word);
        value = bytes_skip(value, tag.length);
        if (!tag.length || !ends_line(scan, value))
            return false;
        block.type = BLOCK_HEREDOC;
        memcpy(block.heredoc_tag, tag.data, tag.length);
    } else if (!ends_line(scan, value)) {
        return false;
    }
    scan->block = block;
    scan_move_to(scan, value.data);
    return true;
}

void block_check_line(struct secret_scan *scan, struct bytes ahead) {
    struct secret_block *block = &scan->block;
    bool goes_on = scan->indent > block->indent;
    if (block->type == BLOCK_HEREDOC)
        goes_on = !bytes_is(ascii_span(ahead, ascii_is_word), block->heredoc_tag) && block->lines++ < HEREDOC_LINES;
    else if (block->depth)
        goes_on = goes_on || ascii_is_one_of(ahead.data[0], "\"#");
    else if (block->type != BLOCK_TEXT)
        goes_on = goes_on || ahead.data[0] == '#' || (scan->indent == block->indent && bytes_starts_with(ahead, "- "));
    if (!goes_on)
        block->type = BLOCK_NONE;
}

/* The length of the name and separator that `ahead` starts with, or 0. */
static size_t name_length(const struct secret_scan *scan, struct bytes ahead, struct bytes *name) {
    struct value_style style = {.in_quotes = scan->in_quotes};
    size_t quote = value_opening_quote(ahead, &style);
    *name = quote ? value_extent(bytes_skip(ahead, quote), style) : ascii_span(ahead, ascii_is_word);
    struct bytes after = bytes_skip(ahead, name->length + 2 * quote), rest = ascii_skip(after, ascii_is_blank);
    char c = ascii_at(rest, 0);
    if (!name->length || (c != ':' && c != '=' && c != '{'))
        return 0;
    /* A lone secret may hold a colon or end in "=", where a name has space around it. */
    bool spaced = quote || rest.data > after.data || (c == ':' && (uint8_t)ascii_at(rest, 1) <= ' ');
    return spaced || scan->block.type == BLOCK_MEMBERS ? ahead.length - rest.length + (c != '{') : 0;
}

static bool is_spared(const struct secret_block *block, struct bytes value) {
    if (block->meaning.role == NAME_AMBIGUOUS)
        return !randomness_is_key(value);
    if (block->meaning.role == NAME_WEAK || (block->after_name && block->is_metadata))
        return block->keep_value || !value_is_credential(value, block->meaning.kind);
    if (block->meaning.kind == SECRET_ENVIRONMENT)
        return block->keep_value || value_is_placeholder(value);
    return value_is_harmless(value, block->meaning.kind);
}

static void take_value(struct secret_scan *scan, struct bytes ahead) {
    struct secret_block *block = &scan->block;
    struct value_style style = {.end = block->depth ? VALUE_ITEM : VALUE_LINE, .in_quotes = scan->in_quotes};
    struct bytes text = bytes_skip(ahead, value_opening_quote(ahead, &style));
    struct bytes name = ascii_span(text, ascii_is_word);
    if (!block->after_name) {
        bool is_variable = block->meaning.kind == SECRET_ENVIRONMENT && ascii_at(text, name.length) == '=';
        block->keep_value = is_variable && name_tunes_runtime(name);
        text = bytes_skip(text, is_variable ? name.length + 1 : 0);
    }
    struct bytes value = value_extent(text, style);
    size_t skipped = is_spared(block, value) ? value.length : 0;
    block->after_name = false;
    scan_mask_value(scan, bytes_skip(text, skipped), bytes_skip(value, skipped), style, block->meaning.kind);
    if (scan->in.data + scan->pos == ahead.data)
        scan->pos++;
}

static bool pass_bracket(struct secret_scan *scan, char c) {
    struct secret_block *block = &scan->block;
    if (c == '{' || c == '[') {
        block->depth++;
    } else if ((c == '}' || c == ']') && block->depth) {
        if (--block->depth == 0 && block->bracketed)
            block->type = BLOCK_NONE;
    } else if (c != ',') {
        return false;
    }
    block->after_name = false;
    scan->pos++;
    return true;
}

static void take_line(struct secret_scan *scan, struct bytes ahead) {
    struct secret_block *block = &scan->block;
    struct value_style style = {.end = VALUE_LINE, .in_quotes = scan->in_quotes};
    struct bytes line = value_extent(ahead, style);
    scan_mask_value(scan, ahead, line, style, block->keep_value ? SECRET_NONE : block->meaning.kind);
    scan->pos += line.length == 0;
    block->keep_value = true; /* its lines count as one secret */
}

bool block_step(struct secret_scan *scan, struct bytes ahead) {
    struct secret_block *block = &scan->block;
    if (ahead.data[0] == '"' && scan->in_quotes) {
        block->type = BLOCK_NONE;
        return false;
    }
    if (block->type == BLOCK_TEXT || block->type == BLOCK_HEREDOC) {
        take_line(scan, ahead);
        return true;
    }
    if (pass_bracket(scan, ahead.data[0]))
        return true;
    struct bytes name = {0};
    size_t length = block->after_name ? 0 : name_length(scan, ahead, &name);
    if (length && block->type == BLOCK_ITEMS) {
        block->type = BLOCK_NONE; /* a map, whose own names say what is secret */
        scan->pair_kind = block->meaning.role == NAME_SECRET ? block->meaning.kind : SECRET_NONE; /* and its "value" */
        return false;
    }
    if (length) {
        block->after_name = true;
        block->keep_value = bytes_is(name, "name") || name_tunes_runtime(name);
        block->is_metadata =
            block->meaning.kind != SECRET_PASSWORD && ascii_all(name, ascii_is_lower) && name_is_metadata(name);
        scan->pos += length;
    } else {
        take_value(scan, ahead);
    }
    return true;
}
