/* Events of the target's process. The collector's manifest has exact times. A system.json snapshot only shows that
 * something happened since the previous one, so it adds a row only if the manifest has none for that event. */
#include <math.h>

#include "base/timestamp.h"
#include "facts/metrics.h"
#include "facts/records.h"
#include "facts/tables/events/events.h"

enum { SHELL_SIGNAL_BASE = 128 }; /* a shell exits with this plus the signal that killed its child */

/* Linux's name for a signal, or NULL. The numbers are those of the bundle's host, which may differ from ours. */
static const char *signal_name(double number) {
    static const char *const names[] = {
        NULL,        "SIGHUP",  "SIGINT",    "SIGQUIT", "SIGILL",   "SIGTRAP", "SIGABRT", "SIGBUS",
        "SIGFPE",    "SIGKILL", "SIGUSR1",   "SIGSEGV", "SIGUSR2",  "SIGPIPE", "SIGALRM", "SIGTERM",
        "SIGSTKFLT", "SIGCHLD", "SIGCONT",   "SIGSTOP", "SIGTSTP",  "SIGTTIN", "SIGTTOU", "SIGURG",
        "SIGXCPU",   "SIGXFSZ", "SIGVTALRM", "SIGPROF", "SIGWINCH", "SIGIO",   "SIGPWR",  "SIGSYS",
    };
    size_t count = COUNT_OF(names);
    if (number >= 1 && number < (double)count)
        return names[(size_t)number];
    return NULL;
}

static void add_run_event(const struct run_event *event, event_rows *rows) {
    static const struct {
        const char *kind, *reason;
        bool lasts;
    } kinds[] = {
        [RUN_EVENT_ENDED] = {"exit", NULL, false},
        [RUN_EVENT_SIGNAL] = {"signal", NULL, false},
        [RUN_EVENT_EXIT_STATUS] = {"exit-status", NULL, false},
        [RUN_EVENT_STOPPED] = {"stop", "signal", true},
        [RUN_EVENT_FROZEN] = {"stop", "cgroup", true},
        [RUN_EVENT_OOM_KILL] = {"oom-kill", "cgroup", false},
        [RUN_EVENT_NO_ANSWER] = {"no-answer", NULL, true},
        [RUN_EVENT_UNREACHABLE] = {"unreachable", NULL, true},
        [RUN_EVENT_LATE_ANSWER] = {"late-answer", NULL, true},
    };
    struct event_row *row = event_row_add(rows, kinds[event->kind].kind, event->time);
    row->reason = kinds[event->kind].reason;
    row->end = event->end;
    row->ongoing = kinds[event->kind].lasts && !event->end;
    row->requested = event->requested;
    row->already = event->at_start;
    row->oom_ruled_out = event->oom_ruled_out;
    if (event->kind == RUN_EVENT_SIGNAL) {
        row->subject = event->message;
        row->reason = signal_name((double)event->number);
        row->status = (double)(SHELL_SIGNAL_BASE + event->number);
    } else if (event->kind == RUN_EVENT_EXIT_STATUS) {
        row->subject = event->message;
        row->reason = signal_name((double)(event->number - SHELL_SIGNAL_BASE));
        row->status = (double)event->number;
    } else {
        row->message = event->message;
        row->count = (double)MAX(event->number, 1);
    }
}

/* Among the first `count` rows, finds one of this kind that overlaps the time from `from` to `to`. Returns NULL if none
 * does. */
static struct event_row *find_row(const event_rows *rows, size_t count, const char *kind, int64_t from, int64_t to) {
    for (size_t i = 0; i < count; i++) {
        struct event_row *row = &rows->items[i];
        if (row->start <= to && (row->ongoing || MAX(row->start, row->end) >= from) && strcmp(row->kind, kind) == 0)
            return row;
    }
    return NULL;
}

static struct event_row *first_row(const event_rows *rows, const char *kind) {
    vec_each(row, rows)
        if (strcmp(row->kind, kind) == 0)
            return row;
    return NULL;
}

static struct event_row *add_between(event_rows *rows, const char *kind, const struct record *before,
                                     const struct record *after) {
    struct event_row *row = event_row_add(rows, kind, after->time);
    row->not_before = before ? before->time : 0;
    row->already = !before;
    row->file = after->file;
    return row;
}

static bool has_state(const struct record *snapshot, const char *state) {
    if (!snapshot)
        return false;
    const char *actual = json_text(snapshot->document, "process.state");
    return actual && strcmp(actual, state) == 0;
}

static bool is_alive(const struct record *snapshot) {
    if (!snapshot || !json_at(snapshot->document, "process.pid"))
        return false;
    /* A main thread can end before the others. */
    return !has_state(snapshot, "Z") || json_number(snapshot->document, "process.threads") > 1;
}

static double increase(const struct record *before, const struct record *after, const char *path) {
    return json_number(after->document, path) - json_number(before->document, path);
}

typedef VEC(const struct record *) record_list;

static void add_exit(const record_list *snapshots, event_rows *rows) {
    if (first_row(rows, "exit") || first_row(rows, "signal") || first_row(rows, "exit-status"))
        return;
    const struct record *before = NULL;
    vec_each(snapshot, snapshots) {
        if (cJSON_IsTrue(json_at((*snapshot)->document, "process_ended")) ||
            (is_alive(before) && !is_alive(*snapshot))) {
            add_between(rows, "exit", before, *snapshot);
            return;
        }
        before = *snapshot;
    }
}

static void add_stops(const record_list *snapshots, event_rows *rows, size_t from_collector) {
    size_t next = 0;
    while (next < snapshots->count) {
        /* The snapshots from `first` to just before `next` show the process as stopped. */
        size_t first = next++;
        if (!has_state(snapshots->items[first], "T"))
            continue;
        while (next < snapshots->count && has_state(snapshots->items[next], "T"))
            next++;
        const struct record *before = first ? snapshots->items[first - 1] : NULL;
        const struct record *after = snapshots->items[MIN(next, snapshots->count - 1)];
        if (find_row(rows, from_collector, "stop", snapshots->items[first]->time, after->time))
            continue;
        struct event_row *row = add_between(rows, "stop", before, snapshots->items[first]);
        row->reason = "signal";
        row->ongoing = next == snapshots->count;
        if (!row->ongoing && next - first > 1)
            row->end = snapshots->items[next - 1]->time;
    }
}

static void add_oom_kills(const struct record *before, const struct record *after, event_rows *rows,
                          size_t from_collector) {
    double in_cgroup = increase(before, after, "cgroup.oom_kills");
    double on_host = increase(before, after, "memory.oom_kills");
    if (!(in_cgroup > 0 || on_host > 0) || find_row(rows, from_collector, "oom-kill", before->time, after->time))
        return;
    struct event_row *row = add_between(rows, "oom-kill", before, after);
    if (in_cgroup > 0) {
        row->reason = "cgroup";
        row->count = in_cgroup;
    } else {
        row->reason = "host";
        row->count = on_host;
    }
}

static void add_cpu_wait(const struct record *before, const struct record *after, event_rows *rows) {
    double running = increase(before, after, "process.cpu_s");
    double waiting = increase(before, after, "process.run_queue_s");
    double seconds = records_seconds_between(before, after);
    if (!(running >= 0 && waiting > running && seconds > 0))
        return;
    struct event_row *row = event_row_add(rows, "cpu-wait", before->time);
    row->end = after->time;
    row->cores = running / seconds;
    row->waiting = waiting / seconds;
    row->file = after->file;
}

static void add_from_snapshots(struct facts *facts, event_rows *rows) {
    size_t from_collector = rows->count;
    AUTO_FREE record_list snapshots = {0};
    vec_each(record, &facts->evidence->records)
        if (records_match(facts, record, "system"))
            vec_push(&snapshots, record);
    add_exit(&snapshots, rows);
    add_stops(&snapshots, rows, from_collector);
    for (size_t i = 1; i < snapshots.count; i++) {
        add_oom_kills(snapshots.items[i - 1], snapshots.items[i], rows, from_collector);
        add_cpu_wait(snapshots.items[i - 1], snapshots.items[i], rows);
    }
}

/* A watch polls continuously, so it knows of outages from before the collection began. */
static void add_from_watch(struct facts *facts, event_rows *rows) {
    if (!facts->target->address)
        return;
    struct metric_reading up = metrics_read_name(facts, "watch_up");
    size_t from_collector = rows->count;
    size_t next = 0;
    while (next < up.values.count) {
        /* The readings from `first` to just before `next` are 0. */
        size_t first = next++;
        if (up.values.items[first] != 0)
            continue;
        while (next < up.values.count && up.values.items[next] == 0)
            next++;
        bool ongoing = next == up.values.count;
        int64_t start = event_row_time(up.times[first]);
        int64_t end = event_row_time(up.times[ongoing ? next - 1 : next]);
        struct event_row *row = find_row(rows, from_collector, "no-answer", start, end);
        if (row) {
            row->start = MIN(row->start, start);
            continue;
        }
        row = event_row_add(rows, "no-answer", start);
        if (!ongoing)
            row->end = end;
        row->ongoing = ongoing;
        row->count = (double)(next - first);
        row->message = "the watch found that it was not up";
    }
}

/* A broken connection dates an exit more exactly than a poll, or the snapshots on either side of it. */
static void refine_exit(struct event_row *exit, const event_rows *rows) {
    int64_t last_seen = exit->not_before ? exit->not_before : exit->start - SECOND;
    vec_each(row, rows) {
        if (strcmp(row->kind, "no-answer") == 0 && row->start > last_seen && row->start <= exit->start) {
            exit->start = row->start;
            exit->not_before = 0;
            return;
        }
    }
}

/* An exit after which the service answered again is a restart. */
static void add_restart(struct facts *facts, event_rows *rows) {
    size_t exits = 0;
    struct event_row *last_exit = NULL;
    vec_each(row, rows) {
        if (strcmp(row->kind, "exit") == 0) {
            last_exit = row;
            exits++;
        }
    }
    if (last_exit) {
        refine_exit(first_row(rows, "exit"), rows);
        refine_exit(last_exit, rows);
        /* If the target is profiled by its pid, later profiles are of its children, and don't show a restart. */
        const struct bundle_target *target = facts->target;
        bool is_polled = target->address && (*target->service || facts->restart_time);
        last_exit->ongoing = !(is_polled && target->last_answer > last_exit->start);
        if (last_exit->ongoing)
            exits--;
    }
    if (!exits && !facts->restart_time)
        return;
    const struct event_row *cause = first_row(rows, exits ? "exit" : "no-answer");
    /* Adding a row invalidates `cause`, so copy it first. */
    struct event_row timing = {.start = facts->restart_time};
    if (cause)
        timing = *cause;
    bool approximate = !cause;
    struct event_row *row = event_row_add(rows, "restart", timing.start);
    row->not_before = timing.not_before;
    row->approximate = approximate;
    row->oom_ruled_out = timing.oom_ruled_out;
    row->count = (double)MAX(exits, 1);
}

void process_events_add(struct facts *facts, event_rows *rows) {
    vec_each(event, &facts->target->run_events)
        add_run_event(event, rows);
    add_from_snapshots(facts, rows);
    add_from_watch(facts, rows);
    add_restart(facts, rows);
}
