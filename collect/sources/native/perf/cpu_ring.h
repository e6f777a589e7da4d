/* The buffer that one CPU's perf events write their records into. */
#pragma once

#include "base/buffer.h"

struct cpu_ring {
    int fd; /* readable when a quarter of it is filled */
    int cpu;
    struct perf_event_mmap_page *page;
    uint64_t size, head, tail;
};

/* Maps `size` bytes, a power of two, or less where that is more than may be locked. Returns 0 or an errno.
 * One that is `for_all` needs the right to watch a whole CPU, and spares the kernel its hook at each thread switch. */
int cpu_ring_open(struct cpu_ring *ring, int cpu, uint64_t size, bool for_all);
void cpu_ring_close(struct cpu_ring *ring);

/* Opens an event of a thread, or of all with -1, that writes into the ring. Returns its descriptor, or -1. */
struct perf_event_attr;
int cpu_ring_attach(const struct cpu_ring *ring, struct perf_event_attr event, int tid);

/* Takes note of what has been written so far. */
void cpu_ring_read_head(struct cpu_ring *ring);

/* The oldest record of those, or nothing. One that wraps around the end is put together in `scratch`. */
struct bytes cpu_ring_peek(const struct cpu_ring *ring, struct buffer *scratch);

/* Gives that record's room back to the kernel. */
void cpu_ring_release(struct cpu_ring *ring, size_t length);
