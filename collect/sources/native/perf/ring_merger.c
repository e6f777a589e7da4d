#include "sources/native/perf/ring_merger.h"

#include <errno.h>
#include <unistd.h>

int ring_merger_open(struct ring_merger *set, struct loop *loop, uint64_t size, bool for_all) {
    set->loop = loop;
    int cpus = (int)sysconf(_SC_NPROCESSORS_CONF), errnum = 0;
    for (int cpu = 0; cpu < cpus && !errnum; cpu++) {
        struct cpu_ring ring;
        errnum = cpu_ring_open(&ring, cpu, size, for_all);
        if (!errnum)
            vec_push(&set->readers, (struct ring_reader){.ring = ring});
        if (errnum == ENODEV) /* it is offline */
            errnum = 0;
    }
    /* The loop keeps pointers to the watches, so the vector must have stopped growing. */
    vec_each(reader, &set->readers) {
        reader->watch = (struct fd_watch){.readable = set->on_readable, .context = set->context, .fd = reader->ring.fd};
        loop_watch(loop, &reader->watch);
    }
    if (!errnum && !set->readers.count)
        errnum = ENODEV;
    if (errnum)
        ring_merger_close(set);
    return errnum;
}

void ring_merger_close(struct ring_merger *set) {
    vec_each(reader, &set->readers) {
        loop_unwatch(set->loop, &reader->watch);
        cpu_ring_close(&reader->ring);
        buffer_free(&reader->scratch);
    }
    vec_free(&set->readers);
}

static void parse_oldest(const struct ring_merger *set, struct ring_reader *reader) {
    struct bytes raw = cpu_ring_peek(&reader->ring, &reader->scratch);
    while (raw.length && !set->parse(set->context, raw, &reader->record, &reader->event)) {
        cpu_ring_release(&reader->ring, raw.length);
        raw = cpu_ring_peek(&reader->ring, &reader->scratch);
    }
    reader->length = raw.length;
}

/* No record waits twice: in a time namespace, the loop's clock can be far behind the kernel's. */
static bool is_due(const struct ring_reader *reader, int64_t now) {
    return reader->length && (reader->record.time < now || reader->ring.tail < reader->previous_head);
}

static struct ring_reader *earliest_due(const struct ring_merger *set, int64_t now) {
    struct ring_reader *earliest = NULL;
    vec_each(reader, &set->readers)
        if (is_due(reader, now) && (!earliest || reader->record.time < earliest->record.time))
            earliest = reader;
    return earliest;
}

void ring_merger_drain(struct ring_merger *set, int64_t now) {
    vec_each(reader, &set->readers) {
        reader->previous_head = reader->ring.head;
        cpu_ring_read_head(&reader->ring);
        parse_oldest(set, reader);
    }
    for (struct ring_reader *reader; (reader = earliest_due(set, now));) {
        set->on_record(set->context, reader->event, &reader->record);
        cpu_ring_release(&reader->ring, reader->length);
        parse_oldest(set, reader);
    }
}
