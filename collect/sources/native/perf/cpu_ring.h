/* The ring buffer into which the kernel writes one CPU's perf records. */
#pragma once

#include "base/buffer.h"

struct cpu_ring {
    int fd; /* readable once the ring is a quarter full */
    int cpu;
    struct perf_event_mmap_page *page;
    uint64_t size, head, tail;
};

/* Maps `size` bytes, a power of two, or fewer if that exceeds the limit on locked memory. Returns 0 or an errno.
 * With `whole_cpu`, it needs the right to watch a whole CPU, and it saves the kernel some work at each context
 * switch. */
int cpu_ring_open(struct cpu_ring *ring, int cpu, uint64_t size, bool whole_cpu);
void cpu_ring_close(struct cpu_ring *ring);

/* Opens an event that writes into the ring, for one thread, or for all if `tid` is -1. Returns its fd, or -1 and
 * sets errno. */
struct perf_event_attr;
int cpu_ring_attach(const struct cpu_ring *ring, struct perf_event_attr event, int tid);

/* Reads how far the kernel has written. */
void cpu_ring_read_head(struct cpu_ring *ring);

/* The oldest record up to that head, or no bytes. A record that wraps around is copied into `scratch`. */
struct bytes cpu_ring_peek(const struct cpu_ring *ring, struct buffer *scratch);

/* Returns that record's space to the kernel. */
void cpu_ring_release(struct cpu_ring *ring, size_t length);
