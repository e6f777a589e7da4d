/* Uprobes on functions of single processes, in all of their threads. Hits are delivered on the event loop in time
 * order. Everything is tied to the collector's fds, so the kernel removes it however the collector ends. */
#pragma once

#include "sources/native/heap/entry_points.h"
#include "sources/native/heap/uprobe_program.h"
#include "sources/native/native.h"

struct uprobes;

/* `record` has the thread's registers, and its stack if that was sampled. It is NULL to report lost hits. */
typedef void uprobes_callback(void *context, uint32_t tag, const struct perf_record *record);

struct error *uprobes_open(struct loop *loop, uprobes_callback *on_hit, void *context, struct uprobes **out) MUST_USE;

/* Starts to remove the probes, the most frequently hit first. The kernel takes about 0.1 s for each, so a second
 * thread does it. Afterwards no hit is delivered, and no probe may be added. */
void uprobes_remove_all(struct uprobes *probes);

/* Waits until the probes are gone, and frees them. Accepts NULL. */
void uprobes_close(struct uprobes *probes);

struct uprobe {
    pid_t pid;
    struct entry_point at;
    bool on_return;
    uint32_t tag;
    struct uprobe_size size;
};

struct error *uprobes_add(struct uprobes *probes, struct uprobe probe) MUST_USE;

/* Delivers the hits so far. The owner should call it often. The loop also does when a ring is filling up. */
void uprobes_drain(struct uprobes *probes);

/* The CPU time that the hits up to the last drain have cost the processes, in nanoseconds. */
int64_t uprobes_cost(const struct uprobes *probes);
