#include "sources/native/perf/cpu_ring.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "os/fd.h"

enum { MIN_RING_BYTES = 64 << 10 };

static int open_event(struct perf_event_attr event, int tid, int cpu) {
    event.size = sizeof event;
    event.use_clockid = 1;
    event.clockid = CLOCK_MONOTONIC;
    return (int)syscall(SYS_perf_event_open, &event, tid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
}

static size_t mapped_size(const struct cpu_ring *ring) {
    return (size_t)sysconf(_SC_PAGESIZE) + ring->size;
}

/* The ring belongs to a dummy event of our own. A target thread's event would poll as hung up forever once that
 * thread had exited. */
static int try_open(struct cpu_ring *ring, int tid) {
    struct perf_event_attr owner = {.type = PERF_TYPE_SOFTWARE,
                                    .config = PERF_COUNT_SW_DUMMY,
                                    .exclude_kernel = 1,
                                    .watermark = 1,
                                    .wakeup_watermark = (uint32_t)(ring->size / 4)};
    ring->fd = open_event(owner, tid, ring->cpu);
    if (ring->fd < 0)
        return errno;
    ring->page = mmap(NULL, mapped_size(ring), PROT_READ | PROT_WRITE, MAP_SHARED, ring->fd, 0);
    if (ring->page != MAP_FAILED)
        return 0;
    close(ring->fd);
    return ENOMEM;
}

int cpu_ring_open(struct cpu_ring *ring, int cpu, uint64_t size, bool whole_cpu) {
    *ring = (struct cpu_ring){.cpu = cpu, .size = size};
    int tid = whole_cpu ? -1 : 0;
    int errnum = try_open(ring, tid);
    while (errnum == ENOMEM && ring->size > MIN_RING_BYTES) {
        ring->size /= 2;
        errnum = try_open(ring, tid);
    }
    return errnum;
}

void cpu_ring_close(struct cpu_ring *ring) {
    munmap(ring->page, mapped_size(ring));
    close(ring->fd);
}

int cpu_ring_attach(const struct cpu_ring *ring, struct perf_event_attr event, int tid) {
    AUTO_CLOSE int fd = open_event(event, tid, ring->cpu);
    if (fd < 0)
        return -1;
    if (ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fd) != 0)
        return -1;
    return fd_take(&fd);
}

void cpu_ring_read_head(struct cpu_ring *ring) {
    ring->head = __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE);
}

struct bytes cpu_ring_peek(const struct cpu_ring *ring, struct buffer *scratch) {
    if (ring->tail >= ring->head)
        return bytes_of("");
    struct bytes all = {(const char *)ring->page + ring->page->data_offset, ring->size};
    struct bytes rest = bytes_skip(all, ring->tail & (ring->size - 1));
    struct perf_event_header header;
    memcpy(&header, rest.data, sizeof header);
    if (header.size <= rest.length)
        return bytes_prefix(rest, header.size);
    buffer_set_length(scratch, 0);
    buffer_add(scratch, rest);
    buffer_add(scratch, bytes_prefix(all, header.size - rest.length));
    return buffer_bytes(scratch);
}

void cpu_ring_release(struct cpu_ring *ring, size_t length) {
    ring->tail += length;
    __atomic_store_n(&ring->page->data_tail, ring->tail, __ATOMIC_RELEASE);
}
