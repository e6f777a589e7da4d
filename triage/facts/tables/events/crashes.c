/* Crashes, OOM kills and the other events that logs report. */
#include <math.h>

#include "base/buffer.h"
#include "base/interner.h"
#include "base/timestamp.h"
#include "facts/stacks/function_name.h"
#include "facts/tables/events/events.h"

struct crash_row {
    const char *kind, *runtime, *message, *detail, *process;
    const char *function, *place, *callee, *other_function, *other_place;
    const char *first_time, *last_time, *signature, *file;
    double count, bytes, before_capture;
    struct texts stack;
    struct event event; /* all of its occurrences */
};

/* The innermost application frame of a crash's stack. Any member may be NULL. */
struct crash_site {
    const char *function, *place;
    const char *callee; /* the library or runtime function that it had called */
};

static const char *function_at(const struct facts *facts, struct stack stack, size_t index) {
    return pool_function(facts->pool, pool_frame(facts->pool, stack.frames[index])->function);
}

/* In a Go test, the application is the repository under test, such as "github.com/a/b", even if it is a known library.
 * Returns "" for any other stack. */
static struct bytes tested_repository(const struct facts *facts, struct stack stack) {
    for (size_t i = 1; i < stack.depth; i++) {
        if (strcmp(function_at(facts, stack, i), "testing.tRunner") != 0)
            continue;
        struct bytes test = bytes_of(function_at(facts, stack, i - 1));
        struct bytes rest = test;
        struct bytes host = bytes_cut(&rest, '/');
        if (!bytes_contains(test, "/") || !bytes_contains(host, "."))
            break;
        bytes_cut(&rest, '/');
        while (rest.length && rest.data[0] != '/' && rest.data[0] != '.')
            rest = bytes_skip(rest, 1);
        struct bytes repository = bytes_prefix(test, test.length - rest.length);
        if (bytes_ends_with(repository, "_test"))
            repository.length -= strlen("_test");
        return repository;
    }
    return bytes_of("");
}

static bool is_application(struct facts *facts, function_id function, struct bytes repository) {
    if (!repository.length)
        return frames_function(facts->frames, function)->is_app;
    return bytes_equal(bytes_prefix(bytes_of(pool_function(facts->pool, function)), repository.length), repository);
}

static struct crash_site site_of(struct facts *facts, stack_id id) {
    struct stack stack = pool_stack(facts->pool, id);
    struct bytes repository = tested_repository(facts, stack);
    struct crash_site site = {0};
    for (size_t i = 0; i < stack.depth; i++) {
        const struct frame *frame = pool_frame(facts->pool, stack.frames[i]);
        if (!is_application(facts, frame->function, repository)) {
            site.callee = pool_function(facts->pool, frame->function);
            continue;
        }
        site.function = pool_function(facts->pool, frame->function);
        struct bytes file = bytes_base_name(bytes_of(pool_string(facts->pool, frame->file)));
        if (frame->line)
            site.place = arena_printf(facts->arena, "%.*s:%u", BYTES_ARG(file), frame->line);
        return site;
    }
    /* The stack has no application frame, so use the innermost function outside the runtime. */
    if (stack.depth == 0)
        return (struct crash_site){0};
    return (struct crash_site){.function = facts_function_name(facts, frames_site(facts->frames, id))};
}

/* The part of a message that is the same in every occurrence. A program's own error usually has names and paths after
 * the first colon, as in "panic: open /tmp/a: no such file". The runtime's errors have none. */
static struct bytes error_class(const struct event *event) {
    struct bytes pattern = bytes_of(event->pattern);
    struct bytes rest = pattern;
    if (bytes_starts_with(pattern, "panic: runtime error: ") || bytes_starts_with(pattern, "fatal error: "))
        return pattern;
    return bytes_cut(&rest, ':');
}

/* Identifies a bug by its class of error and its application function. A data race's two functions are sorted, so that
 * it does not matter which access came first. */
static const char *signature_of(struct facts *facts, struct regex *pattern, const struct crash_row *row) {
    AUTO_BUFFER text = {0};
    if (!row->function)
        return arena_printf(facts->arena, "%s %s", row->kind, row->event.pattern);
    buffer_printf(&text, "%.*s", BYTES_ARG(error_class(&row->event)));
    const char *functions[] = {row->function, row->other_function};
    if (functions[1] && strcmp(functions[0], functions[1]) > 0) {
        functions[0] = row->other_function;
        functions[1] = row->function;
    }
    for (size_t i = 0; i < COUNT_OF(functions) && functions[i]; i++) {
        buffer_add_text(&text, " in ");
        function_name_add_stable(&text, pattern, functions[i]);
    }
    return arena_copy(facts->arena, buffer_bytes(&text));
}

static const char *time_text(struct facts *facts, int64_t time) {
    if (time == 0)
        return NULL;
    return arena_copy(facts->arena, bytes_of(timestamp_format(time, TIMESTAMP_RFC3339).text));
}

/* The time of the first profile that is not a dump, which may have come from a log, or 0. */
static int64_t capture_start(const struct evidence *evidence) {
    vec_each(profile, &evidence->profiles)
        if (!(*profile)->dump && (*profile)->time)
            return (*profile)->time;
    return 0;
}

static struct crash_row row_of(struct facts *facts, struct regex *pattern, const struct event *event) {
    struct crash_site site = site_of(facts, event->stack);
    struct crash_site other = site_of(facts, event->other_stack);
    struct crash_row row = {.kind = event_kind_name(event->kind),
                            .runtime = event->runtime,
                            .message = event->message,
                            .detail = event->detail,
                            .process = event->process,
                            .function = site.function,
                            .place = site.place,
                            .callee = site.callee,
                            .other_function = other.function,
                            .other_place = other.place,
                            .file = event->file,
                            .stack = frames_names(facts->frames, event->stack),
                            .event = *event};
    row.signature = signature_of(facts, pattern, &row);
    return row;
}

static void add_totals(struct facts *facts, struct crash_row *row) {
    const struct event *event = &row->event;
    int64_t start = capture_start(facts->evidence);
    row->count = (double)event->count;
    row->bytes = event->bytes ? (double)event->bytes : NAN;
    row->first_time = time_text(facts, event->time);
    row->last_time = time_text(facts, event->last_time);
    row->before_capture = NAN;
    if (start && event->last_time)
        row->before_capture = fmax(0, timestamp_seconds(start) - timestamp_seconds(event->last_time));
}

static uint32_t key_of(struct interner *keys, const struct event *event, const char *text) {
    AUTO_FREE char *key = xasprintf("%d %s", event->kind, text);
    return interner_add(keys, bytes_of(key));
}

static struct rows make_crashes(struct facts *facts) {
    const struct evidence *evidence = facts->evidence;
    if (!evidence->events.count && !log_line_count(&evidence->log))
        return facts_absent(facts, "logs", "log lines");
    if (evidence->events.count == 0)
        return (struct rows){0};
    struct regex *pattern = function_name_unstable_parts(facts->arena);
    AUTO(interner) signatures = interner_new();
    AUTO(interner) with_stack = interner_new();
    vec_each(event, &evidence->events)
        if (event->stack)
            key_of(with_stack, event, event->pattern);
    uint32_t patterns_with_stack = interner_count(with_stack);
    AUTO_VEC(struct crash_row) rows = {0};
    vec_each(event, &evidence->events) {
        /* Programs often log one crash twice, and only once with its stack. */
        if (!event->stack && key_of(with_stack, event, event->pattern) < patterns_with_stack)
            continue;
        struct crash_row row = row_of(facts, pattern, event);
        uint32_t id = key_of(signatures, event, row.signature);
        if (id == rows.count)
            vec_push(&rows, row);
        else
            event_merge(&rows.items[id].event, event);
    }
    vec_each(row, &rows)
        add_totals(facts, row);
    return FACTS_ROWS(facts, &rows);
}

static const struct schema_column columns[] = {
    COLUMN(crash_row, kind, TYPE_TEXT,
           "panic, recovered-panic, fatal-error, signal, exception, survived-exception, out-of-memory, oom-kill, "
           "data-race or test-timeout"),
    COLUMN(crash_row, runtime, TYPE_TEXT, "what reported it: go, java, node, dotnet, kernel, systemd or container"),
    COLUMN(crash_row, message, TYPE_TEXT, "its first line"),
    COLUMN(crash_row, detail, TYPE_TEXT, "the signal, cause, cgroup or running tests, where the report gives them"),
    COLUMN(crash_row, process, TYPE_TEXT, "the process that was killed, or the pod or stream that logged it"),
    COLUMN(crash_row, function, TYPE_FUNCTION, "the application's innermost function on the stack"),
    COLUMN(crash_row, place, TYPE_TEXT, "that function's file and line"),
    COLUMN(crash_row, callee, TYPE_FUNCTION, "the function of a library or the runtime that it had called"),
    COLUMN(crash_row, other_function, TYPE_FUNCTION, "the function of a data race's other access"),
    COLUMN(crash_row, other_place, TYPE_TEXT, "that function's file and line"),
    COLUMN(crash_row, bytes, TYPE_BYTES, "the allocation that failed, or the killed process's resident memory"),
    COLUMN(crash_row, count, TYPE_NUMBER, "how often it happened"),
    COLUMN(crash_row, first_time, TYPE_TEXT, "when it first happened, for which a log needs times"),
    COLUMN(crash_row, last_time, TYPE_TEXT, "when it last happened"),
    COLUMN(crash_row, before_capture, TYPE_DURATION, "how long before the first profile it last happened"),
    COLUMN(crash_row, signature, TYPE_TEXT, "what its fingerprint is made of"),
    COLUMN(crash_row, stack, TYPE_STACK, "where it happened, innermost first"),
    COLUMN(crash_row, file, TYPE_TEXT, "the log's file"),
    {0},
};

const struct fact_table crashes_table = {
    .schema = {"crashes", "crashes, OOM kills, data races and test timeouts in the logs, a row for each bug",
               sizeof(struct crash_row), columns},
    .make = make_crashes,
};
