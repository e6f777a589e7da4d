/* Merges the perf rings of all CPUs into one stream in time order.
 *
 * The rings' heads are read one after another. A thread can write a record on CPU 0 after that head was read, move
 * to CPU 1, and write another before that head is read. So a drain delivers only the records from before it began,
 * and leaves later ones for the next drain. */
#pragma once

#include "base/vec.h"
#include "formats/perf/perf_record.h"
#include "net/loop.h"
#include "sources/native/perf/cpu_ring.h"

struct ring_reader {
    struct cpu_ring ring;
    struct fd_watch watch;
    struct buffer scratch;
    uint64_t previous_head; /* at the drain before this one */
    size_t length;          /* of its oldest record, which is parsed into the next two fields; 0 if it is empty */
    struct perf_record record;
    size_t event;
};

/* The owner sets the first four fields, and zeroes the rest. */
struct ring_merger {
    /* Returns false if the record is damaged. It sets `event` to a value that is passed on to `on_record`. */
    bool (*parse)(void *context, struct bytes raw, struct perf_record *record, size_t *event);
    void (*on_record)(void *context, size_t event, const struct perf_record *record);
    void (*on_readable)(void *context); /* a ring is filling up */
    void *context;
    struct loop *loop;
    VEC(struct ring_reader) readers;
};

/* Opens a ring on each online CPU, as cpu_ring_open does. Returns 0, or an errno and leaves none open. */
int ring_merger_open(struct ring_merger *merger, struct loop *loop, uint64_t size, bool whole_cpu);
void ring_merger_close(struct ring_merger *merger);

/* `now` is the loop's clock, read before the call. */
void ring_merger_drain(struct ring_merger *merger, int64_t now);
