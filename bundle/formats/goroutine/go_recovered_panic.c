#include "formats/goroutine/go_recovered_panic.h"

#include "formats/common/text_scan.h"
#include "formats/goroutine/goroutine_line.h"

/* Gin prints the request between its first line and the panic's value. */
enum { MAX_LINES_TO_VALUE = 40 };

static bool says_recovered(const struct text_line *line) {
    static const char *const phrases[] = {": panic serving ", "Observed a panic",    "panic recovered",
                                          "PANIC RECOVER",    "ecovered from panic", "ecovered from a panic"};
    for (size_t i = 0; i < COUNT_OF(phrases); i++)
        if (text_line_contains(line, phrases[i]))
            return true;
    return false;
}

/* Extracts the panic's value from the words around it. Falls back to the whole message. */
static struct bytes find_panic_value(const struct text_line *line) {
    static const char *const markers[] = {
        "panic=\"", "Observed a panic: \"", "panic: ",      "PANIC RECOVER] ", "error=\"",
        "err=\"",   "recover=\"",           "recovered=\"", "\"error\": \""};
    struct bytes value = text_line_from(line, "runtime error: ");
    struct bytes serving = text_line_from(line, "panic serving ");
    if (!value.length && bytes_consume(&serving, "panic serving ")) {
        bytes_word(&serving); /* the client */
        value = bytes_trim(serving);
    }
    for (size_t i = 0; !value.length && i < COUNT_OF(markers); i++)
        value = bytes_skip(text_line_from(line, markers[i]), strlen(markers[i]));
    if (!value.length)
        return line->message;
    bool is_quoted = memchr(line->text.data, '"', line->text.length - value.length);
    return text_scan_before(value, is_quoted ? "\"" : " goroutine ");
}

static void start_event(struct go_recovered_panic *recovered, const struct text_line *line) {
    AUTO_FREE char *message = xasprintf("panic: %.*s", BYTES_ARG(find_panic_value(line)));
    event_builder_start(&recovered->builder, EVENT_RECOVERED_PANIC, "go", bytes_of(message), line->time);
    recovered->age = 0;
}

/* Appends the import path of the package in `directory`, as far as the directory shows it. */
static void add_package(struct buffer *name, struct bytes directory) {
    static const char *const roots[] = {"/pkg/mod/", "/vendor/", "/go/src/"};
    struct bytes path = bytes_base_name(directory);
    for (size_t i = COUNT_OF(roots); i-- > 0;) {
        ptrdiff_t start = bytes_find(directory, roots[i]);
        if (start >= 0)
            path = bytes_skip(directory, (size_t)start + strlen(roots[i]));
    }
    buffer_add(name, bytes_cut(&path, '@'));
    bytes_cut(&path, '/'); /* the module's version */
    if (path.length)
        buffer_printf(name, "/%.*s", BYTES_ARG(path));
}

/* Gin prints "/src/cart/cart.go:11 (0x7a1b2c)", and then "Apply: return c.total". */
static bool read_gin_frame(struct go_recovered_panic *recovered, struct pool *pool, struct bytes text) {
    struct bytes previous = buffer_bytes(&recovered->previous_line);
    ptrdiff_t address = bytes_find(previous, " (0x");
    struct bytes location;
    if (address < 0 || !goroutine_line_location(bytes_prefix(previous, (size_t)address), &location))
        return false;
    AUTO_BUFFER name = {0};
    add_package(&name, bytes_prefix(location, (size_t)MAX(bytes_find_last(location, '/'), 0)));
    struct bytes function = bytes_cut(&text, ':');
    buffer_printf(&name, ".%.*s", BYTES_ARG(function));
    if (bytes_ends_with(buffer_bytes(&name), "runtime.gopanic") || bytes_ends_with(buffer_bytes(&name), ".sigpanic"))
        recovered->builder.frames.count = 0;
    else
        event_builder_add_frame(&recovered->builder, pool, buffer_bytes(&name), location);
    return true;
}

/* zap's stacks have no header and no arguments. The frames above `panic` are the recovery itself, and are dropped. */
static bool read_zap_frame(struct go_recovered_panic *recovered, struct pool *pool, struct bytes text) {
    struct bytes function = buffer_bytes(&recovered->previous_line);
    struct bytes location;
    if (!bytes_contains(function, ".") || bytes_contains(function, " ") || !goroutine_line_location(text, &location))
        return false;
    if (bytes_is(function, "runtime.gopanic")) {
        recovered->builder.frames.count = 0;
        recovered->is_certain = true;
    } else {
        event_builder_add_frame(&recovered->builder, pool, function, location);
    }
    return true;
}

void go_recovered_panic_read_line(struct go_recovered_panic *recovered, struct sink *sink,
                                  const struct text_line *line) {
    bool is_recent = !go_recovered_panic_is_idle(recovered);
    if (recovered->builder.is_open)
        recovered->age++;
    if (is_recent) {
        bool ends_frame = read_zap_frame(recovered, sink->pool, line->text);
        if (!ends_frame)
            ends_frame = read_gin_frame(recovered, sink->pool, line->text);
        bool may_start_frame = !memchr(line->text.data, ' ', line->text.length) || text_line_contains(line, " (0x");
        buffer_set_length(&recovered->previous_line, 0);
        if (ends_frame)
            recovered->age = 0;
        else if (may_start_frame)
            buffer_add(&recovered->previous_line, line->text);
        if (ends_frame || (may_start_frame && line->message.length == line->text.length))
            return;
    }
    bool has_value = text_line_contains(line, "runtime error: ");
    if (!has_value && !text_line_contains(line, "anic") && !text_line_contains(line, "PANIC") &&
        !text_line_contains(line, "recover"))
        return;
    bool is_certain = says_recovered(line);
    if (is_recent && recovered->is_certain && !is_certain && !recovered->builder.frames.count) {
        if (has_value)
            start_event(recovered, line);
        return;
    }
    go_recovered_panic_flush(recovered, sink);
    start_event(recovered, line);
    recovered->is_certain = is_certain;
}

bool go_recovered_panic_is_idle(const struct go_recovered_panic *recovered) {
    return !recovered->builder.is_open || recovered->age >= MAX_LINES_TO_VALUE;
}

void go_recovered_panic_flush(struct go_recovered_panic *recovered, struct sink *sink) {
    if (recovered->is_certain)
        event_builder_commit(&recovered->builder, sink);
    recovered->builder.is_open = false;
    recovered->is_certain = false;
}

void go_recovered_panic_free(struct go_recovered_panic *recovered) {
    event_builder_free(&recovered->builder);
    buffer_free(&recovered->previous_line);
}
