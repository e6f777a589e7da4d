#include "formats/goroutine/go_crash.h"

#include "base/timestamp.h"
#include "formats/goroutine/crashed_goroutine.h"
#include "formats/goroutine/go_recovered_panic.h"

/* A dump that begins more than this long after a preamble does not belong to that crash. */
#define MAX_DUMP_DELAY MINUTE

/* A line can belong to a preamble or a header that comes at most this many lines later. */
enum { MAX_LINES_BEFORE = 8 };

/* Which goroutine gives the event its stack. */
enum go_crash_choice { CHOOSE_FIRST, CHOOSE_NONE, CHOOSE_TEST, CHOOSE_DEADLOCKED, CHOOSE_THREAD_HOLDER };

/* A copy of a line that may turn out to belong to a later crash. */
struct go_crash_line_copy {
    struct buffer text;
    uint64_t line_number;
};

struct go_crash {
    struct sink *sink;
    struct goroutine_profiles *profiles;
    uint64_t line_number;

    struct event_builder builder;
    uint64_t preamble_line;
    enum go_crash_choice choice;
    bool in_dump;    /* its goroutines have begun */
    bool repanicked; /* a deferred function panicked too */
    bool was_logged; /* the preamble has a log level, so the program wrote it, not the runtime */
    bool in_test_list;
    struct buffer tests;
    unsigned best_rank;
    VEC(unsigned) thread_holders; /* by stack id: how many goroutines hold a thread there */

    struct go_crash_line_copy
        runtime_note; /* "runtime: goroutine stack exceeds ...", which comes before the fatal error */
    struct go_crash_line_copy embedded_preamble; /* a preamble with unknown text before it */
    struct go_recovered_panic recovered;

    /* `embedded_preamble` and `recovered`, as they were at the header of the current goroutine. */
    struct buffer held_preamble;
    struct go_recovered_panic held_recovered;
};

struct go_crash *go_crash_new(struct sink *sink, struct goroutine_profiles *profiles) {
    struct go_crash *crash = xcalloc(1, sizeof *crash);
    crash->sink = sink;
    crash->profiles = profiles;
    return crash;
}

static void copy_line(const struct go_crash *crash, struct go_crash_line_copy *copy, struct bytes text) {
    buffer_set_length(&copy->text, 0);
    buffer_add(&copy->text, bytes_prefix(text, EVENT_BUILDER_MAX_TEXT));
    copy->line_number = crash->line_number;
}

static struct bytes text_if_recent(const struct go_crash *crash, const struct go_crash_line_copy *copy) {
    if (!copy->text.length || crash->line_number - copy->line_number > MAX_LINES_BEFORE)
        return bytes_of("");
    return buffer_bytes(&copy->text);
}

static bool is_signal(struct bytes text) {
    static const char *const signals[] = {"QUIT: quit",     "SEGV: segmentation", "ABRT: abort",
                                          "BUS: bus error", "ILL: illegal",       "FPE: floating",
                                          "TRAP: trace",    "SYS: bad system",    "STKFLT: stack"};
    if (!bytes_consume(&text, "SIG"))
        return false;
    for (size_t i = 0; i < COUNT_OF(signals); i++)
        if (bytes_starts_with(text, signals[i]))
            return true;
    return false;
}

/* Windows has exceptions in place of signals. */
bool go_crash_is_preamble(struct bytes message) {
    return bytes_starts_with(message, "panic: ") || bytes_starts_with(message, "fatal error: ") || is_signal(message) ||
           bytes_starts_with(message, "Exception 0xc");
}

bool go_crash_is_pending(const struct go_crash *crash) {
    return crash->builder.is_open && !crash->in_dump;
}

bool go_crash_is_idle(const struct go_crash *crash) {
    return !crash->builder.is_open && !text_if_recent(crash, &crash->runtime_note).length &&
           !text_if_recent(crash, &crash->embedded_preamble).length && go_recovered_panic_is_idle(&crash->recovered);
}

static void commit_event(struct go_crash *crash) {
    struct event *event = &crash->builder.event;
    if (crash->builder.is_open && event->kind == EVENT_PANIC && crash->was_logged && !crash->in_dump)
        event->kind = EVENT_RECOVERED_PANIC;
    if (crash->builder.is_open && event->kind == EVENT_TEST_TIMEOUT)
        event_builder_add_detail(&crash->builder, buffer_bytes(&crash->tests));
    event_builder_commit(&crash->builder, crash->sink);
    crash->in_dump = false;
}

/* Returns the size in "runtime: out of memory: cannot allocate 4096-byte block (8192 in use)", or 0. */
static int64_t parse_failed_allocation(struct bytes note) {
    ptrdiff_t start = bytes_find(note, "cannot allocate ");
    if (start < 0)
        return 0;
    struct bytes rest = bytes_skip(note, (size_t)start + strlen("cannot allocate "));
    int64_t size = 0;
    if (!bytes_to_int(bytes_cut(&rest, '-'), &size))
        return 0;
    return MAX(size, 0);
}

static enum event_kind event_kind_of(struct bytes message) {
    if (bytes_starts_with(message, "panic: test timed out after "))
        return EVENT_TEST_TIMEOUT;
    if (bytes_starts_with(message, "panic: "))
        return EVENT_PANIC;
    if (!bytes_consume(&message, "fatal error: "))
        return EVENT_SIGNAL;
    bytes_consume(&message, "runtime: ");
    bool is_memory =
        bytes_starts_with(message, "out of memory") || bytes_starts_with(message, "cannot allocate memory");
    return is_memory ? EVENT_OUT_OF_MEMORY : EVENT_FATAL_ERROR;
}

static enum go_crash_choice choose_goroutine_rule(struct bytes message, struct bytes note) {
    if (event_kind_of(message) == EVENT_TEST_TIMEOUT)
        return CHOOSE_TEST;
    if (bytes_starts_with(message, "fatal error: all goroutines are asleep"))
        return CHOOSE_DEADLOCKED;
    if (bytes_is(message, "fatal error: thread exhaustion") || bytes_is(message, "fatal error: newosproc") ||
        bytes_contains(note, "pthread_create failed"))
        return CHOOSE_THREAD_HOLDER;
    return CHOOSE_FIRST;
}

static void start_event(struct go_crash *crash, struct bytes message, int64_t time) {
    commit_event(crash);
    crash->sink->process.exiting = true;
    if (bytes_starts_with(message, "SIGQUIT: ")) /* a requested dump, not a crash */
        return;
    ptrdiff_t mark = bytes_find(message, " [recovered");
    if (mark >= 0)
        message = bytes_prefix(message, (size_t)mark);
    struct bytes note = bytes_of("");
    if (event_kind_of(message) != EVENT_PANIC)
        note = text_if_recent(crash, &crash->runtime_note);
    event_builder_start(&crash->builder, event_kind_of(message), "go", message, time);
    event_builder_add_detail(&crash->builder, note);
    crash->builder.event.bytes = parse_failed_allocation(note);
    crash->choice = choose_goroutine_rule(message, note);
    crash->preamble_line = crash->line_number;
    crash->repanicked = mark >= 0;
    crash->was_logged = false;
    crash->in_test_list = false;
    crash->best_rank = 0;
    crash->thread_holders.count = 0;
    buffer_set_length(&crash->tests, 0);
    buffer_set_length(&crash->runtime_note.text, 0);
    buffer_set_length(&crash->embedded_preamble.text, 0);
}

/* A deferred function's panic is printed under the first, and several threads may print one fatal error. */
static bool continues_preamble(struct go_crash *crash, const struct text_line *line) {
    if (!go_crash_is_pending(crash))
        return false;
    bool is_adjacent =
        crash->line_number == crash->preamble_line + 1 && line->time - crash->builder.event.time < SECOND;
    bool is_panic = bytes_starts_with(line->message, "panic: ") && crash->builder.event.kind == EVENT_PANIC;
    bool is_same = bytes_starts_with(line->message, buffer_text(&crash->builder.message));
    bool is_nested = is_panic && (line->indented || crash->repanicked || (is_adjacent && !is_same));
    bool is_repeated = !is_panic && is_same && is_adjacent;
    if (!is_nested && !is_repeated)
        return false;
    if (!is_same) {
        AUTO_FREE char *detail = xasprintf("then %.*s", BYTES_ARG(line->message));
        event_builder_add_detail(&crash->builder, bytes_of(detail));
    }
    if (is_nested)
        crash->repanicked = true;
    crash->preamble_line = crash->line_number;
    return true;
}

/* "TestCart/empty (10m0s)" */
static void add_running_test(struct go_crash *crash, struct bytes text) {
    struct bytes name = bytes_word(&text);
    if (!bytes_starts_with(text, " (") || !bytes_ends_with(text, "s)") || crash->tests.length > EVENT_BUILDER_MAX_TEXT)
        return;
    if (crash->tests.length)
        buffer_add_byte(&crash->tests, ' ');
    buffer_add(&crash->tests, name);
}

static void read_after_preamble(struct go_crash *crash, struct bytes text) {
    if (bytes_starts_with(text, "[signal ") && bytes_ends_with(text, "]")) {
        event_builder_add_detail(&crash->builder, (struct bytes){text.data + 1, text.length - strlen("[]")});
    } else if (bytes_starts_with(text, "signal arrived during ")) {
        event_builder_add_detail(&crash->builder, text);
    } else if (bytes_starts_with(text, "PC=0x") && bytes_ends_with(text, " sigcode=0")) {
        event_builder_add_detail(&crash->builder, bytes_of("the signal was sent with kill(2)"));
        crash->choice = CHOOSE_NONE;
    } else if (bytes_is(text, "running tests:")) {
        crash->in_test_list = true;
    } else if (crash->in_test_list) {
        add_running_test(crash, text);
    }
}

static void look_for_embedded_preamble(struct go_crash *crash, const struct text_line *line) {
    if (text_line_contains(line, "[signal SIG")) /* this line comes after a panic's preamble */
        return;
    struct bytes signal = text_line_from(line, "SIG");
    struct bytes found = text_line_from(line, "fatal error: ");
    if (is_signal(signal))
        found = bytes_cut(&signal, '"');
    if (!found.length)
        found = text_line_from(line, "panic: ");
    if (found.length)
        copy_line(crash, &crash->embedded_preamble, found);
    struct bytes embedded = text_if_recent(crash, &crash->embedded_preamble);
    if (is_signal(embedded) && text_line_contains(line, " sigcode=")) {
        AUTO_FREE char *message = bytes_dup(embedded);
        start_event(crash, bytes_of(message), line->time);
    }
}

void go_crash_read_line(struct go_crash *crash, const struct text_line *line) {
    crash->line_number++;
    if (go_crash_is_preamble(line->message)) {
        if (continues_preamble(crash, line))
            return;
        go_recovered_panic_flush(&crash->recovered, crash->sink);
        start_event(crash, line->message, line->time);
        crash->was_logged = line->level && line->level != LOG_FATAL;
        return;
    }
    if (go_crash_is_pending(crash))
        read_after_preamble(crash, line->message);
    bool is_note = bytes_starts_with(line->message, "runtime: ") || bytes_starts_with(line->message, "runtime/cgo: ") ||
                   bytes_starts_with(line->message, "unexpected fault address ");
    if (is_note && !text_if_recent(crash, &crash->runtime_note).length)
        copy_line(crash, &crash->runtime_note, line->message);
    look_for_embedded_preamble(crash, line);
    go_recovered_panic_read_line(&crash->recovered, crash->sink, line);
}

void go_crash_begin_goroutine(struct go_crash *crash) {
    if (crash->embedded_preamble.text.length || crash->held_preamble.length) {
        buffer_set_length(&crash->held_preamble, 0);
        buffer_add(&crash->held_preamble, text_if_recent(crash, &crash->embedded_preamble));
        buffer_set_length(&crash->embedded_preamble.text, 0);
    }
    if (!crash->recovered.builder.is_open && !crash->held_recovered.builder.is_open)
        return;
    go_recovered_panic_flush(&crash->held_recovered, crash->sink);
    struct go_recovered_panic unused = crash->held_recovered;
    crash->held_recovered = crash->recovered;
    crash->recovered = unused;
}

static stack_id crash_stack(const struct go_crash *crash, const struct parsed_goroutine *goroutine) {
    return goroutine_profiles_stack(crash->profiles, crashed_goroutine_from_panic(goroutine->calls));
}

/* Whether it is the stack of a deferred function that runs during a panic. A stack that starts with `panic` itself
 * was printed by the runtime. */
static bool is_recovering(const struct parsed_goroutine *goroutine) {
    bool has_panic = crashed_goroutine_from_panic(goroutine->calls).length < goroutine->calls.length;
    return has_panic && !bytes_starts_with(goroutine->calls, "panic\n") &&
           !bytes_starts_with(goroutine->calls, "runtime.");
}

static bool asked_for_stacks(const struct parsed_goroutine *goroutine) {
    return bytes_starts_with(goroutine->calls, "runtime/debug.") ||
           bytes_starts_with(goroutine->calls, "runtime/pprof.");
}

/* Returns whether the panic turns out to have been recovered. */
static bool use_first_goroutine(struct go_crash *crash, const struct parsed_goroutine *goroutine) {
    struct event *event = &crash->builder.event;
    /* With GOTRACEBACK=crash, the runtime raises SIGABRT after it has reported the crash. */
    if (event->kind == EVENT_SIGNAL && bytes_contains(goroutine->calls, "runtime.fatal"))
        crash->builder.is_open = false;
    bool recovered =
        event->kind == EVENT_PANIC && (asked_for_stacks(goroutine) || (is_recovering(goroutine) && !crash->repanicked));
    if (recovered) {
        event->kind = EVENT_RECOVERED_PANIC;
        crash->sink->process.exiting = false;
    }
    if (crashed_goroutine_was_executing(goroutine))
        event->stack = crash_stack(crash, goroutine);
    if (event->kind == EVENT_OUT_OF_MEMORY && !event->bytes)
        event->bytes = crashed_goroutine_allocation(goroutine);
    commit_event(crash);
    return recovered;
}

static unsigned rank_goroutine(struct go_crash *crash, const struct parsed_goroutine *goroutine) {
    if (crash->choice == CHOOSE_TEST)
        return crashed_goroutine_rank_test(goroutine, buffer_bytes(&crash->tests));
    if (crash->choice == CHOOSE_DEADLOCKED)
        return crashed_goroutine_rank_deadlock(goroutine);
    if (crash->choice != CHOOSE_THREAD_HOLDER || !crashed_goroutine_pins_os_thread(goroutine))
        return 0;
    unsigned *holders = vec_at(&crash->thread_holders, crash_stack(crash, goroutine));
    *holders += 1;
    return *holders;
}

static void consider_goroutine(struct go_crash *crash, const struct parsed_goroutine *goroutine) {
    unsigned rank = rank_goroutine(crash, goroutine);
    if (rank <= crash->best_rank)
        return;
    crash->best_rank = rank;
    crash->builder.event.stack = crash_stack(crash, goroutine);
    if (crash->choice == CHOOSE_TEST && !crash->tests.length) /* before Go 1.20 there is no list */
        buffer_add(&crash->tests, crashed_goroutine_test_name(goroutine));
}

static void add_recovered(struct go_crash *crash, const struct parsed_goroutine *goroutine) {
    struct event_builder *builder = &crash->held_recovered.builder;
    if (!builder->is_open)
        event_builder_start(builder, EVENT_RECOVERED_PANIC, "go", bytes_of("panic, whose message is not in the log"),
                            goroutine->time);
    builder->frames.count = 0;
    builder->event.stack = crash_stack(crash, goroutine);
    event_builder_commit(builder, crash->sink);
}

bool go_crash_add_goroutine(struct go_crash *crash, const struct parsed_goroutine *goroutine) {
    bool running = bytes_starts_with(goroutine->status, "running");
    if (go_crash_is_pending(crash) && crash->builder.event.time &&
        goroutine->time - crash->builder.event.time > MAX_DUMP_DELAY)
        commit_event(crash);
    if (!crash->builder.is_open && running) {
        if (is_recovering(goroutine) ||
            (crash->held_recovered.is_certain && crash->held_recovered.age < MAX_LINES_BEFORE)) {
            add_recovered(crash, goroutine);
            return true;
        }
        if (crash->held_preamble.length && !asked_for_stacks(goroutine))
            start_event(crash, buffer_bytes(&crash->held_preamble), goroutine->time);
    }
    if (!crash->builder.is_open)
        return false;
    crash->in_dump = true;
    if (crash->choice == CHOOSE_FIRST)
        return use_first_goroutine(crash, goroutine);
    consider_goroutine(crash, goroutine);
    return false;
}

void go_crash_end_dump(struct go_crash *crash) {
    if (crash->in_dump)
        commit_event(crash);
}

void go_crash_close(struct go_crash *crash) {
    commit_event(crash);
    go_recovered_panic_flush(&crash->held_recovered, crash->sink);
    go_recovered_panic_flush(&crash->recovered, crash->sink);
    go_recovered_panic_free(&crash->held_recovered);
    go_recovered_panic_free(&crash->recovered);
    event_builder_free(&crash->builder);
    buffer_free(&crash->tests);
    buffer_free(&crash->held_preamble);
    buffer_free(&crash->runtime_note.text);
    buffer_free(&crash->embedded_preamble.text);
    vec_free(&crash->thread_holders);
    free(crash);
}
