/* Uprobes on functions of single processes, in all of their threads. Hits arrive on the run's loop in the order of
 * time. All of it hangs on the collector's descriptors, so the kernel takes it down however the collector ends. */
#pragma once

#include "sources/native/heap/entry_points.h"
#include "sources/native/heap/uprobe_program.h"
#include "sources/native/native.h"

struct uprobes;

/* The record has the thread's registers, and its stack if that was taken. It is NULL where hits were lost. */
typedef void uprobes_callback(void *context, uint32_t tag, const struct perf_record *record);

struct error *uprobes_open(struct loop *loop, uprobes_callback *take, void *context, struct uprobes **made) MUST_USE;

/* Starts to remove the probes, the most often hit first. The kernel takes about 0.1 s for each, so another thread waits
 * for that. No hit is handed over afterwards, and no probe may be added. */
void uprobes_remove_all(struct uprobes *probes);

/* Waits until the probes are gone. NULL is fine. */
void uprobes_close(struct uprobes *probes);

struct uprobe {
    pid_t pid;
    struct entry_point at;
    bool on_return;
    uint32_t tag;
    struct uprobe_size size;
};

struct error *uprobes_add(struct uprobes *probes, struct uprobe probe) MUST_USE;

/* Hands over the hits up to now. The owner calls it often; the loop does too when a ring is filling up. */
void uprobes_drain(struct uprobes *probes);

/* The CPU time that the hits up to the last drain have cost the processes, in nanoseconds. */
int64_t uprobes_cost(const struct uprobes *probes);
