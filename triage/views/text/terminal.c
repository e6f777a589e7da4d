#include "views/text/terminal.h"

#include <sys/ioctl.h>
#include <unistd.h>
#include <wchar.h>

#include "base/text.h"

enum { MIN_WIDTH = 20, DEFAULT_WIDTH = 80 };

static const char *environment(const char *name) {
    const char *value = getenv(name);
    return value ? value : "";
}

struct terminal terminal_detect(FILE *out, int fd) {
    struct terminal terminal = {.out = out};
    if (fd < 0)
        return terminal;
    terminal.is_tty = isatty(fd);
    if (terminal.is_tty) {
        terminal.color = !*environment("NO_COLOR") && strcmp(environment("TERM"), "dumb") != 0;
        terminal.width = DEFAULT_WIDTH;
        struct winsize size = {0};
        if (ioctl(fd, TIOCGWINSZ, &size) == 0)
            terminal.height = size.ws_row;
        if (size.ws_col)
            terminal.width = MAX((size_t)size.ws_col, MIN_WIDTH);
    }
    int64_t columns = 0;
    if (bytes_to_int(bytes_of(environment("COLUMNS")), &columns) && columns > 0)
        terminal.width = MAX((size_t)columns, MIN_WIDTH);
    return terminal;
}

const char *terminal_style(const struct terminal *terminal, enum terminal_style style) {
    static const char *const codes[] = {
        [STYLE_PLAIN] = "\033[0m",   [STYLE_BOLD] = "\033[1m",   [STYLE_DIM] = "\033[2m",   [STYLE_RED] = "\033[31m",
        [STYLE_YELLOW] = "\033[33m", [STYLE_GREEN] = "\033[32m", [STYLE_CYAN] = "\033[36m",
    };
    return terminal->color ? codes[style] : "";
}

/* Consumes one character, and returns its width. */
static size_t take_character(struct bytes *rest) {
    uint32_t character = text_next_char(rest);
    if (character < 0x80 || character == TEXT_INVALID)
        return 1;
    int columns = wcwidth((wchar_t)character);
    return columns < 0 ? 1 : (size_t)columns;
}

size_t terminal_columns(struct bytes escaped) {
    size_t columns = 0;
    while (escaped.length) {
        columns += text_take_printable(&escaped).length;
        if (escaped.length)
            columns += take_character(&escaped);
    }
    return columns;
}

static struct bytes first_columns(struct bytes escaped, size_t columns) {
    size_t length = 0;
    size_t used = 0;
    for (struct bytes rest = escaped; rest.length;) {
        used += take_character(&rest);
        if (used > columns)
            break;
        length = escaped.length - rest.length;
    }
    return bytes_prefix(escaped, length);
}

static struct bytes last_columns(struct bytes escaped, size_t columns) {
    size_t remaining = terminal_columns(escaped);
    while (remaining > columns)
        remaining -= take_character(&escaped);
    return escaped;
}

void terminal_add_truncated(struct buffer *out, struct bytes text, size_t columns, enum terminal_truncate where) {
    AUTO_BUFFER buffer = {0};
    text_add_escaped(&buffer, text);
    struct bytes escaped = buffer_bytes(&buffer);
    if (!columns || terminal_columns(escaped) <= columns) {
        buffer_add(out, escaped);
        return;
    }
    size_t kept = columns - 1;
    size_t before = 0;
    if (where == TRUNCATE_END)
        before = kept;
    else if (where == TRUNCATE_MIDDLE)
        before = kept / 3;
    buffer_add(out, first_columns(escaped, before));
    buffer_add_text(out, "…");
    buffer_add(out, last_columns(escaped, kept - before));
}

void terminal_add_line(struct buffer *out, const struct terminal *terminal, enum terminal_style style,
                       struct bytes escaped) {
    if (style == STYLE_PLAIN || !terminal->color) {
        buffer_add(out, escaped);
    } else {
        buffer_add_text(out, terminal_style(terminal, style));
        buffer_add(out, escaped);
        buffer_add_text(out, terminal_style(terminal, STYLE_PLAIN));
    }
    buffer_add_byte(out, '\n');
}

void terminal_put(const struct terminal *terminal, enum terminal_style style, struct bytes escaped) {
    AUTO_BUFFER line = {0};
    terminal_add_line(&line, terminal, style, escaped);
    terminal_flush(terminal, &line);
}

void terminal_flush(const struct terminal *terminal, struct buffer *pending) {
    fwrite(buffer_text(pending), 1, pending->length, terminal->out);
    buffer_set_length(pending, 0);
}

bool terminal_flush_if_full(const struct terminal *terminal, struct buffer *pending) {
    enum { WRITE_BYTES = 256 << 10 };
    if (pending->length < WRITE_BYTES)
        return true;
    terminal_flush(terminal, pending);
    return !ferror(terminal->out);
}

void terminal_line(const struct terminal *terminal, enum terminal_style style, const char *format, ...) {
    AUTO_FREE char *text = FORMAT_VARARGS(format);
    AUTO_BUFFER line = {0};
    terminal_add_truncated(&line, bytes_of(text), terminal->width, TRUNCATE_END);
    terminal_put(terminal, style, buffer_bytes(&line));
}

void terminal_wrap(const struct terminal *terminal, enum terminal_style style, const char *format, ...) {
    AUTO_FREE char *text = FORMAT_VARARGS(format);
    AUTO_BUFFER escaped = {0};
    text_add_escaped(&escaped, bytes_of(text));
    int continuation_indent = text[0] == ' ' ? 4 : 2;
    int indent = 0;
    for (struct bytes rest = buffer_bytes(&escaped); rest.length; indent = continuation_indent) {
        struct bytes part = rest;
        if (terminal->width)
            part = first_columns(rest, terminal->width - (size_t)indent);
        /* Break at the last space, unless that would leave the line less than half full. */
        ptrdiff_t space = bytes_find_last(bytes_prefix(rest, part.length + 1), ' ');
        if (part.length < rest.length && space > (ptrdiff_t)part.length / 2)
            part.length = (size_t)space;
        AUTO_FREE char *line = xasprintf("%*s%.*s", indent, "", BYTES_ARG(part));
        terminal_put(terminal, style, bytes_of(line));
        rest = bytes_skip(rest, part.length);
        bytes_consume(&rest, " ");
    }
}
