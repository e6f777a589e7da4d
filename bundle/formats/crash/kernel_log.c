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
    struct kernel_log_state *parser = xcalloc(1, sizeof *parser);
    parser->sink = sink;
    return parser;
}

/* Returns the text between `start` and the next `end`, or nothing if `start` is not found. */
static struct bytes text_between(struct bytes text, const char *start, char end) {
    ptrdiff_t offset = bytes_find(text, start);
    if (offset < 0)
        return bytes_of("");
    struct bytes rest = bytes_skip(text, (size_t)offset + strlen(start));
    return bytes_cut(&rest, end);
}

/* Parses the number in "KEY1234kB", and returns it in bytes. Returns 0 if it is missing or out of range. */
static int64_t parse_kilobytes(struct bytes text, const char *key) {
    int64_t count = 0;
    if (!bytes_to_int(text_between(text, key, 'k'), &count) || count <= 0 || count >= INT64_MAX >> 12)
        return 0;
    return count << 10;
}

static void set_text(struct buffer *buffer, struct bytes text) {
    enum { MAX_BYTES = 200 };
    buffer_set_length(buffer, 0);
    buffer_add(buffer, bytes_prefix(text, MAX_BYTES));
}

static void ensure_kill_started(struct kernel_log_state *parser, const struct text_line *line) {
    if (!parser->kill.is_open)
        event_builder_start(&parser->kill, EVENT_OOM_KILL, "kernel", bytes_of("the OOM killer was invoked"),
                            line->time);
}

/* Ends a report that lacks its last line. If the lines were out of order, that line has been counted already. */
static void end_incomplete_kill(struct kernel_log_state *parser) {
    struct bytes victim = buffer_bytes(&parser->kill.process);
    if (parser->last_victim.length && (!victim.length || bytes_equal(victim, buffer_bytes(&parser->last_victim))))
        parser->kill.is_open = false;
    event_builder_commit(&parser->kill, parser->sink);
}

static void read_victim(struct kernel_log_state *parser, const struct text_line *line, struct bytes from) {
    ensure_kill_started(parser, line);
    struct event_builder *kill = &parser->kill;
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

static bool read_kill(struct kernel_log_state *parser, const struct text_line *line) {
    if (parser->kill.is_open && text_line_contains(line, "memory: usage "))
        event_builder_add_detail(&parser->kill, text_line_from(line, "memory: usage "));
    if (!text_line_contains(line, "Kill"))
        return false;
    struct bytes killed = text_line_from(line, "Killed process ");
    struct bytes chosen = text_line_from(line, "Kill process ");
    bool is_about_memory = text_line_contains(line, "ut of memory") || text_line_contains(line, "total-vm:");
    if (is_about_memory && names_victim(killed)) {
        read_victim(parser, line, killed);
        set_text(&parser->last_victim, buffer_bytes(&parser->kill.process));
        event_builder_commit(&parser->kill, parser->sink);
    } else if (is_about_memory && names_victim(chosen)) {
        read_victim(parser, line, chosen);
    } else {
        return false;
    }
    return true;
}

static void add_one_line_event(struct kernel_log_state *parser, enum event_kind kind, const char *runtime,
                               const struct text_line *line, struct bytes message, struct bytes process) {
    event_builder_start(&parser->one_line, kind, runtime, message, line->time);
    set_text(&parser->one_line.process, process);
    event_builder_commit(&parser->one_line, parser->sink);
}

/* `from` is a suffix of `text`. Returns it extended to the left, to the start of the word that it begins in. */
static struct bytes from_word_before(struct bytes text, struct bytes from) {
    size_t start = text.length - from.length;
    while (start && !ascii_is_one_of(text.data[start - 1], " \t=;"))
        start--;
    return bytes_skip(text, start);
}

/* systemd reports one kill in up to three lines. "Failed with result" counts only if the first line was not seen. */
static void read_systemd_line(struct kernel_log_state *parser, const struct text_line *line) {
    struct bytes killed_line = text_line_from(line, ": A process of this unit has been killed by the OOM killer");
    struct bytes failed_line = text_line_from(line, ": Failed with result 'oom-kill'");
    if (!killed_line.length && !failed_line.length)
        return;
    struct bytes message = from_word_before(line->text, killed_line.length ? killed_line : failed_line);
    struct bytes unit = text_between(message, "", ':');
    bool is_duplicate = bytes_equal(unit, buffer_bytes(&parser->one_line.process)) &&
                        !bytes_contains(buffer_bytes(&parser->one_line.message), "Failed with result");
    if (killed_line.length || !is_duplicate)
        add_one_line_event(parser, EVENT_OOM_KILL, "systemd", line, message, unit);
}

static void read_oom_line(struct kernel_log_state *parser, const struct text_line *line) {
    struct bytes summary = text_line_from(line, "oom-kill:constraint=");
    if (text_line_contains(line, " invoked oom-killer")) {
        end_incomplete_kill(parser);
        ensure_kill_started(parser, line);
    } else if (summary.length) {
        ensure_kill_started(parser, line);
        set_text(&parser->kill.process, text_between(summary, ",task=", ','));
        struct bytes cgroup = text_between(summary, "task_memcg=", ',');
        AUTO_FREE char *detail = xasprintf("cgroup %.*s", BYTES_ARG(cgroup));
        if (cgroup.length > 1)
            event_builder_add_detail(&parser->kill, bytes_of(detail));
    } else {
        read_systemd_line(parser, line);
    }
}

/* "OOMKilled" must be a value, as in "Reason: OOMKilled" or a row of `kubectl get pods`, or be part of a warning.
 * `docker inspect` prints it as a key for every container. */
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
    struct kernel_log_state *parser = state;
    if (read_kill(parser, line))
        return false;
    if (text_line_contains(line, "oom-kill") || text_line_contains(line, "OOM killer")) {
        read_oom_line(parser, line);
    } else if (says_oom_killed(line)) {
        add_one_line_event(parser, EVENT_OOM_KILL, "container", line, line->message, bytes_of(""));
    } else if (text_line_contains(line, "Killed /") && text_line_contains(line, " due to memory ")) {
        struct bytes message = text_line_from(line, "Killed /");
        add_one_line_event(parser, EVENT_OOM_KILL, "systemd", line, message,
                           bytes_base_name(text_between(message, " ", ' ')));
    } else if (text_line_contains(line, "]: segfault at ")) {
        struct bytes message = from_word_before(line->text, text_line_from(line, "]: segfault at "));
        add_one_line_event(parser, EVENT_SIGNAL, "kernel", line, message, text_between(message, "", '['));
    }
    return false;
}

static struct error *kernel_log_close(void *state) {
    struct kernel_log_state *parser = state;
    end_incomplete_kill(parser);
    buffer_free(&parser->last_victim);
    event_builder_free(&parser->kill);
    event_builder_free(&parser->one_line);
    free(parser);
    return NULL;
}

static bool kernel_log_is_idle(const void *state) {
    const struct kernel_log_state *parser = state;
    return !parser->kill.is_open;
}

static const char *const keywords[] = {"Killed", "Kill process", "oom-kill", "OOM killer", "segfault", NULL};

const struct line_parser kernel_log_parser = {
    .open = kernel_log_open,
    .parse_line = kernel_log_parse_line,
    .close = kernel_log_close,
    .keywords = keywords,
    .is_idle = kernel_log_is_idle,
};
