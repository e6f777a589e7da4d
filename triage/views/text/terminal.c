#include "views/text/terminal.h"

#include <sys/ioctl.h>
#include <unistd.h>
#include <wchar.h>

#include "base/text.h"

enum { NARROWEST = 20, DEFAULT_WIDTH = 80 };

static const char *environment(const char *name) {
    const char *value = getenv(name);
    return value ? value : "";
}

static size_t width_of(int descriptor, bool screen) {
    int64_t asked = 0;
    struct winsize size = {0};
    if (descriptor >= 0 && bytes_to_int(bytes_of(environment("COLUMNS")), &asked) && asked > 0)
        return MAX((size_t)asked, NARROWEST);
    if (!screen)
        return 0;
    return ioctl(descriptor, TIOCGWINSZ, &size) == 0 && size.ws_col ? MAX((size_t)size.ws_col, NARROWEST)
                                                                    : DEFAULT_WIDTH;
}

struct terminal terminal_detect(FILE *out, int descriptor) {
    bool screen = descriptor >= 0 && isatty(descriptor);
    struct winsize size = {0};
    return (struct terminal){
        .out = out,
        .width = width_of(descriptor, screen),
        .colour = screen && !*environment("NO_COLOR") && strcmp(environment("TERM"), "dumb") != 0,
        .is_tty = screen,
        .height = screen && ioctl(descriptor, TIOCGWINSZ, &size) == 0 ? size.ws_row : 0,
    };
}

const char *terminal_style(const struct terminal *terminal, enum terminal_style style) {
    static const char *const codes[] = {
        [STYLE_PLAIN] = "\033[0m",   [STYLE_BOLD] = "\033[1m",   [STYLE_DIM] = "\033[2m",   [STYLE_RED] = "\033[31m",
        [STYLE_YELLOW] = "\033[33m", [STYLE_GREEN] = "\033[32m", [STYLE_CYAN] = "\033[36m",
    };
    return terminal->colour ? codes[style] : "";
}

static size_t take_character(struct bytes *rest) {
    uint32_t character = text_next_char(rest);
    int columns = character < 0x80 || character == TEXT_INVALID ? 1 : wcwidth((wchar_t)character);
    return columns < 0 ? 1 : (size_t)columns;
}

size_t terminal_columns(struct bytes visible) {
    size_t columns = text_take_printable(&visible).length;
    while (visible.length)
        columns += take_character(&visible);
    return columns;
}

static struct bytes first_columns(struct bytes visible, size_t columns) {
    size_t length = 0;
    size_t used = 0;
    for (struct bytes rest = visible; rest.length && (used += take_character(&rest)) <= columns;)
        length = visible.length - rest.length;
    return bytes_prefix(visible, length);
}

static struct bytes last_columns(struct bytes visible, size_t columns) {
    for (size_t left = terminal_columns(visible); left > columns;)
        left -= take_character(&visible);
    return visible;
}

void terminal_add_truncated(struct buffer *out, struct bytes text, size_t columns, enum terminal_truncate cut) {
    AUTO_BUFFER escaped = {0};
    struct bytes visible = text;
    if (text_take_printable(&(struct bytes){text.data, text.length}).length < text.length) {
        text_add_escaped(&escaped, text);
        visible = buffer_bytes(&escaped);
    }
    if (!columns || terminal_columns(visible) <= columns) {
        buffer_add(out, visible);
        return;
    }
    size_t room = columns - 1;
    size_t before = cut == TRUNCATE_END ? room : cut == TRUNCATE_MIDDLE ? room / 3 : 0;
    buffer_add(out, first_columns(visible, before));
    buffer_add_text(out, "…");
    buffer_add(out, last_columns(visible, room - before));
}

void terminal_put(const struct terminal *terminal, enum terminal_style style, struct bytes visible) {
    bool styled = style != STYLE_PLAIN;
    fprintf(terminal->out, "%s%.*s%s\n", styled ? terminal_style(terminal, style) : "", BYTES_ARG(visible),
            styled ? terminal_style(terminal, STYLE_PLAIN) : "");
}

void terminal_line(const struct terminal *terminal, enum terminal_style style, const char *format, ...) {
    AUTO_FREE char *text = FORMAT_VARARGS(format);
    AUTO_BUFFER line = {0};
    terminal_add_truncated(&line, bytes_of(text), terminal->width, TRUNCATE_END);
    terminal_put(terminal, style, buffer_bytes(&line));
}

void terminal_wrap(const struct terminal *terminal, enum terminal_style style, const char *format, ...) {
    AUTO_FREE char *text = FORMAT_VARARGS(format);
    AUTO_BUFFER visible = {0};
    text_add_escaped(&visible, bytes_of(text));
    int indent = 0;
    for (struct bytes rest = buffer_bytes(&visible); rest.length; indent = text[0] == ' ' ? 4 : 2) {
        struct bytes part = terminal->width ? first_columns(rest, terminal->width - (size_t)indent) : rest;
        ptrdiff_t space = bytes_find_last(bytes_prefix(rest, part.length + 1), ' ');
        if (part.length < rest.length && space > (ptrdiff_t)part.length / 2)
            part.length = (size_t)space;
        AUTO_FREE char *line = xasprintf("%*s%.*s", indent, "", BYTES_ARG(part));
        terminal_put(terminal, style, bytes_of(line));
        rest = bytes_skip(rest, part.length);
        bytes_consume(&rest, " ");
    }
}
