#include "formats/text/line_prefixes.h"

#include "base/ascii.h"
#include "base/fixed_limits.h"
#include "base/interner.h"
#include "base/timestamp.h"
#include "base/vec.h"
#include "formats/log/log_envelope.h"
#include "formats/log/log_fields.h"
#include "formats/log/log_time.h"
#include "formats/log/stack_line.h"

enum { MAX_TOKENS = 63 };

struct line_prefixes {
    int64_t file_mtime;
    struct interner *patterns;
    VEC(char *) sources;   /* by the id of the pattern */
    uint64_t token_counts; /* bit N is set if a pattern has N tokens */
    struct buffer pattern, other_pattern, source;
};

/* Tokenizes a line. Each token is appended to `pattern`, and each name to `source`. */
struct prefix_tokenizer {
    struct bytes rest;
    int64_t file_mtime, time;
    struct buffer *pattern;
    struct buffer *source; /* may be NULL */
};

struct line_prefixes *line_prefixes_new(int64_t mtime) {
    struct line_prefixes *prefixes = xmalloc(sizeof *prefixes);
    *prefixes = (struct line_prefixes){.file_mtime = mtime, .patterns = interner_new()};
    return prefixes;
}

void line_prefixes_free(struct line_prefixes *prefixes) {
    interner_free(prefixes->patterns);
    vec_each(source, &prefixes->sources)
        free(*source);
    vec_free(&prefixes->sources);
    buffer_free(&prefixes->pattern);
    buffer_free(&prefixes->other_pattern);
    buffer_free(&prefixes->source);
    free(prefixes);
}

static bool consume_time(struct prefix_tokenizer *in) {
    int64_t time = 0;
    if (!timestamp_consume(&in->rest, &time) && !log_time_consume_ctime(&in->rest, &time) &&
        !log_time_consume_syslog(&in->rest, in->file_mtime, &time))
        return false;
    if (!in->time)
        in->time = time;
    return true;
}

/* "17", "81234.120001" or "10:00:00,123", but not an IP address or the start of a container's id. */
static bool consume_number(struct prefix_tokenizer *in) {
    size_t length = 0;
    size_t dots = 0;
    for (;; length++) {
        char c = ascii_at(in->rest, length);
        bool is_separator = length && ascii_is_one_of(c, ".,:/-") && ascii_is_digit(ascii_at(in->rest, length + 1));
        if (!ascii_is_digit(c) && !is_separator)
            break;
        if (c == '.')
            dots++;
    }
    if (!length || dots == 3 || ascii_is_letter(ascii_at(in->rest, length)))
        return false;
    in->rest = bytes_skip(in->rest, length);
    return true;
}

static void add_name(struct prefix_tokenizer *in, struct bytes name) {
    buffer_add(in->pattern, name);
    if (!in->source || ascii_is_in_word_list(name, "stdout stderr f p - "))
        return;
    if (in->source->length)
        buffer_add_byte(in->source, ' ');
    buffer_add(in->source, name);
}

/* Loki's {key="value", ...}. Labels such as the detected level change from one line of a stack to the next. */
static bool consume_labels(struct prefix_tokenizer *in) {
    struct bytes labels;
    if (!log_envelope_consume_labels(&in->rest, &labels))
        return false;
    buffer_add_byte(in->pattern, '{');
    for (struct log_field label; log_fields_next(&labels, &label);)
        if (log_envelope_is_source_key(label.key))
            add_name(in, label.value);
    return true;
}

static bool is_name_char(char c) {
    return ascii_is_word(c) || c == '/';
}

/* A word, with the process id that may follow it in brackets. */
static bool consume_word(struct prefix_tokenizer *in) {
    struct bytes word = ascii_span(in->rest, is_name_char);
    if (!word.length)
        return false;
    struct bytes after = bytes_skip(in->rest, word.length);
    if (log_fields_level(word)) {
        buffer_add_byte(in->pattern, '*');
    } else {
        size_t digits = ascii_span(bytes_skip(after, 1), ascii_is_digit).length;
        if (ascii_at(after, 0) == '[' && ascii_at(after, digits + 1) == ']')
            word.length += digits + strlen("[]");
        add_name(in, word);
    }
    in->rest = bytes_skip(in->rest, word.length);
    return true;
}

static bool consume_token(struct prefix_tokenizer *in) {
    in->rest = stack_line_skip_indent(in->rest);
    if (!in->rest.length)
        return false;
    if (consume_time(in) || consume_number(in)) {
        buffer_add_byte(in->pattern, '*');
    } else if (!consume_labels(in) && !consume_word(in)) {
        buffer_add_byte(in->pattern, in->rest.data[0]);
        in->rest = bytes_skip(in->rest, 1);
    }
    buffer_add_byte(in->pattern, ' ');
    return true;
}

static struct prefix_tokenizer start_tokenizer(const struct line_prefixes *prefixes, struct bytes line,
                                               struct buffer *pattern) {
    buffer_set_length(pattern, 0);
    return (struct prefix_tokenizer){.rest = line, .file_mtime = prefixes->file_mtime, .pattern = pattern};
}

/* Consumes the tokens in the first `length` bytes, and returns their count. Returns 0 if no token ends
 * exactly there. */
static size_t consume_prefix(struct prefix_tokenizer *in, size_t length) {
    size_t wanted = in->rest.length - length;
    size_t count = 0;
    while (count < MAX_TOKENS && stack_line_skip_indent(in->rest).length > wanted && consume_token(in))
        count++;
    return stack_line_skip_indent(in->rest).length == wanted ? count : 0;
}

bool line_prefixes_match(struct line_prefixes *prefixes, struct bytes line, struct line_prefix_match *match) {
    if (!prefixes->token_counts)
        return false;
    struct prefix_tokenizer in = start_tokenizer(prefixes, line, &prefixes->pattern);
    bool found = false;
    for (uint64_t counts = prefixes->token_counts >> 1; counts && consume_token(&in); counts >>= 1) {
        if (!(counts & 1))
            continue; /* no pattern has this many tokens */
        uint32_t id = interner_find(prefixes->patterns, buffer_bytes(in.pattern));
        if (id == INTERNER_NOT_FOUND)
            continue;
        *match =
            (struct line_prefix_match){line.length - in.rest.length, bytes_of(prefixes->sources.items[id]), in.time};
        found = true;
    }
    return found;
}

bool line_prefixes_shared(struct line_prefixes *prefixes, struct bytes line, size_t length, struct bytes other) {
    struct prefix_tokenizer first = start_tokenizer(prefixes, line, &prefixes->pattern);
    struct prefix_tokenizer second = start_tokenizer(prefixes, other, &prefixes->other_pattern);
    size_t count = consume_prefix(&first, length);
    for (size_t i = 0; i < count; i++)
        consume_token(&second);
    return count && bytes_equal(buffer_bytes(first.pattern), buffer_bytes(second.pattern));
}

void line_prefixes_learn(struct line_prefixes *prefixes, struct bytes line, size_t length) {
    struct prefix_tokenizer in = start_tokenizer(prefixes, line, &prefixes->pattern);
    in.source = &prefixes->source;
    buffer_set_length(in.source, 0);
    size_t count = consume_prefix(&in, length);
    if (!count || prefixes->sources.count >= MAX_TEXT_PREFIXES)
        return;
    if (interner_add(prefixes->patterns, buffer_bytes(in.pattern)) == prefixes->sources.count)
        vec_push(&prefixes->sources, xstrdup(buffer_text(in.source)));
    prefixes->token_counts |= UINT64_C(1) << count;
}
