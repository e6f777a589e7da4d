/* The disks, filesystems and processes in the host's system.json snapshots. Its scalar values are read as metrics. */
#include <math.h>

#include "base/interner.h"
#include "facts/records.h"
#include "facts/tables/tables.h"

struct record_span {
    const struct record *first, *last;
};

static struct record_span system_span(const struct facts *facts) {
    struct record_span span = {0};
    vec_each(record, &facts->evidence->records) {
        if (!records_match(facts, record, "system"))
            continue;
        if (!span.first)
            span.first = record;
        span.last = record;
    }
    return span;
}

static const cJSON *first_item(const struct record *record, const char *list) {
    const cJSON *found = json_at(record->document, list);
    return found ? found->child : NULL;
}

struct disk_row {
    const char *name, *file;
    double busy, latency, operations, write_rate;
};

static double increase(const cJSON *before, const cJSON *after, const char *key) {
    return json_number(after, key) - json_number(before, key);
}

static struct rows make_disks(struct facts *facts) {
    struct record_span span = system_span(facts);
    if (!span.first)
        return facts_missing(facts, "%s", records_missing_reason(facts, "system"));
    if (span.first == span.last)
        return facts_missing(facts, "needs two snapshots of the host");
    double seconds = records_seconds_between(span.first, span.last);
    AUTO(interner) names = interner_new();
    AUTO_VEC(const cJSON *) earlier = {0};
    for (const cJSON *disk = first_item(span.first, "disks"); disk; disk = disk->next)
        if (json_text(disk, "name"))
            *vec_at(&earlier, interner_add(names, bytes_of(json_text(disk, "name")))) = disk;
    AUTO_VEC(struct disk_row) rows = {0};
    for (const cJSON *disk = first_item(span.last, "disks"); disk; disk = disk->next) {
        const char *name = json_text(disk, "name");
        if (!name || !(seconds > 0))
            continue;
        uint32_t position = interner_find(names, bytes_of(name));
        if (position >= earlier.count)
            continue;
        const cJSON *before = earlier.items[position];
        double operations = increase(before, disk, "reads") + increase(before, disk, "writes");
        double waited = increase(before, disk, "read_s") + increase(before, disk, "write_s");
        struct disk_row row = {
            .name = name,
            .file = span.last->file,
            .busy = increase(before, disk, "busy_s") / seconds,
            .operations = operations / seconds,
            .write_rate = increase(before, disk, "write_bytes") / seconds,
        };
        if (operations > 0)
            row.latency = waited / operations;
        vec_push(&rows, row);
    }
    return FACTS_ROWS(facts, &rows);
}

static const struct schema_column disk_columns[] = {
    COLUMN(disk_row, name, TYPE_TEXT, "the device"),
    COLUMN(disk_row, busy, TYPE_SHARE, "the share of the time in which it had something to do"),
    COLUMN(disk_row, latency, TYPE_SECONDS, "how long a read or write takes on average"),
    COLUMN(disk_row, operations, TYPE_RATE, "its reads and writes"),
    COLUMN(disk_row, write_rate, TYPE_BYTE_RATE, "how much is written to it"),
    COLUMN(disk_row, file, TYPE_TEXT, "the last snapshot's file"),
    {0},
};

const struct fact_table host_disks_table = {
    .schema = {"host.disks", "the target's machine's disks", sizeof(struct disk_row), disk_columns},
    .make = make_disks,
};

struct filesystem_row {
    const char *mount, *type, *file;
    bool read_only, unresponsive;
    double size, available, used, inodes_used;
};

static struct rows make_filesystems(struct facts *facts) {
    struct record_span span = system_span(facts);
    if (!span.last)
        return facts_missing(facts, "%s", records_missing_reason(facts, "system"));
    AUTO_VEC(struct filesystem_row) rows = {0};
    for (const cJSON *item = first_item(span.last, "filesystems"); item; item = item->next) {
        double used = json_number(item, "used_bytes");
        double available = json_number(item, "available_bytes");
        double inodes = json_number(item, "inodes");
        struct filesystem_row row = {
            .mount = json_text(item, "mount"),
            .type = json_text(item, "type"),
            .file = span.last->file,
            .read_only = cJSON_IsTrue(json_at(item, "read_only")),
            .unresponsive = cJSON_IsTrue(json_at(item, "unresponsive")),
            .size = json_number(item, "total_bytes"),
            .available = available,
        };
        if (used + available != 0)
            row.used = used / (used + available);
        if (inodes > 0)
            row.inodes_used = 1 - json_number(item, "free_inodes") / inodes;
        vec_push(&rows, row);
    }
    return FACTS_ROWS(facts, &rows);
}

static const struct schema_column filesystem_columns[] = {
    COLUMN(filesystem_row, mount, TYPE_TEXT, "where it is mounted"),
    COLUMN(filesystem_row, type, TYPE_TEXT, "its type"),
    COLUMN(filesystem_row, read_only, TYPE_BOOLEAN, "whether it is mounted read-only"),
    COLUMN(filesystem_row, unresponsive, TYPE_BOOLEAN, "whether it did not answer"),
    COLUMN(filesystem_row, size, TYPE_BYTES, "a filesystem's size"),
    COLUMN(filesystem_row, available, TYPE_BYTES, "a filesystem's free space"),
    COLUMN(filesystem_row, used, TYPE_SHARE, "how full a filesystem is"),
    COLUMN(filesystem_row, inodes_used, TYPE_SHARE, "the share of a filesystem's inodes that are used"),
    COLUMN(filesystem_row, file, TYPE_TEXT, "the last snapshot's file"),
    {0},
};

const struct fact_table host_filesystems_table = {
    .schema = {"host.filesystems", "the target's machine's filesystems", sizeof(struct filesystem_row),
               filesystem_columns},
    .make = make_filesystems,
};

struct process_row {
    const char *name, *pid, *file;
    bool target, collector;
    double cores, rss;
};

static int busiest_first(const void *left, const void *right) {
    const struct process_row *a = left;
    const struct process_row *b = right;
    if (a->cores != b->cores)
        return COMPARE(b->cores, a->cores);
    return strcmp(a->pid, b->pid);
}

/* The first snapshot has each process's lifetime average, so it is used only if there is no other. */
static struct rows make_processes(struct facts *facts) {
    struct record_span span = system_span(facts);
    if (!span.last)
        return facts_missing(facts, "%s", records_missing_reason(facts, "system"));
    AUTO(interner) pids = interner_new();
    AUTO_VEC(struct process_row) rows = {0};
    double snapshots = 0;
    if (span.first < span.last)
        span.first++;
    for (const struct record *record = span.first; record <= span.last; record++) {
        if (!records_match(facts, record, "system"))
            continue;
        snapshots++;
        for (const cJSON *item = first_item(record, "busiest.processes"); item; item = item->next) {
            const char *pid = arena_printf(facts->arena, "%.0f", json_number(item, "pid"));
            struct process_row *row = vec_at(&rows, interner_add(pids, bytes_of(pid)));
            *row = (struct process_row){.name = json_text(item, "name"),
                                        .pid = pid,
                                        .file = record->file,
                                        .target = cJSON_IsTrue(json_at(item, "target")) ||
                                                  cJSON_IsTrue(json_at(item, "descendant")),
                                        .collector = cJSON_IsTrue(json_at(item, "collector")),
                                        .cores = row->cores + fmax(0, json_number(item, "cores")),
                                        .rss = json_number(item, "rss_bytes")};
        }
    }
    vec_each(row, &rows)
        row->cores /= snapshots;
    vec_sort(&rows, busiest_first);
    return FACTS_ROWS(facts, &rows);
}

static const struct schema_column process_columns[] = {
    COLUMN(process_row, name, TYPE_TEXT, "a process's name"),
    COLUMN(process_row, pid, TYPE_TEXT, "its id"),
    COLUMN(process_row, target, TYPE_BOOLEAN, "whether it is the target, or a descendant of it"),
    COLUMN(process_row, collector, TYPE_BOOLEAN, "whether it is cprof-debug"),
    COLUMN(process_row, cores, TYPE_NUMBER, "the cores that it used"),
    COLUMN(process_row, rss, TYPE_BYTES, "a process's resident memory"),
    COLUMN(process_row, file, TYPE_TEXT, "the last snapshot that has it"),
    {0},
};

const struct fact_table host_processes_table = {
    .schema = {"host.processes", "the busiest processes on the target's machine", sizeof(struct process_row),
               process_columns},
    .make = make_processes,
};
