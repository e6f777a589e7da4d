#include "formats/text/prefix.h"

#include "base/ascii.h"
#include "base/interner.h"
#include "base/limits.h"
#include "base/timestamp.h"
#include "base/vec.h"
#include "formats/log/log_envelope.h"
#include "formats/log/log_fields.h"
#include "formats/log/log_time.h"
#include "formats/log/stack_line.h"

enum { MAX_TOKENS = 63 };

struct prefixes {
    int64_t written;
    struct interner *patterns;
    VEC(char *) sources;   /* by the id of the pattern */
    uint64_t token_counts; /* bit N is set if a pattern has N tokens */
    struct buffer pattern, other_pattern, source;
};

/* Goes through a line, and appends each token to `pattern` and each name to `source`. */
struct tokenizer {
    struct bytes rest;
    int64_t written, time;
    struct buffer *pattern;
    struct buffer *source; /* may be NULL */
};

struct prefixes *prefixes_new(int64_t written) {
    struct prefixes *prefixes = xmalloc(sizeof *prefixes);
    *prefixes = (struct prefixes){.written = written, .patterns = interner_new()};
    return prefixes;
}

void prefixes_free(struct prefixes *prefixes) {
    interner_free(prefixes->patterns);
    vec_each(source, &prefixes->sources)
        free(*source);
    vec_free(&prefixes->sources);
    buffer_free(&prefixes->pattern);
    buffer_free(&prefixes->other_pattern);
    buffer_free(&prefixes->source);
    free(prefixes);
}

static bool take_time(struct tokenizer *in) {
    int64_t time = 0;
    if (!timestamp_consume(&in->rest, &time) && !log_time_consume_ctime(&in->rest, &time) &&
        !log_time_consume_syslog(&in->rest, in->written, &time))
        return false;
    in->time = in->time ? in->time : time;
    return true;
}

/* "17", "81234.120001" or "10:00:00,123", but not an IP address or the start of a container's id. */
static bool take_number(struct tokenizer *in) {
    size_t length = 0;
    size_t dots = 0;
    for (;; length++) {
        char c = ascii_at(in->rest, length);
        bool joins = length && ascii_is_one_of(c, ".,:/-") && ascii_is_digit(ascii_at(in->rest, length + 1));
        if (!ascii_is_digit(c) && !joins)
            break;
        dots += c == '.';
    }
    if (!length || dots == 3 || ascii_is_letter(ascii_at(in->rest, length)))
        return false;
    in->rest = bytes_skip(in->rest, length);
    return true;
}

static void add_name(struct tokenizer *in, struct bytes name) {
    buffer_add(in->pattern, name);
    if (!in->source || ascii_is_among(name, "stdout stderr f p - "))
        return;
    if (in->source->length)
        buffer_add_byte(in->source, ' ');
    buffer_add(in->source, name);
}

/* Loki's {key="value", ...}. Labels such as the detected level change from one line of a stack to the next. */
static bool take_labels(struct tokenizer *in) {
    struct bytes labels;
    if (!log_envelope_take_labels(&in->rest, &labels))
        return false;
    buffer_add_byte(in->pattern, '{');
    for (struct log_field label; log_fields_next(&labels, &label);)
        if (log_envelope_names_source(label.key))
            add_name(in, label.value);
    return true;
}

static bool is_name_part(char c) {
    return ascii_is_word(c) || c == '/';
}

/* A word, with the process id that may follow it in brackets. */
static bool take_word(struct tokenizer *in) {
    struct bytes word = ascii_run(in->rest, is_name_part);
    if (!word.length)
        return false;
    struct bytes after = bytes_skip(in->rest, word.length);
    if (log_fields_level(word)) {
        buffer_add_byte(in->pattern, '*');
    } else {
        size_t digits = ascii_run(bytes_skip(after, 1), ascii_is_digit).length;
        if (ascii_at(after, 0) == '[' && ascii_at(after, digits + 1) == ']')
            word.length += digits + strlen("[]");
        add_name(in, word);
    }
    in->rest = bytes_skip(in->rest, word.length);
    return true;
}

static bool take_token(struct tokenizer *in) {
    in->rest = stack_line_skip_indent(in->rest);
    if (!in->rest.length)
        return false;
    if (take_time(in) || take_number(in)) {
        buffer_add_byte(in->pattern, '*');
    } else if (!take_labels(in) && !take_word(in)) {
        buffer_add_byte(in->pattern, in->rest.data[0]);
        in->rest = bytes_skip(in->rest, 1);
    }
    buffer_add_byte(in->pattern, ' ');
    return true;
}

static struct tokenizer tokenizer_of(const struct prefixes *prefixes, struct bytes line, struct buffer *pattern) {
    buffer_set_length(pattern, 0);
    return (struct tokenizer){.rest = line, .written = prefixes->written, .pattern = pattern};
}

/* Takes the tokens in the first `length` bytes, and returns their count; 0 if no token ends there. */
static size_t take_prefix(struct tokenizer *in, size_t length) {
    size_t wanted = in->rest.length - length;
    size_t count = 0;
    while (count < MAX_TOKENS && stack_line_skip_indent(in->rest).length > wanted && take_token(in))
        count++;
    return stack_line_skip_indent(in->rest).length == wanted ? count : 0;
}

bool prefixes_match(struct prefixes *prefixes, struct bytes line, struct prefix_match *match) {
    if (!prefixes->token_counts)
        return false;
    struct tokenizer in = tokenizer_of(prefixes, line, &prefixes->pattern);
    bool found = false;
    for (uint64_t counts = prefixes->token_counts >> 1; counts && take_token(&in); counts >>= 1) {
        uint32_t id = counts & 1 ? interner_find(prefixes->patterns, buffer_bytes(in.pattern)) : INTERNER_ABSENT;
        if (id == INTERNER_ABSENT)
            continue;
        *match = (struct prefix_match){line.length - in.rest.length, bytes_of(prefixes->sources.items[id]), in.time};
        found = true;
    }
    return found;
}

bool prefixes_shared(struct prefixes *prefixes, struct bytes line, size_t length, struct bytes other) {
    struct tokenizer first = tokenizer_of(prefixes, line, &prefixes->pattern);
    struct tokenizer second = tokenizer_of(prefixes, other, &prefixes->other_pattern);
    size_t count = take_prefix(&first, length);
    for (size_t i = 0; i < count; i++)
        take_token(&second);
    return count && bytes_equal(buffer_bytes(first.pattern), buffer_bytes(second.pattern));
}

void prefixes_learn(struct prefixes *prefixes, struct bytes line, size_t length) {
    struct tokenizer in = tokenizer_of(prefixes, line, &prefixes->pattern);
    in.source = &prefixes->source;
    buffer_set_length(in.source, 0);
    size_t count = take_prefix(&in, length);
    if (!count || prefixes->sources.count >= LIMIT_TEXT_PREFIXES)
        return;
    if (interner_add(prefixes->patterns, buffer_bytes(in.pattern)) == prefixes->sources.count)
        vec_push(&prefixes->sources, xstrdup(buffer_text(in.source)));
    prefixes->token_counts |= UINT64_C(1) << count;
}
