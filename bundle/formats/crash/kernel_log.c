#include "formats/crash/kernel_log.h"

#include "base/ascii.h"
#include "formats/common/event_builder.h"

/* The kernel's report of one kill, of which any lines may be missing:
 *
 *     shop invoked oom-killer: gfp_mask=0xcc0(GFP_KERNEL), order=0, oom_score_adj=0
 *     memory: usage 524288kB, limit 524288kB, failcnt 14
 *     oom-kill:constraint=CONSTRAINT_MEMCG,...,task_memcg=/shop,task=shop,pid=42,uid=0
 *     Memory cgroup out of memory: Killed process 42 (shop) total-vm:730112kB, anon-rss:519004kB, ...
 *
 * Before Linux 5.0 the last is "Out of memory: Kill process 42 (shop) score 900 or sacrifice child", and "Killed
 * process" has a line of its own. */
struct kernel_log_state {
    struct sink *sink;
    struct event_builder kill; /* open from the report's first line */
    struct buffer last_victim;
    struct event_builder one_line;
};

static void *kernel_log_open(struct sink *sink) {
    struct kernel_log_state *kernel = xcalloc(1, sizeof *kernel);
    kernel->sink = sink;
    return kernel;
}

/* What stands between `start` and the next `end`. */
static struct bytes text_between(struct bytes text, const char *start, char end) {
    ptrdiff_t at = bytes_find(text, start);
    struct bytes rest = at < 0 ? bytes_of("") : bytes_skip(text, (size_t)at + strlen(start));
    return bytes_cut(&rest, end);
}

static int64_t parse_kilobytes(struct bytes text, const char *key) {
    int64_t count = 0;
    bool fits = bytes_to_int(text_between(text, key, 'k'), &count) && count > 0 && count < INT64_MAX >> 12;
    return fits ? count << 10 : 0;
}

static void set_text(struct buffer *buffer, struct bytes text) {
    enum { MAX_BYTES = 200 };
    buffer_set_length(buffer, 0);
    buffer_add(buffer, bytes_prefix(text, MAX_BYTES));
}

static void ensure_kill_started(struct kernel_log_state *kernel, const struct text_line *line) {
    if (!kernel->kill.is_open)
        event_builder_start(&kernel->kill, EVENT_OOM_KILL, "kernel", bytes_of("the OOM killer was invoked"),
                            line->time);
}

/* Ends a report that lacks its last line. If the lines were out of order, that line has been counted already. */
static void end_incomplete_kill(struct kernel_log_state *kernel) {
    struct bytes victim = buffer_bytes(&kernel->kill.process);
    if (kernel->last_victim.length && (!victim.length || bytes_equal(victim, buffer_bytes(&kernel->last_victim))))
        kernel->kill.is_open = false;
    event_builder_commit(&kernel->kill, kernel->sink);
}

static void read_victim(struct kernel_log_state *kernel, const struct text_line *line, struct bytes from) {
    ensure_kill_started(kernel, line);
    struct event_builder *kill = &kernel->kill;
    struct bytes rest = from;
    struct bytes victim = bytes_cut(&rest, ')');
    bool in_cgroup =
        text_line_contains(line, "Memory cgroup") || bytes_contains(buffer_bytes(&kill->message), "cgroup");
    buffer_set_length(&kill->message, 0);
    buffer_printf(&kill->message, "%s of memory: %.*s)", in_cgroup ? "Memory cgroup out" : "Out",
                  BYTES_ARG(bytes_prefix(victim, 100)));
    set_text(&kill->process, text_between(from, "(", ')'));
    kill->event.bytes =
        parse_kilobytes(rest, "anon-rss:") + parse_kilobytes(rest, "file-rss:") + parse_kilobytes(rest, "shmem-rss:");
}

static bool names_victim(struct bytes from) {
    bytes_word(&from);
    bytes_word(&from);
    struct bytes pid = bytes_word(&from);
    return pid.length && ascii_is_digit(pid.data[0]) && bytes_contains(from, "(");
}

static bool read_kill(struct kernel_log_state *kernel, const struct text_line *line) {
    if (kernel->kill.is_open && text_line_contains(line, "memory: usage "))
        event_builder_add_detail(&kernel->kill, text_line_from(line, "memory: usage "));
    if (!text_line_contains(line, "Kill"))
        return false;
    struct bytes killed = text_line_from(line, "Killed process ");
    struct bytes chosen = text_line_from(line, "Kill process ");
    bool says_why = text_line_contains(line, "ut of memory") || text_line_contains(line, "total-vm:");
    if (says_why && names_victim(killed)) {
        read_victim(kernel, line, killed);
        set_text(&kernel->last_victim, buffer_bytes(&kernel->kill.process));
        event_builder_commit(&kernel->kill, kernel->sink);
    } else if (says_why && names_victim(chosen)) {
        read_victim(kernel, line, chosen);
    } else {
        return false;
    }
    return true;
}

static void add_one_line_event(struct kernel_log_state *kernel, enum event_kind kind, const char *runtime,
                               const struct text_line *line, struct bytes message, struct bytes process) {
    event_builder_start(&kernel->one_line, kind, runtime, message, line->time);
    set_text(&kernel->one_line.process, process);
    event_builder_commit(&kernel->one_line, kernel->sink);
}

/* The line from the word before `from`, which is a part of it. */
static struct bytes from_word_before(struct bytes text, struct bytes from) {
    size_t start = text.length - from.length;
    while (start && !ascii_is_one_of(text.data[start - 1], " \t=;"))
        start--;
    return bytes_skip(text, start);
}

/* systemd reports one kill in up to three lines, so the last of them counts only alone. */
static void read_systemd_line(struct kernel_log_state *kernel, const struct text_line *line) {
    struct bytes first = text_line_from(line, ": A process of this unit has been killed by the OOM killer");
    struct bytes second = text_line_from(line, ": Failed with result 'oom-kill'");
    if (!first.length && !second.length)
        return;
    struct bytes message = from_word_before(line->text, first.length ? first : second);
    struct bytes unit = text_between(message, "", ':');
    bool was_told = bytes_equal(unit, buffer_bytes(&kernel->one_line.process)) &&
                    !bytes_contains(buffer_bytes(&kernel->one_line.message), "Failed with result");
    if (first.length || !was_told)
        add_one_line_event(kernel, EVENT_OOM_KILL, "systemd", line, message, unit);
}

static void read_oom_line(struct kernel_log_state *kernel, const struct text_line *line) {
    struct bytes summary = text_line_from(line, "oom-kill:constraint=");
    if (text_line_contains(line, " invoked oom-killer")) {
        end_incomplete_kill(kernel);
        ensure_kill_started(kernel, line);
    } else if (summary.length) {
        ensure_kill_started(kernel, line);
        set_text(&kernel->kill.process, text_between(summary, ",task=", ','));
        struct bytes cgroup = text_between(summary, "task_memcg=", ',');
        AUTO_FREE char *detail = xasprintf("cgroup %.*s", BYTES_ARG(cgroup));
        if (cgroup.length > 1)
            event_builder_add_detail(&kernel->kill, bytes_of(detail));
    } else {
        read_systemd_line(kernel, line);
    }
}

/* The word must be a value, as in "Reason: OOMKilled" or a row of `kubectl get pods`, or be in a warning. `docker
 * inspect` has it for every container, as a key. */
static bool says_oom_killed(const struct text_line *line) {
    struct bytes rest = text_line_from(line, "OOMKilled");
    if (!bytes_consume(&rest, "OOMKilled"))
        return false;
    bool is_value = !rest.length || ascii_is_one_of(rest.data[0], "\\\":=\t") || bytes_starts_with(rest, "  ");
    while (ascii_is_one_of(ascii_at(rest, 0), "\\\":= "))
        rest = bytes_skip(rest, 1);
    bool is_denied = bytes_starts_with(rest, "false") || bytes_starts_with(rest, "False");
    return !is_denied && (is_value || line->level >= LOG_WARN);
}

static bool kernel_log_parse_line(void *state, const struct text_line *line) {
    struct kernel_log_state *kernel = state;
    if (read_kill(kernel, line))
        return false;
    if (text_line_contains(line, "oom-kill") || text_line_contains(line, "OOM killer")) {
        read_oom_line(kernel, line);
    } else if (says_oom_killed(line)) {
        add_one_line_event(kernel, EVENT_OOM_KILL, "container", line, line->message, bytes_of(""));
    } else if (text_line_contains(line, "Killed /") && text_line_contains(line, " due to memory ")) {
        struct bytes message = text_line_from(line, "Killed /");
        add_one_line_event(kernel, EVENT_OOM_KILL, "systemd", line, message,
                           bytes_base_name(text_between(message, " ", ' ')));
    } else if (text_line_contains(line, "]: segfault at ")) {
        struct bytes message = from_word_before(line->text, text_line_from(line, "]: segfault at "));
        add_one_line_event(kernel, EVENT_SIGNAL, "kernel", line, message, text_between(message, "", '['));
    }
    return false;
}

static struct error *kernel_log_close(void *state) {
    struct kernel_log_state *kernel = state;
    end_incomplete_kill(kernel);
    buffer_free(&kernel->last_victim);
    event_builder_free(&kernel->kill);
    event_builder_free(&kernel->one_line);
    free(kernel);
    return NULL;
}

static bool kernel_log_is_idle(const void *state) {
    const struct kernel_log_state *kernel = state;
    return !kernel->kill.is_open;
}

static const char *const keywords[] = {"Killed", "Kill process", "oom-kill", "OOM killer", "segfault", NULL};

const struct line_parser kernel_log_parser = {
    .open = kernel_log_open,
    .parse_line = kernel_log_parse_line,
    .close = kernel_log_close,
    .keywords = keywords,
    .is_idle = kernel_log_is_idle,
};
