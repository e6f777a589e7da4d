#include "formats/goroutine/go_crash.h"

#include "base/timestamp.h"
#include "formats/goroutine/go_crash_stack.h"
#include "formats/goroutine/go_recovered.h"

/* A dump that begins this much later than a preamble is not that crash's. */
#define MAX_DUMP_DELAY MINUTE

/* How many lines before a preamble or a header may stand something that belongs to it. */
enum { NEARBY_LINES = 8 };

/* Which goroutine gives the event its stack. */
enum choice { CHOOSE_FIRST, CHOOSE_NONE, CHOOSE_TEST, CHOOSE_DEADLOCKED, CHOOSE_THREAD_HOLDER };

/* A line that may turn out to matter. */
struct kept_line {
    struct buffer text;
    uint64_t number;
};

struct go_crash {
    struct sink *sink;
    struct goroutine_fold *fold;
    uint64_t line_number;

    struct event_draft draft;
    uint64_t preamble_number;
    enum choice choice;
    bool in_dump;    /* its goroutines have begun */
    bool repanicked; /* a deferred function panicked too */
    bool was_logged; /* the preamble has a level, so the program wrote it and not the runtime */
    bool in_test_list;
    struct buffer tests;
    unsigned best_rank;
    VEC(unsigned) thread_holders; /* how many, by stack */

    struct kept_line note;     /* "runtime: goroutine stack exceeds ...", which comes before the fatal error */
    struct kept_line embedded; /* a preamble with unknown text before it */
    struct go_recovered mention;

    /* The same two as they were at the header of the goroutine that is being read. */
    struct buffer held_preamble;
    struct go_recovered held;
};

struct go_crash *go_crash_new(struct sink *sink, struct goroutine_fold *fold) {
    struct go_crash *crash = xcalloc(1, sizeof *crash);
    crash->sink = sink;
    crash->fold = fold;
    return crash;
}

static void keep(const struct go_crash *crash, struct kept_line *kept, struct bytes text) {
    buffer_set_length(&kept->text, 0);
    buffer_add(&kept->text, bytes_prefix(text, EVENT_DRAFT_MAX_TEXT));
    kept->number = crash->line_number;
}

static struct bytes if_nearby(const struct go_crash *crash, const struct kept_line *kept) {
    if (!kept->text.length || crash->line_number - kept->number > NEARBY_LINES)
        return bytes_of("");
    return buffer_bytes(&kept->text);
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
    return crash->draft.open && !crash->in_dump;
}

bool go_crash_is_idle(const struct go_crash *crash) {
    return !crash->draft.open && !if_nearby(crash, &crash->note).length && !if_nearby(crash, &crash->embedded).length &&
           go_recovered_is_idle(&crash->mention);
}

static void commit(struct go_crash *crash) {
    struct event *event = &crash->draft.event;
    if (crash->draft.open && event->kind == EVENT_PANIC && crash->was_logged && !crash->in_dump)
        event->kind = EVENT_RECOVERED_PANIC;
    if (crash->draft.open && event->kind == EVENT_TEST_TIMEOUT)
        event_draft_add_detail(&crash->draft, buffer_bytes(&crash->tests));
    event_draft_commit(&crash->draft, crash->sink);
    crash->in_dump = false;
}

/* "runtime: out of memory: cannot allocate 4096-byte block (8192 in use)" */
static int64_t size_in_note(struct bytes note) {
    ptrdiff_t at = bytes_find(note, "cannot allocate ");
    struct bytes rest = bytes_skip(note, (size_t)at + strlen("cannot allocate "));
    int64_t size = 0;
    return at >= 0 && bytes_to_int(bytes_cut(&rest, '-'), &size) ? MAX(size, 0) : 0;
}

static enum event_kind kind_of(struct bytes message) {
    if (bytes_starts_with(message, "panic: "))
        return bytes_starts_with(message, "panic: test timed out after ") ? EVENT_TEST_TIMEOUT : EVENT_PANIC;
    if (!bytes_consume(&message, "fatal error: "))
        return EVENT_SIGNAL;
    bytes_consume(&message, "runtime: ");
    bool is_memory =
        bytes_starts_with(message, "out of memory") || bytes_starts_with(message, "cannot allocate memory");
    return is_memory ? EVENT_OUT_OF_MEMORY : EVENT_FATAL_ERROR;
}

static enum choice choice_of(struct bytes message, struct bytes note) {
    if (kind_of(message) == EVENT_TEST_TIMEOUT)
        return CHOOSE_TEST;
    if (bytes_starts_with(message, "fatal error: all goroutines are asleep"))
        return CHOOSE_DEADLOCKED;
    if (bytes_is(message, "fatal error: thread exhaustion") || bytes_is(message, "fatal error: newosproc") ||
        bytes_contains(note, "pthread_create failed"))
        return CHOOSE_THREAD_HOLDER;
    return CHOOSE_FIRST;
}

static void start(struct go_crash *crash, struct bytes message, int64_t time) {
    commit(crash);
    crash->sink->process.exiting = true;
    if (bytes_starts_with(message, "SIGQUIT: ")) /* someone asked for the dump */
        return;
    ptrdiff_t mark = bytes_find(message, " [recovered");
    message = mark < 0 ? message : bytes_prefix(message, (size_t)mark);
    struct bytes note = kind_of(message) == EVENT_PANIC ? bytes_of("") : if_nearby(crash, &crash->note);
    event_draft_start(&crash->draft, kind_of(message), "go", message, time);
    event_draft_add_detail(&crash->draft, note);
    crash->draft.event.bytes = size_in_note(note);
    crash->choice = choice_of(message, note);
    crash->preamble_number = crash->line_number;
    crash->repanicked = mark >= 0;
    crash->was_logged = crash->in_test_list = false;
    crash->best_rank = 0;
    crash->thread_holders.count = 0;
    buffer_set_length(&crash->tests, 0);
    buffer_set_length(&crash->note.text, 0);
    buffer_set_length(&crash->embedded.text, 0);
}

/* A deferred function's panic is printed under the first, and several threads may print one fatal error. */
static bool continues_preamble(struct go_crash *crash, const struct text_line *line) {
    if (!go_crash_is_pending(crash))
        return false;
    bool is_adjacent =
        crash->line_number == crash->preamble_number + 1 && line->time - crash->draft.event.time < SECOND;
    bool is_panic = bytes_starts_with(line->message, "panic: ") && crash->draft.event.kind == EVENT_PANIC;
    bool is_same = bytes_starts_with(line->message, buffer_text(&crash->draft.message));
    bool is_nested = is_panic && (line->indented || crash->repanicked || (is_adjacent && !is_same));
    if (!is_nested && (is_panic || !is_same || !is_adjacent))
        return false;
    if (!is_same) {
        AUTO_FREE char *detail = xasprintf("then %.*s", BYTES_ARG(line->message));
        event_draft_add_detail(&crash->draft, bytes_of(detail));
    }
    crash->repanicked |= is_nested;
    crash->preamble_number = crash->line_number;
    return true;
}

/* "TestCart/empty (10m0s)" */
static void add_running_test(struct go_crash *crash, struct bytes text) {
    struct bytes name = bytes_word(&text);
    if (!bytes_starts_with(text, " (") || !bytes_ends_with(text, "s)") || crash->tests.length > EVENT_DRAFT_MAX_TEXT)
        return;
    if (crash->tests.length)
        buffer_add_byte(&crash->tests, ' ');
    buffer_add(&crash->tests, name);
}

static void read_after_preamble(struct go_crash *crash, struct bytes text) {
    if (bytes_starts_with(text, "[signal ") && bytes_ends_with(text, "]")) {
        event_draft_add_detail(&crash->draft, (struct bytes){text.data + 1, text.length - strlen("[]")});
    } else if (bytes_starts_with(text, "signal arrived during ")) {
        event_draft_add_detail(&crash->draft, text);
    } else if (bytes_starts_with(text, "PC=0x") && bytes_ends_with(text, " sigcode=0")) {
        event_draft_add_detail(&crash->draft, bytes_of("the signal was sent with kill(2)"));
        crash->choice = CHOOSE_NONE;
    } else if (bytes_is(text, "running tests:")) {
        crash->in_test_list = true;
    } else if (crash->in_test_list) {
        add_running_test(crash, text);
    }
}

static void look_for_embedded_preamble(struct go_crash *crash, const struct text_line *line) {
    if (text_line_contains(line, "[signal SIG")) /* which follows a panic */
        return;
    struct bytes signal = text_line_from(line, "SIG");
    struct bytes found = is_signal(signal) ? bytes_cut(&signal, '"') : text_line_from(line, "fatal error: ");
    if (!found.length)
        found = text_line_from(line, "panic: ");
    if (found.length)
        keep(crash, &crash->embedded, found);
    struct bytes embedded = if_nearby(crash, &crash->embedded);
    if (is_signal(embedded) && text_line_contains(line, " sigcode=")) {
        AUTO_FREE char *message = bytes_dup(embedded);
        start(crash, bytes_of(message), line->time);
    }
}

void go_crash_line(struct go_crash *crash, const struct text_line *line) {
    crash->line_number++;
    if (go_crash_is_preamble(line->message)) {
        if (continues_preamble(crash, line))
            return;
        go_recovered_flush(&crash->mention, crash->sink);
        start(crash, line->message, line->time);
        crash->was_logged = line->level && line->level != LOG_FATAL;
        return;
    }
    if (go_crash_is_pending(crash))
        read_after_preamble(crash, line->message);
    bool is_note = bytes_starts_with(line->message, "runtime: ") || bytes_starts_with(line->message, "runtime/cgo: ") ||
                   bytes_starts_with(line->message, "unexpected fault address ");
    if (is_note && !if_nearby(crash, &crash->note).length)
        keep(crash, &crash->note, line->message);
    look_for_embedded_preamble(crash, line);
    go_recovered_line(&crash->mention, crash->sink, line);
}

void go_crash_begin_goroutine(struct go_crash *crash) {
    if (crash->embedded.text.length || crash->held_preamble.length) {
        buffer_set_length(&crash->held_preamble, 0);
        buffer_add(&crash->held_preamble, if_nearby(crash, &crash->embedded));
        buffer_set_length(&crash->embedded.text, 0);
    }
    if (!crash->mention.draft.open && !crash->held.draft.open)
        return;
    go_recovered_flush(&crash->held, crash->sink);
    struct go_recovered unused = crash->held;
    crash->held = crash->mention;
    crash->mention = unused;
}

static stack_id stack_of(const struct go_crash *crash, const struct goroutine *goroutine) {
    return goroutine_fold_stack(crash->fold, go_crash_stack_from_panic(goroutine->calls));
}

/* The stack of a deferred function that runs during a panic. Only the runtime prints `panic` as the first frame. */
static bool is_recovering(const struct goroutine *goroutine) {
    bool has_panic = go_crash_stack_from_panic(goroutine->calls).length < goroutine->calls.length;
    return has_panic && !bytes_starts_with(goroutine->calls, "panic\n") &&
           !bytes_starts_with(goroutine->calls, "runtime.");
}

static bool asked_for_stacks(const struct goroutine *goroutine) {
    return bytes_starts_with(goroutine->calls, "runtime/debug.") ||
           bytes_starts_with(goroutine->calls, "runtime/pprof.");
}

/* Returns whether the panic turns out to have been recovered. */
static bool take_first(struct go_crash *crash, const struct goroutine *goroutine) {
    struct event *event = &crash->draft.event;
    /* With GOTRACEBACK=crash, the runtime raises SIGABRT after it has reported the crash. */
    if (event->kind == EVENT_SIGNAL && bytes_contains(goroutine->calls, "runtime.fatal"))
        crash->draft.open = false;
    bool recovered =
        event->kind == EVENT_PANIC && (asked_for_stacks(goroutine) || (is_recovering(goroutine) && !crash->repanicked));
    if (recovered) {
        event->kind = EVENT_RECOVERED_PANIC;
        crash->sink->process.exiting = false;
    }
    if (go_crash_stack_was_executing(goroutine))
        event->stack = stack_of(crash, goroutine);
    if (event->kind == EVENT_OUT_OF_MEMORY && !event->bytes)
        event->bytes = go_crash_stack_allocation(goroutine);
    commit(crash);
    return recovered;
}

static unsigned rank_of(struct go_crash *crash, const struct goroutine *goroutine) {
    if (crash->choice == CHOOSE_TEST)
        return go_crash_stack_rank_test(goroutine, buffer_bytes(&crash->tests));
    if (crash->choice == CHOOSE_DEADLOCKED)
        return go_crash_stack_rank_deadlock(goroutine);
    if (crash->choice == CHOOSE_THREAD_HOLDER && go_crash_stack_holds_thread(goroutine))
        return ++*vec_at(&crash->thread_holders, stack_of(crash, goroutine));
    return 0;
}

static void take_candidate(struct go_crash *crash, const struct goroutine *goroutine) {
    unsigned rank = rank_of(crash, goroutine);
    if (rank <= crash->best_rank)
        return;
    crash->best_rank = rank;
    crash->draft.event.stack = stack_of(crash, goroutine);
    if (crash->choice == CHOOSE_TEST && !crash->tests.length) /* before Go 1.20 there is no list */
        buffer_add(&crash->tests, go_crash_stack_test_name(goroutine));
}

static void add_recovered(struct go_crash *crash, const struct goroutine *goroutine) {
    struct event_draft *draft = &crash->held.draft;
    if (!draft->open)
        event_draft_start(draft, EVENT_RECOVERED_PANIC, "go", bytes_of("panic, whose message is not in the log"),
                          goroutine->time);
    draft->frames.count = 0;
    draft->event.stack = stack_of(crash, goroutine);
    event_draft_commit(draft, crash->sink);
}

bool go_crash_add_goroutine(struct go_crash *crash, const struct goroutine *goroutine) {
    bool running = bytes_starts_with(goroutine->status, "running");
    if (go_crash_is_pending(crash) && crash->draft.event.time &&
        goroutine->time - crash->draft.event.time > MAX_DUMP_DELAY)
        commit(crash);
    if (!crash->draft.open && running) {
        if (is_recovering(goroutine) || (crash->held.is_certain && crash->held.age < NEARBY_LINES)) {
            add_recovered(crash, goroutine);
            return true;
        }
        if (crash->held_preamble.length && !asked_for_stacks(goroutine))
            start(crash, buffer_bytes(&crash->held_preamble), goroutine->time);
    }
    if (!crash->draft.open)
        return false;
    crash->in_dump = true;
    if (crash->choice == CHOOSE_FIRST)
        return take_first(crash, goroutine);
    take_candidate(crash, goroutine);
    return false;
}

void go_crash_end_dump(struct go_crash *crash) {
    if (crash->in_dump)
        commit(crash);
}

void go_crash_close(struct go_crash *crash) {
    commit(crash);
    go_recovered_flush(&crash->held, crash->sink);
    go_recovered_flush(&crash->mention, crash->sink);
    go_recovered_free(&crash->held);
    go_recovered_free(&crash->mention);
    event_draft_free(&crash->draft);
    buffer_free(&crash->tests);
    buffer_free(&crash->held_preamble);
    buffer_free(&crash->note.text);
    buffer_free(&crash->embedded.text);
    vec_free(&crash->thread_holders);
    free(crash);
}
