#include "sources/native/uprobes.h"

#include <errno.h>
#include <math.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/cursor.h"
#include "sources/native/ring.h"
#include "sources/system/procfs.h"

#define DRAIN_PERIOD (50 * MILLISECOND)

enum { LARGEST_RING = 16 << 20, ALL_RINGS = 128 << 20, STACK_BYTES = 16 << 10, RETURN_PROBE = 1 };

struct lane {
    struct ring ring;
    struct watch watch;
    struct buffer scratch;
    size_t length; /* of its oldest record, which is parsed into the following; or 0 */
    struct perf_record record;
};

struct uprobes {
    struct loop *loop;
    uprobes_take *take;
    void *context;
    uint32_t uprobe_type;
    struct perf_event_attr output;
    int plain_outlet, stack_outlet;
    struct lane *lanes; /* one for each CPU */
    size_t lane_count;
    VEC(int) descriptors;
    struct timer timer;
};

static struct error *refusal(const char *step) {
    if (errno == EPERM || errno == EACCES)
        return error_new("tracing allocations is refused (%s); run as root, or with CAP_SYS_ADMIN and CAP_SYS_PTRACE",
                         step);
    return error_from_errno(errno, "allocations can't be traced (%s)", step);
}

static int keep(struct uprobes *probes, int descriptor) {
    if (descriptor >= 0)
        vec_push(&probes->descriptors, descriptor);
    return descriptor;
}

static void on_due(void *probes) {
    uprobes_drain(probes);
}

static bool connect_outlet(struct uprobes *probes, const struct ring *ring, int outlet, uint32_t stack_bytes) {
    struct perf_event_attr output = probes->output;
    output.sample_stack_user = stack_bytes;
    int event = keep(probes, ring_attach(ring, output, -1));
    return event >= 0 && uprobe_program_connect(outlet, (uint32_t)ring->cpu, event) == 0;
}

static struct error *open_lanes(struct uprobes *probes) {
    uint32_t cpus = (uint32_t)sysconf(_SC_NPROCESSORS_CONF);
    if ((probes->plain_outlet = keep(probes, uprobe_program_new_outlet(cpus))) < 0 ||
        (probes->stack_outlet = keep(probes, uprobe_program_new_outlet(cpus))) < 0)
        return refusal("a BPF map");
    uint64_t size = LARGEST_RING;
    while (size * cpus > ALL_RINGS)
        size /= 2;
    probes->lanes = xcalloc(cpus, sizeof *probes->lanes);
    for (uint32_t cpu = 0; cpu < cpus; cpu++) {
        struct lane *lane = &probes->lanes[probes->lane_count];
        if ((errno = ring_open(&lane->ring, (int)cpu, size, false)))
            return refusal("a perf ring");
        lane->watch = (struct watch){.readable = on_due, .context = probes, .descriptor = lane->ring.descriptor};
        loop_watch(probes->loop, &lane->watch);
        probes->lane_count++;
        bool connected = connect_outlet(probes, &lane->ring, probes->plain_outlet, 0) &&
                         connect_outlet(probes, &lane->ring, probes->stack_outlet, STACK_BYTES);
        if (!connected && errno != ENODEV) /* it is offline */
            return refusal("a perf event");
    }
    return NULL;
}

struct error *uprobes_open(struct loop *loop, uprobes_take *take, void *context, struct uprobes **made) {
    AUTO(arena) arena = arena_new();
    double type = procfs_word(procfs_read(arena, "/sys/bus/event_source/devices/uprobe/type"), 0);
    if (isnan(type) || !processor_here())
        return error_new("tracing allocations takes Linux 5.0 with CONFIG_UPROBE_EVENTS, on x86-64 or arm64");
    struct uprobes *probes = xmalloc(sizeof *probes);
    *probes = (struct uprobes){.loop = loop,
                               .take = take,
                               .context = context,
                               .uprobe_type = (uint32_t)type,
                               .output = {.type = PERF_TYPE_SOFTWARE,
                                          .config = PERF_COUNT_SW_BPF_OUTPUT,
                                          .sample_period = 1,
                                          .sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_RAW |
                                                         PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
                                          .sample_regs_user = perf_record_register_mask(),
                                          .sample_id_all = 1},
                               .timer = {.fire = on_due, .context = probes}};
    struct error *err = open_lanes(probes);
    if (err)
        uprobes_close(probes);
    else
        *made = probes;
    return err;
}

void uprobes_close(struct uprobes *probes) {
    if (!probes)
        return;
    loop_disarm(probes->loop, &probes->timer);
    while (probes->descriptors.count)
        close(probes->descriptors.items[--probes->descriptors.count]);
    for (struct lane *lane = probes->lanes; lane < probes->lanes + probes->lane_count; lane++) {
        loop_unwatch(probes->loop, &lane->watch);
        ring_close(&lane->ring);
        buffer_free(&lane->scratch);
    }
    vec_free(&probes->descriptors);
    free(probes->lanes);
    free(probes);
}

/* Those kernels return from a probed function through a system call that a seccomp filter does not know. */
static bool would_be_killed(pid_t pid) {
    AUTO(arena) arena = arena_new();
    struct utsname system;
    return uname(&system) == 0 && strverscmp(system.release, "6.11") >= 0 && strverscmp(system.release, "6.14") < 0 &&
           procfs_word(procfs_line(procfs_read(arena, "/proc/%d/status", pid), "Seccomp"), 0) > 0;
}

struct error *uprobes_add(struct uprobes *probes, struct uprobe probe) {
    if (would_be_killed(probe.pid))
        return error_new("on Linux 6.11 to 6.13, tracing could crash a process that has a seccomp filter; start it as "
                         "`cprof-debug -- COMMAND` instead");
    int program = keep(probes, uprobe_program_load(probe.tag, probe.size, probes->plain_outlet, probes->stack_outlet));
    if (program < 0)
        return refusal("a BPF program");
    struct perf_event_attr uprobe = {.size = sizeof uprobe,
                                     .type = probes->uprobe_type,
                                     .config = probe.on_return ? RETURN_PROBE : 0,
                                     .uprobe_path = (uintptr_t)probe.at.path,
                                     .probe_offset = probe.at.offset};
    int event = keep(probes, (int)syscall(SYS_perf_event_open, &uprobe, probe.pid, -1, -1, PERF_FLAG_FD_CLOEXEC));
    if (event < 0 || ioctl(event, PERF_EVENT_IOC_SET_BPF, program) != 0)
        return refusal("a uprobe");
    loop_arm(probes->loop, &probes->timer, 0);
    return NULL;
}

static void advance(const struct uprobes *probes, struct lane *lane) {
    struct bytes next;
    while ((next = ring_peek(&lane->ring, &lane->scratch)).length &&
           !perf_record_parse(next, &probes->output, &lane->record))
        ring_release(&lane->ring, next.length);
    lane->length = next.length;
}

/* What is later than `limit` waits, since a thread's earlier hit may have come too late for the look at its ring. */
static struct lane *earliest(const struct uprobes *probes, int64_t limit) {
    struct lane *found = NULL;
    for (struct lane *lane = probes->lanes; lane < probes->lanes + probes->lane_count; lane++) {
        if (lane->length && lane->record.time < limit) {
            found = lane;
            limit = lane->record.time;
        }
    }
    return found;
}

void uprobes_drain(struct uprobes *probes) {
    int64_t now = loop_now();
    for (struct lane *lane = probes->lanes; lane < probes->lanes + probes->lane_count; lane++) {
        ring_look(&lane->ring);
        advance(probes, lane);
    }
    for (struct lane *lane; (lane = earliest(probes, now)); advance(probes, lane)) {
        struct cursor raw = cursor_over(lane->record.raw);
        if (lane->record.type == PERF_RECORD_SAMPLE || lane->record.lost)
            probes->take(probes->context, (uint32_t)cursor_little_endian(&raw, sizeof(uint32_t)),
                         lane->record.lost ? NULL : &lane->record);
        ring_release(&lane->ring, lane->length);
    }
    loop_arm(probes->loop, &probes->timer, loop_now() + DRAIN_PERIOD);
}
