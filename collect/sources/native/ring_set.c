#include "sources/native/ring_set.h"

#include <errno.h>
#include <unistd.h>

int ring_set_open(struct ring_set *set, struct loop *loop, uint64_t size, bool for_all) {
    set->loop = loop;
    int cpus = (int)sysconf(_SC_NPROCESSORS_CONF), errnum = 0;
    for (int cpu = 0; cpu < cpus && !errnum; cpu++) {
        struct ring ring;
        errnum = ring_open(&ring, cpu, size, for_all);
        if (!errnum)
            vec_push(&set->readers, (struct ring_reader){.ring = ring});
        if (errnum == ENODEV) /* it is offline */
            errnum = 0;
    }
    /* The loop keeps pointers to the watches, so the vector must have stopped growing. */
    vec_each(reader, &set->readers) {
        reader->watch =
            (struct watch){.readable = set->readable, .context = set->context, .descriptor = reader->ring.descriptor};
        loop_watch(loop, &reader->watch);
    }
    if (!errnum && !set->readers.count)
        errnum = ENODEV;
    if (errnum)
        ring_set_close(set);
    return errnum;
}

void ring_set_close(struct ring_set *set) {
    vec_each(reader, &set->readers) {
        loop_unwatch(set->loop, &reader->watch);
        ring_close(&reader->ring);
        buffer_free(&reader->scratch);
    }
    vec_free(&set->readers);
}

static void parse_oldest(const struct ring_set *set, struct ring_reader *reader) {
    struct bytes raw = ring_peek(&reader->ring, &reader->scratch);
    while (raw.length && !set->parse(set->context, raw, &reader->record, &reader->event)) {
        ring_release(&reader->ring, raw.length);
        raw = ring_peek(&reader->ring, &reader->scratch);
    }
    reader->length = raw.length;
}

/* No record waits twice: in a time namespace, the loop's clock can be far behind the kernel's. */
static bool is_due(const struct ring_reader *reader, int64_t now) {
    return reader->length && (reader->record.time < now || reader->ring.tail < reader->previous_head);
}

static struct ring_reader *earliest_due(const struct ring_set *set, int64_t now) {
    struct ring_reader *earliest = NULL;
    vec_each(reader, &set->readers)
        if (is_due(reader, now) && (!earliest || reader->record.time < earliest->record.time))
            earliest = reader;
    return earliest;
}

void ring_set_drain(struct ring_set *set, int64_t now) {
    vec_each(reader, &set->readers) {
        reader->previous_head = reader->ring.head;
        ring_look(&reader->ring);
        parse_oldest(set, reader);
    }
    for (struct ring_reader *reader; (reader = earliest_due(set, now));) {
        set->take(set->context, reader->event, &reader->record);
        ring_release(&reader->ring, reader->length);
        parse_oldest(set, reader);
    }
}
