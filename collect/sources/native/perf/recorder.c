#include "sources/native/perf/recorder.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "sources/launch.h"
#include "sources/native/perf/ring_merger.h"
#include "system/procfs.h"

/* It is short, because the files of a process can be hard to find once it has exited. */
#define DRAIN_PERIOD (100 * MILLISECOND)

enum {
    MAX_RING_BYTES = 4 << 20,
    DEFAULT_RING_BYTES = 512 << 10,
    MAX_TOTAL_RING_BYTES = 64 << 20,
    MAX_TOTAL_RING_BYTES_UNPRIVILEGED =
        2 << 20,     /* rings count against a limit on locked memory that all recorders share */
    SPARE_FDS = 256, /* for binaries and the bundle */
};

struct recorder_event {
    struct perf_event_attr attributes;
    VEC(int) fds;
};

struct recorder {
    struct target *target;
    recorder_callback *on_record;
    void *context;
    struct perf_tasks *tasks;
    struct ring_merger rings;
    pid_t own_pid;
    VEC(struct recorder_event) events;
    struct interner *ids;
    VEC(size_t) event_by_id;
    struct timer timer;
    uint64_t lost;
    size_t missed_threads;
    int max_fds;
    int filter_fd; /* or -1 */
};

static void on_drain_due(void *recorder) {
    recorder_drain(recorder);
}

static bool parse_record(void *context, struct bytes raw, struct perf_record *record, size_t *event) {
    const struct recorder *recorder = context;
    uint64_t id = perf_record_event_id(raw, &recorder->events.items[0].attributes);
    uint32_t known = interner_find(recorder->ids, KEY_OF(id));
    *event = known == INTERNER_NOT_FOUND ? 0 : recorder->event_by_id.items[known];
    return perf_record_parse(raw, &recorder->events.items[*event].attributes, record);
}

/* The kernel gives pid 0 to the idle task, and to every process outside our PID namespace. */
static void handle_record(void *context, size_t event, const struct perf_record *record) {
    struct recorder *recorder = context;
    recorder->lost += record->lost;
    if (record->lost)
        perf_tasks_reset(recorder->tasks);
    else if (record->pid <= 0 || record->pid == recorder->own_pid)
        return;
    perf_tasks_update(recorder->tasks, record);
    recorder->on_record(recorder->context, event, record);
}

/* Each event takes one fd for each thread and CPU. Returns how many fds events may use. A command has already been
 * forked, so it keeps its own limit. */
static int raise_fd_limit(void) {
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
    return (int)(MIN(limit.rlim_max, INT32_MAX) - MIN(SPARE_FDS, limit.rlim_max / 2));
}

struct recorder *recorder_new(struct target *target, recorder_callback *on_record, void *context) {
    struct recorder *recorder = xmalloc(sizeof *recorder);
    *recorder = (struct recorder){
        .target = target,
        .on_record = on_record,
        .context = context,
        .tasks = native_new_tasks(native_of(target->context)),
        .rings = {.parse = parse_record, .on_record = handle_record, .on_readable = on_drain_due, .context = recorder},
        .own_pid = getpid(),
        .ids = interner_new(),
        .timer = {.fire = on_drain_due, .context = recorder},
        .max_fds = raise_fd_limit(),
        .filter_fd = -1};
    return recorder;
}

struct recorder *recorder_new_per_cpu(struct target *target, int filter_fd, recorder_callback *on_record,
                                      void *context) {
    struct recorder *recorder = recorder_new(target, on_record, context);
    recorder->filter_fd = filter_fd;
    return recorder;
}

static bool is_per_cpu(const struct recorder *recorder) {
    return recorder->target->all_processes || recorder->filter_fd >= 0;
}

static void close_event(struct recorder_event *event) {
    vec_each(fd, &event->fds)
        close(*fd);
    vec_free(&event->fds);
}

void recorder_free(struct recorder *recorder) {
    if (!recorder)
        return;
    loop_disarm(recorder->target->context->loop, &recorder->timer);
    vec_each(event, &recorder->events)
        close_event(event);
    ring_merger_close(&recorder->rings);
    vec_free(&recorder->events);
    vec_free(&recorder->event_by_id);
    interner_free(recorder->ids);
    perf_tasks_free(recorder->tasks);
    free(recorder);
}

static int open_rings(struct recorder *recorder) {
    size_t cpus = (size_t)sysconf(_SC_NPROCESSORS_CONF);
    uint64_t size = MAX_RING_BYTES, budget = geteuid() ? MAX_TOTAL_RING_BYTES_UNPRIVILEGED : MAX_TOTAL_RING_BYTES;
    while (size > DEFAULT_RING_BYTES && size * cpus > budget)
        size /= 2;
    return ring_merger_open(&recorder->rings, recorder->target->context->loop, size, is_per_cpu(recorder));
}

void recorder_request_stacks(struct perf_event_attr *event, uint32_t bytes) {
    event->sample_type |= PERF_SAMPLE_CALLCHAIN;
    event->sample_regs_user = perf_record_register_mask();
    if (!event->sample_regs_user)
        return;
    event->sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
    event->sample_stack_user = bytes;
}

static int attach_thread(struct recorder *recorder, struct recorder_event *event, pid_t tid) {
    vec_each(reader, &recorder->rings.readers) {
        int fd = cpu_ring_attach(&reader->ring, event->attributes, tid);
        if (fd < 0 && errno == ENODEV)
            continue;
        if (fd < 0)
            return errno;
        if (fd >= recorder->max_fds) {
            close(fd);
            return EMFILE;
        }
        vec_push(&event->fds, fd);
        if (recorder->filter_fd >= 0 && ioctl(fd, PERF_EVENT_IOC_SET_BPF, recorder->filter_fd) != 0)
            return errno;
        uint64_t id = 0;
        ioctl(fd, PERF_EVENT_IOC_ID, &id);
        *vec_at(&recorder->event_by_id, interner_add(recorder->ids, KEY_OF(id))) = recorder->events.count;
    }
    return 0;
}

static int attach(struct recorder *recorder, struct recorder_event *event) {
    AUTO_FREE native_threads threads = {0};
    if (is_per_cpu(recorder))
        vec_push(&threads, (struct native_thread){-1, -1});
    else
        native_list_threads(recorder->target, &threads);
    int last_error = ESRCH;
    size_t missed = 0;
    vec_each(thread, &threads) {
        int errnum = attach_thread(recorder, event, thread->tid);
        if (errnum && errnum != ESRCH) {
            last_error = errnum;
            missed++;
        }
    }
    if (!event->fds.count || (missed && recorder->filter_fd >= 0))
        return last_error;
    recorder->missed_threads = MAX(recorder->missed_threads, missed);
    return 0;
}

int recorder_add(struct recorder *recorder, struct perf_event_attr attributes) {
    int errnum = recorder->rings.readers.count ? 0 : open_rings(recorder);
    if (errnum)
        return errnum;
    attributes.sample_type |= PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
    attributes.sample_id_all = 1;
    attributes.inherit = !is_per_cpu(recorder);
    if (recorder->filter_fd >= 0)
        attributes.disabled = 1; /* until the filter is attached */
    if (attributes.exclude_kernel)
        attributes.exclude_callchain_kernel = 1;
    if (!attributes.disabled && launch_is_held(recorder->target->launch))
        attributes.disabled = attributes.enable_on_exec = 1;
    if (!recorder->events.count && recorder->filter_fd < 0)
        attributes.mmap = attributes.mmap2 = attributes.comm = attributes.comm_exec = attributes.task = 1;
    struct recorder_event event = {.attributes = attributes};
    errnum = attach(recorder, &event);
    if (errnum) {
        close_event(&event);
        return errnum;
    }
    vec_push(&recorder->events, event);
    if (recorder->filter_fd >= 0)
        recorder_enable(recorder, recorder->events.count - 1, true);
    loop_arm(recorder->target->context->loop, &recorder->timer, loop_now() + DRAIN_PERIOD);
    return 0;
}

void recorder_enable(struct recorder *recorder, size_t event, bool on) {
    vec_each(fd, &recorder->events.items[event].fds)
        ioctl(*fd, on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
}

void recorder_remove_events(struct recorder *recorder) {
    vec_each(event, &recorder->events)
        close_event(event);
    recorder_drain(recorder);
    loop_disarm(recorder->target->context->loop, &recorder->timer);
    recorder->events.count = recorder->event_by_id.count = 0;
    interner_free(recorder->ids);
    recorder->ids = interner_new();
}

struct recorder_count recorder_read_count(const struct recorder *recorder) {
    struct recorder_count count = {0};
    vec_each(fd, &recorder->events.items[0].fds) {
        int64_t value = 0;
        if (read(*fd, &value, sizeof value) == sizeof value && value > 0) {
            count.total += value;
            count.nonzero++;
        }
    }
    return count;
}

void recorder_set_filter(struct recorder *recorder, size_t event, const char *filter) {
    vec_each(fd, &recorder->events.items[event].fds)
        ioctl(*fd, PERF_EVENT_IOC_SET_FILTER, filter);
}

void recorder_drain(struct recorder *recorder) {
    if (!recorder->events.count)
        return;
    ring_merger_drain(&recorder->rings, loop_now());
    loop_arm(recorder->target->context->loop, &recorder->timer, loop_now() + DRAIN_PERIOD);
}

struct perf_tasks *recorder_tasks(const struct recorder *recorder) {
    return recorder->tasks;
}

uint64_t recorder_lost(const struct recorder *recorder) {
    return recorder->lost;
}

size_t recorder_missed_threads(const struct recorder *recorder) {
    return recorder->missed_threads;
}

static char *explain_refusal(const struct target *target) {
    AUTO(arena) arena = arena_new();
    double level = procfs_number(procfs_read(arena, "/proc/sys/kernel/perf_event_paranoid"), 0);
    int needed = target->all_processes ? 0 : 2;
    if (procfs_number(procfs_line(procfs_read(arena, "/proc/self/status"), "Seccomp"), 0) > 0)
        return xstrdup("perf events are refused, perhaps by a seccomp filter; in a container, add the capabilities "
                       "PERFMON and SYS_PTRACE");
    if (level > needed)
        return xasprintf("perf events are refused; run as root or with CAP_PERFMON, or set the sysctl "
                         "kernel.perf_event_paranoid to %d (it is %.0f)",
                         needed, level);
    return xstrdup("perf events are refused; run as root, or with CAP_PERFMON and CAP_SYS_PTRACE, or as the "
                   "process's own user");
}

char *recorder_explain(const struct target *target, int errnum) {
    switch (errnum) {
    case EACCES:
    case EPERM:
        return explain_refusal(target);
    case ENOMEM:
        return xstrdup("there is no lockable memory left for perf events; raise `ulimit -l` or the sysctl "
                       "kernel.perf_event_mlock_kb, or add CAP_IPC_LOCK");
    case EMFILE:
        return xstrdup("perf events need a file descriptor for each thread and CPU; raise `ulimit -Hn`");
    case ESRCH:
        return xstrdup("the process has ended");
    default:
        return xasprintf("this kernel does not offer the perf event (%s); it takes Linux 4.1 with CONFIG_PERF_EVENTS",
                         strerror(errnum));
    }
}
