#include "sources/native/io/io_trace.h"

#include "base/cursor.h"
#include "sources/native/file_syscall.h"
#include "sources/native/perf/recorder.h"
#include "sources/native/perf/tracepoint.h"

enum { STACK_BYTES = 8 << 10, COMMON_FIELDS_BYTES = 8 };
enum { EVENT_EXIT, EVENT_ENTER };

struct syscall_entry {
    int64_t time; /* 0 if the thread is not in such a call */
    uint64_t fd;
};

struct io_trace {
    struct interval_profile *interval;
    struct recorder *recorder;
    uint64_t period;
    bool overrun;
    struct interner *tids, *stacks;
    VEC(struct syscall_entry) entries;
    VEC(struct label) last_files; /* by index in `stacks` */
};

static bool fd_at_exit(const struct perf_record *record, uint64_t *fd) {
    struct unwind_state state;
    return perf_record_thread(record, &state) && state.arch->syscall_keeps_argument &&
           unwind_get(&state, state.arch->arguments[0], fd);
}

/* The fd is looked up a few milliseconds after the call. If it has been closed by then, the call is attributed to
 * the file that the same stack used last. */
static bool find_file(struct io_trace *trace, enum fd_location location, const struct file_syscall *call,
                      stack_id stack, struct label *file) {
    struct pool *pool = trace->interval->profile->pool;
    struct label *last = vec_at(&trace->last_files, interner_add(trace->stacks, KEY_OF(stack)));
    if (location == FD_ON_DISK)
        *last = *file;
    else if (!last->key && call->files_only)
        *last = (struct label){.key = pool_add_string(pool, bytes_of(LABEL_FILE)),
                               .text = pool_add_string(pool, bytes_of("a file that was closed at once"))};
    *file = *last;
    return file->key != 0;
}

static void add_call(struct io_trace *trace, const struct perf_record *record, const struct file_syscall *call,
                     struct syscall_entry entry, int64_t result) {
    struct pool *pool = trace->interval->profile->pool;
    struct label labels[] = {{.key = pool_add_string(pool, bytes_of(IO_TRACE_OPERATION)),
                              .text = pool_add_string(pool, bytes_of(call->operation))},
                             {0}};
    bool has_fd = entry.time != 0;
    if (!has_fd)
        has_fd = fd_at_exit(record, &entry.fd);
    enum fd_location location = FD_CLOSED;
    if (has_fd)
        location = file_syscall_label(pool, record->tid, entry.fd, &labels[1]);
    if (location == FD_NOT_ON_DISK)
        return;
    struct perf_tasks *tasks = recorder_tasks(trace->recorder);
    bool truncated = false;
    stack_id stack = perf_tasks_stack(tasks, record, &truncated);
    if (!find_file(trace, location, call, stack, &labels[1]))
        return;
    int64_t values[IO_TRACE_TYPES] = {[IO_TRACE_CALLS] = (int64_t)trace->period,
                                      [IO_TRACE_TIME] = entry.time ? record->time - entry.time : 0,
                                      [IO_TRACE_BYTES] = result * (int64_t)trace->period};
    interval_profile_add(
        trace->interval,
        (struct sample){stack, perf_tasks_labels(tasks, record->pid, record->tid, truncated, labels, COUNT_OF(labels))},
        values);
}

/* Both tracepoints give the call's number, and then its first argument or its result. */
static void on_record(void *context, size_t event, const struct perf_record *record) {
    struct io_trace *trace = context;
    if (record->type != PERF_RECORD_SAMPLE)
        return;
    struct cursor in = cursor_over(bytes_skip(record->raw, COMMON_FIELDS_BYTES));
    const struct file_syscall *call = file_syscall_find((long)cursor_little_endian(&in, sizeof(long)));
    uint64_t word = cursor_little_endian(&in, sizeof(long));
    if (!call || in.overrun)
        return;
    struct syscall_entry *entry = vec_at(&trace->entries, interner_add(trace->tids, KEY_OF(record->tid)));
    if (event == EVENT_ENTER) {
        *entry = (struct syscall_entry){.time = record->time, .fd = word};
        return;
    }
    int64_t result = (int64_t)word;
    if (result >= 0)
        add_call(trace, record, call, *entry, result);
    *entry = (struct syscall_entry){0};
    if (!trace->overrun && interval_profile_count_event(trace->interval, record->time)) {
        trace->overrun = true;
        recorder_enable(trace->recorder, EVENT_EXIT, false);
    }
}

static struct error *add_event(struct io_trace *trace, size_t which) {
    struct perf_event_attr event = {
        .type = PERF_TYPE_TRACEPOINT,
        .config = tracepoint_id(which == EVENT_EXIT ? "raw_syscalls/sys_exit" : "raw_syscalls/sys_enter"),
        .sample_period = trace->period,
        .sample_type = PERF_SAMPLE_RAW,
        .exclude_callchain_kernel = 1};
    if (!event.config)
        return error_new("tracing its reads and writes takes root, or CAP_PERFMON and a readable /sys/kernel/tracing");
    if (which == EVENT_EXIT)
        recorder_request_stacks(&event, STACK_BYTES);
    int errnum = recorder_add(trace->recorder, event);
    if (errnum)
        return error_from_errno(errnum, "tracing its reads and writes takes root or CAP_PERFMON");
    AUTO_BUFFER filter = {0};
    file_syscall_filter(&filter);
    recorder_set_filter(trace->recorder, which, buffer_text(&filter));
    return NULL;
}

struct error *io_trace_open(struct interval_profile *interval, uint64_t period, struct io_trace **out) {
    struct io_trace *trace = xmalloc(sizeof *trace);
    *trace = (struct io_trace){.interval = interval,
                               .recorder = recorder_new(interval->target, on_record, trace),
                               .period = period,
                               .tids = interner_new(),
                               .stacks = interner_new()};
    interval->rate_window_events = 0;
    struct error *err = add_event(trace, EVENT_EXIT);
    if (!err && period == 1)
        err = add_event(trace, EVENT_ENTER);
    if (err)
        io_trace_free(TAKE(trace));
    *out = trace;
    return err;
}

void io_trace_free(struct io_trace *trace) {
    if (!trace)
        return;
    recorder_free(trace->recorder);
    interner_free(trace->tids);
    interner_free(trace->stacks);
    vec_free(&trace->entries);
    vec_free(&trace->last_files);
    free(trace);
}

bool io_trace_drain(struct io_trace *trace) {
    recorder_drain(trace->recorder);
    return !trace->overrun && !recorder_lost(trace->recorder);
}
