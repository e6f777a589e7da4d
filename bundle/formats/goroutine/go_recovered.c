#include "formats/goroutine/go_recovered.h"

#include "base/ascii.h"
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

/* The panic's value, as far as it can be told from the words around it. */
static struct bytes value_in(const struct text_line *line) {
    static const char *const leads[] = {"panic=\"", "Observed a panic: \"", "panic: ", "PANIC RECOVER] ", "error=\""};
    struct bytes value = text_line_from(line, "runtime error: ");
    struct bytes serving = text_line_from(line, "panic serving ");
    if (!value.length && bytes_consume(&serving, "panic serving ")) {
        bytes_word(&serving); /* the client */
        value = bytes_trim(serving);
    }
    for (size_t i = 0; !value.length && i < COUNT_OF(leads); i++)
        value = bytes_skip(text_line_from(line, leads[i]), strlen(leads[i]));
    if (!value.length)
        return line->message;
    bool is_quoted = memchr(line->text.data, '"', line->text.length - value.length);
    ptrdiff_t end = is_quoted ? bytes_find(value, "\"") : bytes_find(value, " goroutine ");
    return end < 0 ? value : bytes_prefix(value, (size_t)end);
}

static void start(struct go_recovered *recovered, const struct text_line *line) {
    AUTO_FREE char *message = xasprintf("panic: %.*s", BYTES_ARG(value_in(line)));
    event_draft_start(&recovered->draft, EVENT_RECOVERED_PANIC, "go", bytes_of(message), line->time);
    recovered->age = 0;
}

/* zap's stacks have no header and no arguments. What leads to `panic` is the recovery itself. */
static bool take_bare_frame(struct go_recovered *recovered, struct pool *pool, struct bytes text) {
    struct bytes function = buffer_bytes(&recovered->previous);
    struct bytes place;
    if (!bytes_contains(function, ".") || !goroutine_line_place(text, &place))
        return false;
    if (bytes_is(function, "runtime.gopanic")) {
        recovered->draft.frames.count = 0;
        recovered->is_certain = true;
    } else {
        event_draft_add_frame(&recovered->draft, pool, function, place);
    }
    buffer_set_length(&recovered->previous, 0);
    recovered->age = 0;
    return true;
}

void go_recovered_line(struct go_recovered *recovered, struct sink *sink, const struct text_line *line) {
    bool is_recent = recovered->draft.open && recovered->age++ < MAX_LINES_TO_VALUE;
    if (is_recent && take_bare_frame(recovered, sink->pool, line->text))
        return;
    bool is_one_word = is_recent && !memchr(line->text.data, ' ', line->text.length);
    if (is_recent)
        buffer_set_length(&recovered->previous, 0);
    if (is_one_word) {
        buffer_add(&recovered->previous, line->text);
        return;
    }
    bool has_value = text_line_contains(line, "runtime error: ");
    if (!has_value && !text_line_contains(line, "anic") && !text_line_contains(line, "PANIC"))
        return;
    bool is_certain = says_recovered(line);
    if (is_recent && recovered->is_certain && !is_certain && !recovered->draft.frames.count) {
        if (has_value)
            start(recovered, line);
        return;
    }
    go_recovered_flush(recovered, sink);
    start(recovered, line);
    recovered->is_certain = is_certain;
}

void go_recovered_flush(struct go_recovered *recovered, struct sink *sink) {
    if (recovered->is_certain)
        event_draft_commit(&recovered->draft, sink);
    recovered->draft.open = false;
    recovered->is_certain = false;
}

void go_recovered_free(struct go_recovered *recovered) {
    event_draft_free(&recovered->draft);
    buffer_free(&recovered->previous);
}
