#include "sources/native/heap/uprobes.h"

#include <errno.h>
#include <math.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/cursor.h"
#include "os/thread.h"
#include "sources/native/perf/ring_merger.h"
#include "system/procfs.h"

enum { MAX_RING_BYTES = 16 << 20, MAX_TOTAL_RING_BYTES = 128 << 20, STACK_BYTES = 16 << 10, RETURN_PROBE = 1 };

/* A hit costs 1 to 10 microseconds, depending on the machine and on whether the kernel has to single-step the probed
 * instruction. The cost is estimated as the shortest time from such a hit to the same thread's next hit, times a
 * factor, because the average is higher than the minimum. */
enum { MAX_HIT_COST_NS = 10000 };
#define AVERAGE_OVER_MIN_COST 1.25

struct uprobe_stats {
    uint64_t hits;
    int64_t min_gap; /* 0 until one has been seen */
};

struct uprobe_event {
    int fd;
    uint32_t tag;
    uint64_t hits; /* of its tag, in all processes; set when it is removed */
};

struct uprobes {
    struct loop *loop;
    uprobes_callback *on_hit;
    void *context;
    uint32_t uprobe_type;
    struct perf_event_attr output;
    int plain_map, stack_map;
    struct ring_merger rings;
    VEC(int) fds; /* of maps, programs and output events */
    VEC(struct uprobe_event) events;
    VEC(struct uprobe_stats) stats; /* by tag */
    uint64_t lost;
    struct {
        pid_t tid;
        uint32_t tag;
        int64_t time;
    } last_hit;
    struct worker_thread remover;
    bool removed;
};

/* Explains errno. */
static struct error *error_for_step(const char *step) {
    if (errno == EPERM || errno == EACCES)
        return error_new("tracing allocations is refused (%s); run as root, or with CAP_SYS_ADMIN and CAP_SYS_PTRACE",
                         step);
    return error_from_errno(errno, "allocations can't be traced (%s)", step);
}

/* Keeps `fd` open until uprobes_close, and returns it. */
static int track_fd(struct uprobes *probes, int fd) {
    if (fd >= 0)
        vec_push(&probes->fds, fd);
    return fd;
}

static void on_readable(void *probes) {
    uprobes_drain(probes);
}

static bool parse_record(void *context, struct bytes raw, struct perf_record *record, size_t *event) {
    const struct uprobes *probes = context;
    *event = 0;
    return perf_record_parse(raw, &probes->output, record);
}

static void count_hit(struct uprobes *probes, uint32_t tag, const struct perf_record *record) {
    int64_t gap = record->time - probes->last_hit.time;
    struct uprobe_stats *previous = vec_at(&probes->stats, probes->last_hit.tag);
    if (record->tid == probes->last_hit.tid && gap > 0 && (!previous->min_gap || gap < previous->min_gap))
        previous->min_gap = gap;
    vec_at(&probes->stats, tag)->hits++;
    probes->last_hit.tid = record->tid;
    probes->last_hit.tag = tag;
    probes->last_hit.time = record->time;
}

static void handle_record(void *context, size_t event, const struct perf_record *record) {
    (void)event;
    struct uprobes *probes = context;
    if (record->lost) {
        probes->lost += record->lost;
        probes->on_hit(probes->context, 0, NULL);
    } else if (record->type == PERF_RECORD_SAMPLE) {
        struct cursor raw = cursor_over(record->raw);
        uint32_t tag = (uint32_t)cursor_little_endian(&raw, sizeof tag);
        count_hit(probes, tag, record);
        probes->on_hit(probes->context, tag, record);
    }
}

static bool connect_map(struct uprobes *probes, const struct cpu_ring *ring, int map_fd, uint32_t stack_bytes) {
    struct perf_event_attr output = probes->output;
    output.sample_stack_user = stack_bytes;
    int event = track_fd(probes, cpu_ring_attach(ring, output, -1));
    if (event < 0)
        return false;
    return uprobe_program_connect(map_fd, (uint32_t)ring->cpu, event) == 0;
}

static struct error *open_rings(struct uprobes *probes) {
    uint32_t cpus = (uint32_t)sysconf(_SC_NPROCESSORS_CONF);
    probes->plain_map = track_fd(probes, uprobe_program_new_perf_map());
    if (probes->plain_map < 0)
        return error_for_step("a BPF map");
    probes->stack_map = track_fd(probes, uprobe_program_new_perf_map());
    if (probes->stack_map < 0)
        return error_for_step("a BPF map");
    uint64_t size = MAX_RING_BYTES;
    while (size * cpus > MAX_TOTAL_RING_BYTES)
        size /= 2;
    errno = ring_merger_open(&probes->rings, probes->loop, size, false);
    if (errno)
        return error_for_step("a perf ring");
    vec_each(reader, &probes->rings.readers) {
        bool connected = connect_map(probes, &reader->ring, probes->plain_map, 0);
        if (connected)
            connected = connect_map(probes, &reader->ring, probes->stack_map, STACK_BYTES);
        if (!connected && errno != ENODEV) /* the CPU is offline */
            return error_for_step("a perf event");
    }
    return NULL;
}

struct error *uprobes_open(struct loop *loop, uprobes_callback *on_hit, void *context, struct uprobes **out) {
    AUTO(arena) arena = arena_new();
    double type = procfs_number(procfs_read(arena, "/sys/bus/event_source/devices/uprobe/type"), 0);
    if (isnan(type) || !cpu_arch_host())
        return error_new("tracing allocations takes Linux 5.0 with CONFIG_UPROBE_EVENTS, on x86-64 or arm64");
    struct uprobes *probes = xmalloc(sizeof *probes);
    *probes = (struct uprobes){
        .loop = loop,
        .on_hit = on_hit,
        .context = context,
        .uprobe_type = (uint32_t)type,
        .output = {.type = PERF_TYPE_SOFTWARE,
                   .config = PERF_COUNT_SW_BPF_OUTPUT,
                   .sample_period = 1,
                   .sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_RAW | PERF_SAMPLE_REGS_USER |
                                  PERF_SAMPLE_STACK_USER,
                   .sample_regs_user = perf_record_register_mask(),
                   .sample_id_all = 1},
        .rings = {.parse = parse_record, .on_record = handle_record, .on_readable = on_readable, .context = probes}};
    struct error *err = open_rings(probes);
    if (err)
        uprobes_close(probes);
    else
        *out = probes;
    return err;
}

static int compare_hits_descending(const void *left, const void *right) {
    const struct uprobe_event *a = left, *b = right;
    return COMPARE(b->hits, a->hits);
}

static void *close_events(void *context) {
    const struct uprobes *probes = context;
    vec_each(event, &probes->events)
        close(event->fd);
    return NULL;
}

void uprobes_remove_all(struct uprobes *probes) {
    if (probes->removed)
        return;
    probes->removed = true;
    vec_each(event, &probes->events)
        event->hits = vec_at(&probes->stats, event->tag)->hits;
    vec_sort(&probes->events, compare_hits_descending);
    thread_start(&probes->remover, close_events, probes);
    ring_merger_close(&probes->rings);
}

void uprobes_close(struct uprobes *probes) {
    if (!probes)
        return;
    uprobes_remove_all(probes);
    thread_join(&probes->remover);
    vec_each(fd, &probes->fds)
        close(*fd);
    vec_free(&probes->fds);
    vec_free(&probes->events);
    vec_free(&probes->stats);
    free(probes);
}

/* Linux 6.11 to 6.13 return from a probed function through a new system call, which seccomp filters do not allow. */
static bool would_be_killed(pid_t pid) {
    AUTO(arena) arena = arena_new();
    struct utsname kernel;
    return uname(&kernel) == 0 && strverscmp(kernel.release, "6.11") >= 0 && strverscmp(kernel.release, "6.14") < 0 &&
           procfs_number(procfs_line(procfs_read(arena, "/proc/%d/status", pid), "Seccomp"), 0) > 0;
}

struct error *uprobes_add(struct uprobes *probes, struct uprobe probe) {
    if (would_be_killed(probe.pid))
        return error_new("on Linux 6.11 to 6.13, tracing could crash a process that has a seccomp filter; start it as "
                         "`cprof-debug -- COMMAND` instead");
    int program = track_fd(probes, uprobe_program_load(probe.tag, probe.size, probes->plain_map, probes->stack_map));
    if (program < 0)
        return error_for_step("a BPF program");
    struct perf_event_attr uprobe = {.size = sizeof uprobe,
                                     .type = probes->uprobe_type,
                                     .config = probe.on_return ? RETURN_PROBE : 0,
                                     .uprobe_path = (uintptr_t)probe.at.path,
                                     .probe_offset = probe.at.offset};
    int fd = (int)syscall(SYS_perf_event_open, &uprobe, probe.pid, -1, -1, PERF_FLAG_FD_CLOEXEC);
    if (fd < 0)
        return error_for_step("a uprobe");
    vec_push(&probes->events, (struct uprobe_event){.fd = fd, .tag = probe.tag});
    if (ioctl(fd, PERF_EVENT_IOC_SET_BPF, program) != 0)
        return error_for_step("a uprobe");
    return NULL;
}

void uprobes_drain(struct uprobes *probes) {
    ring_merger_drain(&probes->rings, loop_now());
}

int64_t uprobes_cost(const struct uprobes *probes) {
    double hits = 0, cost = 0;
    vec_each(tag, &probes->stats) {
        int64_t hit_cost = tag->min_gap ? MIN(tag->min_gap, MAX_HIT_COST_NS) : MAX_HIT_COST_NS;
        hits += (double)tag->hits;
        cost += (double)tag->hits * (double)hit_cost;
    }
    /* Lost hits are assumed to cost the average. */
    if (hits > 0)
        cost += (double)probes->lost * cost / hits;
    return (int64_t)(cost * AVERAGE_OVER_MIN_COST);
}
