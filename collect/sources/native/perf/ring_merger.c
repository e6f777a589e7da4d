#include "sources/native/perf/ring_merger.h"

#include <errno.h>
#include <unistd.h>

int ring_merger_open(struct ring_merger *merger, struct loop *loop, uint64_t size, bool whole_cpu) {
    merger->loop = loop;
    int cpus = (int)sysconf(_SC_NPROCESSORS_CONF), errnum = 0;
    for (int cpu = 0; cpu < cpus && !errnum; cpu++) {
        struct cpu_ring ring;
        errnum = cpu_ring_open(&ring, cpu, size, whole_cpu);
        if (!errnum)
            vec_push(&merger->readers, (struct ring_reader){.ring = ring});
        if (errnum == ENODEV) /* the CPU is offline */
            errnum = 0;
    }
    /* The loop keeps pointers to the watches, so the vector must have stopped growing. */
    vec_each(reader, &merger->readers) {
        reader->watch =
            (struct fd_watch){.readable = merger->on_readable, .context = merger->context, .fd = reader->ring.fd};
        loop_watch(loop, &reader->watch);
    }
    if (!errnum && !merger->readers.count)
        errnum = ENODEV;
    if (errnum)
        ring_merger_close(merger);
    return errnum;
}

void ring_merger_close(struct ring_merger *merger) {
    vec_each(reader, &merger->readers) {
        loop_unwatch(merger->loop, &reader->watch);
        cpu_ring_close(&reader->ring);
        buffer_free(&reader->scratch);
    }
    vec_free(&merger->readers);
}

static void parse_oldest(const struct ring_merger *merger, struct ring_reader *reader) {
    struct bytes raw = cpu_ring_peek(&reader->ring, &reader->scratch);
    while (raw.length && !merger->parse(merger->context, raw, &reader->record, &reader->event)) {
        cpu_ring_release(&reader->ring, raw.length);
        raw = cpu_ring_peek(&reader->ring, &reader->scratch);
    }
    reader->length = raw.length;
}

/* A record is held back for one drain at most, because in a time namespace the loop's clock can be far behind the
 * kernel's. */
static bool is_due(const struct ring_reader *reader, int64_t now) {
    return reader->length && (reader->record.time < now || reader->ring.tail < reader->previous_head);
}

static struct ring_reader *earliest_due(const struct ring_merger *merger, int64_t now) {
    struct ring_reader *earliest = NULL;
    vec_each(reader, &merger->readers)
        if (is_due(reader, now) && (!earliest || reader->record.time < earliest->record.time))
            earliest = reader;
    return earliest;
}

void ring_merger_drain(struct ring_merger *merger, int64_t now) {
    vec_each(reader, &merger->readers) {
        reader->previous_head = reader->ring.head;
        cpu_ring_read_head(&reader->ring);
        parse_oldest(merger, reader);
    }
    for (struct ring_reader *reader = earliest_due(merger, now); reader; reader = earliest_due(merger, now)) {
        merger->on_record(merger->context, reader->event, &reader->record);
        cpu_ring_release(&reader->ring, reader->length);
        parse_oldest(merger, reader);
    }
}
