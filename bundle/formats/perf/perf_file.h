/* The layout of perf.data, as perf writes it to a file or a pipe: its events, its build ids, and its records sorted by
 * time. It borrows the file's bytes. */
#pragma once

#include "base/interner.h"
#include "base/vec.h"
#include "formats/perf/perf_record.h"

struct perf_file_event {
    struct perf_event_attr attributes;
    struct bytes name; /* may be empty */
};

struct perf_file_entry {
    int64_t time;
    struct bytes record;
    uint32_t event;
};

struct perf_file {
    VEC(struct perf_file_event) events;
    VEC(struct perf_file_entry) entries;
    struct interner *event_ids, *paths;
    VEC(uint32_t) event_by_id;
    VEC(struct bytes) build_id_by_path;
    size_t ids_read;
    bool truncated, compressed;
};

/* If the file is damaged, this sets `truncated` and keeps what could be read. */
struct perf_file *perf_file_read(struct bytes content);
void perf_file_free(struct perf_file *file);
DEFINE_AUTO(perf_file, perf_file_free)

/* The raw build id that was recorded for a path, or nothing. */
struct bytes perf_file_build_id(const struct perf_file *file, struct bytes path);
