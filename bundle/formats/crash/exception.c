#include "formats/crash/exception.h"

#include "base/ascii.h"
#include "formats/common/event_builder.h"
#include "formats/java/java_line.h"
#include "formats/log/stack_line.h"

struct exception_state {
    struct sink *sink;
    struct event_builder builder;
    bool frames_ended;  /* further frames belong to an outer or a suppressed exception */
    bool needs_message; /* the message may be on the next line, as in .NET */
    bool needs_frames;  /* any program could log this first line, so it is a crash only if a stack follows */
    size_t other_lines; /* since the last line that belonged to the event */

    /* Node shows that an error was fatal only after its stack, so the latest error is always kept. */
    struct event_builder node_error;
    size_t node_error_age; /* in lines */
};

static void *exception_open(struct sink *sink) {
    struct exception_state *parser = xcalloc(1, sizeof *parser);
    parser->sink = sink;
    return parser;
}

static void commit_event(struct exception_state *parser) {
    if (parser->needs_frames && !parser->builder.frames.count && !parser->builder.event.stack)
        parser->builder.is_open = false;
    if (parser->builder.is_open &&
        bytes_starts_with(buffer_bytes(&parser->builder.message), "System.OutOfMemoryException"))
        parser->builder.event.kind = EVENT_OUT_OF_MEMORY;
    event_builder_commit(&parser->builder, parser->sink);
}

static void start_event(struct exception_state *parser, enum event_kind kind, const char *runtime, struct bytes message,
                        const struct text_line *line) {
    commit_event(parser);
    event_builder_start(&parser->builder, kind, runtime, message, line->time);
    parser->frames_ended = false;
    parser->needs_message = false;
    parser->needs_frames = false;
    parser->other_lines = 0;
}

static bool is_frame(const struct text_line *line) {
    size_t begin = 0;
    if (!bytes_starts_with(line->text, "at "))
        return false;
    return (stack_line_kind(line->text, &begin) == STACK_LINE_FRAME && !begin) || text_line_contains(line, "node:");
}

/* "at java.base/java.util.Arrays.copyOf(Arrays.java:35)", "at Shop.Cart.Add(Int32 id) in /src/Cart.cs:line 12" */
static void add_managed_frame(struct event_builder *builder, struct pool *pool, struct bytes call) {
    struct bytes name = bytes_cut(&call, '(');
    struct bytes location = bytes_cut(&call, ')');
    AUTO_BUFFER dotnet_location = {0};
    ptrdiff_t number = bytes_find(call, ":line ");
    if (number >= 0 && bytes_starts_with(call, " in ")) {
        buffer_add(&dotnet_location, bytes_skip(bytes_prefix(call, (size_t)number + 1), strlen(" in ")));
        buffer_add(&dotnet_location, bytes_skip(call, (size_t)number + strlen(":line ")));
        location = buffer_bytes(&dotnet_location);
    }
    event_builder_add_frame(builder, pool, java_line_function(name), location);
}

/* "at Cart.add (/srv/cart.js:12:5)" or "at /srv/cart.js:12:5". Only the path shows that code belongs to Node or to a
 * package, so such functions get "node:" or "node_modules:" before their name. */
static void add_node_frame(struct event_builder *builder, struct pool *pool, struct bytes call) {
    bytes_consume(&call, "async ");
    struct bytes name = bytes_of("<anonymous>");
    struct bytes location = call;
    ptrdiff_t open = bytes_find(call, " (");
    if (open >= 0) {
        name = bytes_prefix(call, (size_t)open);
        location = bytes_skip(call, (size_t)open + strlen(" ("));
    }
    location = bytes_prefix(location, (size_t)MAX(bytes_find_last(location, ':'), 0)); /* drop the column */
    const char *owner = "";
    if (bytes_starts_with(location, "node:"))
        owner = "node:";
    else if (bytes_contains(location, "node_modules/"))
        owner = "node_modules:";
    AUTO_FREE char *function = xasprintf("%s%.*s", owner, BYTES_ARG(name));
    event_builder_add_frame(builder, pool, bytes_of(function), location);
}

static bool read_frame(struct exception_state *parser, const struct text_line *line) {
    struct bytes call = bytes_skip(line->text, strlen("at "));
    if (parser->node_error.is_open)
        add_node_frame(&parser->node_error, parser->sink->pool, call);
    if (!parser->builder.is_open)
        return false;
    if (!parser->frames_ended)
        add_managed_frame(&parser->builder, parser->sink->pool, call);
    parser->needs_message = false;
    parser->other_lines = 0;
    return true;
}

static bool is_class_name_char(char c) {
    return ascii_is_alnum(c) || ascii_is_one_of(c, "._$+`");
}

/* Matches "shop.CartException: empty", "TypeError: x" and "Error [ERR_X]: y", but not a sentence. */
static bool starts_with_exception(struct bytes text) {
    struct bytes name = ascii_span(text, is_class_name_char);
    struct bytes rest = bytes_skip(text, name.length);
    return (bytes_ends_with(name, "Exception") || bytes_ends_with(name, "Error")) &&
           (!rest.length || bytes_starts_with(rest, ":") || bytes_starts_with(rest, " [") ||
            bytes_starts_with(rest, " ("));
}

/* Java prints a cause after the stack of the exception that wraps it, and .NET before. */
static bool read_cause(struct exception_state *parser, struct bytes text) {
    if (bytes_starts_with(text, "--- End of inner exception") || bytes_starts_with(text, "Suppressed: ")) {
        parser->frames_ended = true;
    } else if (bytes_starts_with(text, "Caused by: ") || (bytes_starts_with(text, "---> ") && !parser->frames_ended)) {
        stack_id outer = event_builder_take_stack(&parser->builder, parser->sink->pool);
        if (outer)
            parser->builder.event.stack = outer;
        parser->frames_ended = false;
        buffer_set_length(&parser->builder.detail, 0);
        bytes_consume(&text, "Caused by: ");
        bytes_consume(&text, "---> ");
        AUTO_FREE char *detail = xasprintf("caused by %.*s", BYTES_ARG(text));
        event_builder_add_detail(&parser->builder, bytes_of(detail));
    } else {
        return bytes_starts_with(text, "--- End of stack trace") ||
               (bytes_starts_with(text, "... ") && bytes_ends_with(text, " more"));
    }
    return true;
}

static bool start_java_out_of_memory(struct exception_state *parser, const struct text_line *line) {
    struct bytes error = text_line_from(line, "java.lang.OutOfMemoryError");
    struct bytes rest = bytes_skip(error, strlen("java.lang.OutOfMemoryError"));
    if (!error.length || (rest.length && !ascii_is_one_of(rest.data[0], ":\"]") && !bytes_starts_with(rest, " thrown")))
        return false;
    error = bytes_cut(&error, '"');
    if (bytes_contains(error, "]") && !bytes_contains(error, "["))
        error = bytes_cut(&error, ']');
    if (parser->builder.is_open && bytes_starts_with(line->text, "Caused by: "))
        parser->builder.is_open = false;
    start_event(parser, EVENT_OUT_OF_MEMORY, "java", error, line);
    return true;
}

static bool start_java(struct exception_state *parser, const struct text_line *line) {
    if (start_java_out_of_memory(parser, line))
        return true;
    struct bytes rest = text_line_from(line, "Exception in thread \"");
    if (!rest.length)
        return false;
    bytes_cut(&rest, '"');
    struct bytes thread = bytes_cut(&rest, '"');
    enum event_kind kind = bytes_is(thread, "main") ? EVENT_EXCEPTION : EVENT_SURVIVED_EXCEPTION;
    start_event(parser, kind, "java", rest, line);
    parser->needs_message = !rest.length;
    return true;
}

/* The head of a JVM's hs_err report. */
static bool start_jvm_error(struct exception_state *parser, const struct text_line *line) {
    struct bytes text = line->message;
    if (!bytes_consume(&text, "# "))
        return false;
    text = bytes_trim(text);
    if (bytes_starts_with(text, "SIG") && bytes_contains(text, " at pc="))
        start_event(parser, EVENT_SIGNAL, "java", bytes_prefix(text, (size_t)bytes_find(text, " (")), line);
    else if (bytes_starts_with(text, "There is insufficient memory for the Java Runtime"))
        start_event(parser, EVENT_OUT_OF_MEMORY, "java", text, line);
    else
        return false;
    parser->frames_ended = true;
    return true;
}

static bool start_dotnet(struct exception_state *parser, const struct text_line *line) {
    static const struct {
        const char *start;
        enum event_kind kind;
        bool is_message; /* this text is the whole message; otherwise the message follows it */
        bool needs_frames;
    } starts[] = {
        {"Unhandled exception.", EVENT_EXCEPTION, false, false},
        {"Unhandled Exception:", EVENT_EXCEPTION, false, false},
        {"Fatal error.", EVENT_EXCEPTION, false, true},
        {"Process terminated.", EVENT_EXCEPTION, false, true},
        {"Stack overflow.", EVENT_EXCEPTION, true, false},
        {"Out of memory.", EVENT_OUT_OF_MEMORY, true, false},
    };
    struct bytes request = text_line_from(line, "An unhandled exception ");
    if (bytes_contains(request, "while executing the request") ||
        bytes_contains(request, "thrown by the application")) {
        start_event(parser, EVENT_SURVIVED_EXCEPTION, "dotnet", bytes_cut(&request, '.'), line);
        parser->needs_message = true;
        return true;
    }
    for (size_t i = 0; i < COUNT_OF(starts); i++) {
        struct bytes rest = line->message;
        if (!bytes_consume(&rest, starts[i].start) || (starts[i].is_message && rest.length))
            continue;
        start_event(parser, starts[i].kind, "dotnet", rest.length ? rest : line->message, line);
        parser->needs_message = !starts[i].is_message && !rest.length;
        parser->needs_frames = starts[i].needs_frames;
        if (line->level && line->level != LOG_FATAL && starts[i].kind == EVENT_EXCEPTION)
            parser->needs_frames = true;
        return true;
    }
    return false;
}

static bool start_node(struct exception_state *parser, const struct text_line *line) {
    if (bytes_starts_with(line->message, "Node.js v") && parser->node_error.is_open &&
        parser->node_error.frames.count) {
        event_builder_commit(&parser->node_error, parser->sink);
        return true;
    }
    struct bytes error = text_line_from(line, "FATAL ERROR: ");
    if (!bytes_contains(error, " out of memory"))
        return false;
    start_event(parser, EVENT_OUT_OF_MEMORY, "node", error, line);
    parser->frames_ended = true;
    return true;
}

static void read_other_line(struct exception_state *parser, const struct text_line *line) {
    /* After this many other lines, frames are assumed to belong to an exception whose first line was not recognized. */
    enum { MAX_OTHER_LINES = 1000 };
    bool is_exception = starts_with_exception(line->message);
    if (is_exception) {
        event_builder_start(&parser->node_error, EVENT_EXCEPTION, "node", line->message, line->time);
        parser->node_error_age = 0;
    }
    bool is_managed = is_exception && bytes_contains(ascii_span(line->message, is_class_name_char), ".");
    if (is_managed || parser->node_error_age >= MAX_OTHER_LINES)
        parser->node_error.is_open = false;
    parser->node_error_age++;
    if (!parser->builder.is_open)
        return;
    if (parser->needs_message && (is_exception || !parser->other_lines)) {
        buffer_set_length(&parser->builder.message, 0);
        buffer_add(&parser->builder.message, bytes_prefix(line->message, EVENT_BUILDER_MAX_TEXT));
        parser->needs_message = !is_exception;
    } else if (is_exception || parser->other_lines >= MAX_OTHER_LINES) {
        commit_event(parser);
    }
    parser->other_lines++;
}

/* Returns whether the line is the first line of a crash. */
static bool start_any_runtime(struct exception_state *parser, const struct text_line *line) {
    static bool (*const starters[])(struct exception_state *, const struct text_line *) = {start_dotnet, start_java,
                                                                                           start_jvm_error, start_node};
    for (size_t i = 0; i < COUNT_OF(starters); i++)
        if (starters[i](parser, line))
            return true;
    return false;
}

static bool exception_parse_line(void *state, const struct text_line *line) {
    struct exception_state *parser = state;
    if (!line->text.length)
        return false;
    if (is_frame(line))
        return read_frame(parser, line);
    if (start_any_runtime(parser, line))
        return false; /* the first line also belongs in the log */
    if (parser->builder.is_open && read_cause(parser, line->text))
        return true;
    read_other_line(parser, line);
    return false;
}

static struct error *exception_close(void *state) {
    struct exception_state *parser = state;
    commit_event(parser);
    event_builder_free(&parser->builder);
    event_builder_free(&parser->node_error);
    free(parser);
    return NULL;
}

static bool exception_is_idle(const void *state) {
    const struct exception_state *parser = state;
    return !parser->builder.is_open && !parser->node_error.is_open;
}

static const char *const keywords[] = {"xception", "Error",   "Fatal error", "Process terminated", "overflow", "memory",
                                       " at pc=",  "Node.js", NULL};

const struct line_parser exception_parser = {
    .open = exception_open,
    .parse_line = exception_parse_line,
    .close = exception_close,
    .keywords = keywords,
    .is_idle = exception_is_idle,
};
