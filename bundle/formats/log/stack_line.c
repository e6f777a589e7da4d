#include "formats/log/stack_line.h"

#include "base/ascii.h"

struct bytes stack_line_skip_indent(struct bytes line) {
    while (line.length && !ascii_is_alnum(line.data[0])) {
        if (ascii_is_blank(line.data[0]))
            line = bytes_skip(line, 1);
        else if (!bytes_consume(&line, "#011") && !bytes_consume(&line, "\\t") && !bytes_consume(&line, "\xc2\xa0"))
            break;
    }
    return line;
}

static struct bytes strip_suffix(struct bytes text, bool (*belongs)(char)) {
    while (text.length && belongs(text.data[text.length - 1]))
        text.length--;
    return text;
}

static bool is_not_blank(char c) {
    return !ascii_is_blank(c);
}

/* `call` follows "at ". Node's frames end in a line and a column; the others have a dotted name and parentheses. */
static bool is_frame(struct bytes call) {
    struct bytes numbered = bytes_ends_with(call, ")") ? bytes_prefix(call, call.length - 1) : call;
    struct bytes rest = strip_suffix(numbered, ascii_is_digit);
    if (rest.length < numbered.length && bytes_ends_with(rest, ":")) {
        rest = strip_suffix(bytes_prefix(rest, rest.length - 1), ascii_is_digit);
        if (bytes_ends_with(rest, "js:") || bytes_ends_with(rest, ".ts:"))
            return true;
    }
    struct bytes name = bytes_cut(&call, '(');
    return call.length && bytes_contains(name, ".") && !bytes_contains(name, " ");
}

static bool find_frame(struct bytes line, size_t *start) {
    enum { MAX_FRAME_BYTES = 2048 };
    size_t first = line.length > MAX_FRAME_BYTES ? line.length - MAX_FRAME_BYTES : 0;
    for (size_t i = first; i + strlen("at ") < line.length; i++) {
        if (line.data[i] != 'a' || line.data[i + 1] != 't' || line.data[i + 2] != ' ')
            continue;
        struct bytes before = bytes_prefix(line, i);
        bool starts_word = !i || !ascii_is_alnum(line.data[i - 1]) || bytes_ends_with(before, "#011");
        if (starts_word && is_frame(bytes_skip(line, i + strlen("at ")))) {
            *start = i;
            return true;
        }
    }
    return false;
}

static bool find_call(struct bytes line, size_t *start) {
    ptrdiff_t open = bytes_find_last(line, '(');
    if (open <= 0 || !ascii_is_one_of(line.data[open + 1], "0){._"))
        return false;
    size_t begin = strip_suffix(bytes_prefix(line, (size_t)open), is_not_blank).length;
    /* grep and others put no space after their prefix. */
    for (size_t i = begin; i < (size_t)open && line.data[i] != '('; i++)
        if (ascii_is_one_of(line.data[i], ":|,]>") && (ascii_is_letter(line.data[i + 1]) || line.data[i + 1] == '#'))
            begin = i + 1;
    struct bytes name = stack_line_skip_indent(bytes_skip(bytes_prefix(line, (size_t)open), begin));
    *start = (size_t)(name.data - line.data);
    return ascii_is_alnum(ascii_at(name, 0)) && (bytes_contains(name, ".") || bytes_is(name, "panic"));
}

/* For a line that ends in a decimal or hexadecimal number. */
static enum stack_line_kind kind_by_number(struct bytes line, size_t *start) {
    struct bytes rest = strip_suffix(line, ascii_is_hex);
    if (bytes_ends_with(rest, " +0x") || bytes_ends_with(rest, " pc=0x") || bytes_ends_with(rest, ".go:"))
        return STACK_LINE_LOCATION;
    if (bytes_ends_with(rest, ":line ") && find_frame(line, start))
        return STACK_LINE_FRAME;
    return STACK_LINE_NONE;
}

enum stack_line_kind stack_line_kind(struct bytes line, size_t *start) {
    if (!line.length)
        return STACK_LINE_NONE;
    char last = line.data[line.length - 1];
    if (ascii_is_hex(last))
        return kind_by_number(line, start);
    if (last == ':') {
        bool ends_as_header = bytes_ends_with(line, "]:") || bytes_ends_with(line, "}:");
        const char *mark = ends_as_header ? "goroutine " : " at 0x"; /* the second is from the race detector */
        return bytes_contains(line, mark) ? STACK_LINE_HEADER : STACK_LINE_NONE;
    }
    /* Logback puts the jar's name after a frame, in brackets. */
    if ((last == ')' || last == ']') && find_frame(line, start))
        return STACK_LINE_FRAME;
    if (last == ')' && find_call(line, start))
        return STACK_LINE_CALL;
    return STACK_LINE_NONE;
}

bool stack_line_precedes_frames(struct bytes line) {
    if (bytes_contains(line, "Thread.State: ") || bytes_contains(line, "\" Id="))
        return true;
    return (bytes_contains(line, "Exception") || bytes_contains(line, "Error:")) &&
           !bytes_contains(line, "Caused by: ") && !bytes_contains(line, "Suppressed: ");
}
