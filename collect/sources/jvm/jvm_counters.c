#include "sources/jvm/jvm_counters.h"

#include <math.h>
#include <stdio.h>
#include <unistd.h>

#include "base/cursor.h"
#include "base/fixed_limits.h"

#include "paths/safe_open.h"
#include "system/proc_maps.h"

#define MAGIC "\xca\xfe\xc0\xc0"

enum { MAJOR_VERSION = 2, ENTRY_HEADER_BYTES = 20 };

struct hsperfdata_parser {
    struct jvm_counters *counters;
    bool little_endian;
    double ticks_per_second;
};

static uint64_t read_number(const struct hsperfdata_parser *parser, struct cursor *in, size_t size) {
    return parser->little_endian ? cursor_little_endian(in, size) : cursor_big_endian(in, size);
}

static void add_to(double *sum, double value) {
    if (isnan(*sum))
        *sum = 0;
    *sum += value;
}

/* Generation 0 is the young one. Collector 1 does the full collections, except in ZGC, where it is the old
 * generation's or missing. */
static void handle_number(struct hsperfdata_parser *parser, struct bytes name, double value) {
    struct jvm_counters *counters = parser->counters;
    if (bytes_starts_with(name, "sun.gc.generation.0.space.") && bytes_ends_with(name, ".used"))
        add_to(&counters->young_bytes, value);
    if (bytes_starts_with(name, "sun.gc.generation.1.space.") && bytes_ends_with(name, ".used"))
        add_to(&counters->old_bytes, value);
    if (bytes_starts_with(name, "sun.gc.collector.") && bytes_ends_with(name, ".invocations"))
        add_to(&counters->collections, value);
    if (bytes_starts_with(name, "sun.gc.collector.") && bytes_ends_with(name, ".time"))
        add_to(&counters->gc_pause_s, value);
    if (bytes_is(name, "sun.rt.vmInitDoneTime"))
        counters->is_started = value > 0;

    const struct {
        const char *name;
        double *field;
    } plain[] = {
        {"sun.gc.generation.1.maxCapacity", &counters->old_max_bytes},
        {"sun.gc.metaspace.used", &counters->metaspace_bytes},
        {"sun.gc.collector.1.invocations", &counters->full_collections},
        {"sun.rt.safepointTime", &counters->safepoint_s},
        {"java.threads.live", &counters->threads},
        {"sun.ci.totalCompiles", &counters->compilations},
        {"sun.os.hrt.frequency", &parser->ticks_per_second},
    };
    for (size_t i = 0; i < COUNT_OF(plain); i++)
        if (bytes_is(name, plain[i].name))
            *plain[i].field = value;
}

static void handle_text(struct jvm_counters *counters, struct bytes name, struct bytes text) {
    if (bytes_is(name, "sun.rt.jvmCapabilities"))
        counters->attach_is_off = !bytes_starts_with(text, "1");
    if (bytes_is(name, "java.property.java.version"))
        snprintf(counters->version, sizeof counters->version, "%.*s", BYTES_ARG(text));
}

/* Returns the entry's length, or 0 if it is damaged. */
static size_t parse_entry(struct hsperfdata_parser *parser, struct bytes rest) {
    struct cursor in = cursor_over(rest);
    size_t length = read_number(parser, &in, 4);
    size_t name_offset = read_number(parser, &in, 4);
    size_t array_length = read_number(parser, &in, 4);
    uint64_t type = read_number(parser, &in, 1);
    cursor_bytes(&in, 3); /* flags, units and variability */
    size_t data_offset = read_number(parser, &in, 4);
    if (length < ENTRY_HEADER_BYTES || length > rest.length)
        return 0;

    struct bytes entry = bytes_prefix(rest, length);
    struct bytes name = bytes_skip(entry, name_offset);
    name = bytes_cut(&name, '\0');
    struct bytes data = bytes_skip(entry, data_offset);
    struct cursor value = cursor_over(data);
    if (type == 'J' && array_length == 0)
        handle_number(parser, name, (double)(int64_t)read_number(parser, &value, 8));
    else if (type == 'B')
        handle_text(parser->counters, name, bytes_cut(&data, '\0'));
    return length;
}

bool jvm_counters_parse(struct bytes file, struct jvm_counters *counters) {
    *counters = (struct jvm_counters){false, false, "", NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN};
    struct hsperfdata_parser parser = {counters, .ticks_per_second = NAN};
    struct cursor in = cursor_over(file);
    bool has_magic = bytes_is(cursor_bytes(&in, 4), MAGIC);
    parser.little_endian = cursor_big_endian(&in, 1) != 0;
    uint64_t major = cursor_big_endian(&in, 1);
    cursor_bytes(&in, 18); /* the minor version, flags, sizes and a time */
    struct bytes rest = bytes_skip(file, read_number(&parser, &in, 4));
    uint64_t count = read_number(&parser, &in, 4);
    if (!has_magic || major != MAJOR_VERSION || in.overrun)
        return false;
    for (; count > 0; count--) {
        size_t length = parse_entry(&parser, rest);
        if (!length)
            break;
        rest = bytes_skip(rest, length);
    }
    counters->gc_pause_s /= parser.ticks_per_second;
    counters->safepoint_s /= parser.ticks_per_second;
    return true;
}

/* A JVM maps its own file writable, and those of the JVMs that it monitors read-only. */
int jvm_counters_open(pid_t pid) {
    AUTO(proc_maps) maps = proc_maps_open(pid, 0);
    for (struct proc_mapping mapping; proc_maps_next(maps, &mapping);) {
        if (!mapping.is_writable || !mapping.is_shared || !bytes_contains(mapping.path, "/hsperfdata_"))
            continue;
        AUTO_FREE char *path = bytes_dup(mapping.path);
        return safe_open_file((struct safe_open_options){pid, .no_follow = true}, path);
    }
    return -1;
}

bool jvm_counters_read(int fd, struct jvm_counters *counters) {
    AUTO_FREE char *content = xmalloc(MAX_JVM_COUNTERS_BYTES);
    ssize_t length = fd < 0 ? 0 : pread(fd, content, MAX_JVM_COUNTERS_BYTES, 0);
    return jvm_counters_parse((struct bytes){content, (size_t)MAX(length, 0)}, counters);
}
