/* HotSpot's performance counters, which it keeps in the shared file /tmp/hsperfdata_USER/PID. Reading them costs the
 * JVM nothing, and works while it is paused or its attach mechanism is off. */
#pragma once

#include <sys/types.h>

#include "base/bytes.h"

/* A number that the JVM does not publish is NaN. */
struct jvm_counters {
    bool is_started, attach_is_off;
    char version[32]; /* as in "17.0.15"; or empty */
    double young_bytes, old_bytes, old_max_bytes, metaspace_bytes;
    double collections, full_collections, gc_pause_s, safepoint_s;
    double threads, compilations;
};

/* Returns false if `file` is not an hsperfdata file. */
bool jvm_counters_parse(struct bytes file, struct jvm_counters *counters);

/* An fd for the file that the process has mapped, or -1. */
int jvm_counters_open(pid_t pid);

/* Returns false on failure, or if `fd` is -1. It sets `counters` either way. */
bool jvm_counters_read(int fd, struct jvm_counters *counters);
