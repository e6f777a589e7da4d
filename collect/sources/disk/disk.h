/* What the sources that read this machine's own files have in common. */
#pragma once

#include "base/interner.h"
#include "sources/source.h"

/* Without --since, how much of a log file is taken from before its last line, for a service that is down. */
#define DISK_DOWN_LOOKBACK HOUR

static inline bool disk_is_wanted(const struct options *options) {
    return options->log_files.count || options->units.count || options->includes.count;
}

/* Whether a log that stayed silent for the whole run is the only sign of the service, which then may be down. */
bool disk_is_only_sign(const struct target *target);

/* "<folder>/<name><suffix>", with a number if that is among `taken`. `name` may have folders, and is made safe to
 * unpack and free of secrets. The caller frees it. */
char *disk_name(const struct target *target, struct interner *taken, const char *folder, struct bytes name,
                const char *suffix);

/* A log in the bundle. Set the first two fields, and leave the rest zero. */
struct disk_log {
    struct target *target;
    char *name;              /* its own */
    struct spool_file *file; /* from the first line on */
    int64_t start;           /* of its lines; 0: as --since says */
    uint64_t size;
    bool mid_line;
    bool ended; /* it takes no more, and the manifest says or will say why */
};

void disk_log_write(struct disk_log *log, struct bytes chunk);

/* Ends a line that was cut off, so that it does not run into what comes next. */
void disk_log_break(struct disk_log *log);

void disk_log_close(struct disk_log *log);
