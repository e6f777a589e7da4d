/* sources/disk/ reads this machine's own files. It has two sources:
 *
 *   local_logs.c        runs log_tail.h (--log-file), journal.h (--unit) and kernel_log.h (OOM kills) together, since
 *                       what the first two find decides what the third looks for
 *   included_files.c    --include
 *
 * log_history.h finds the lines since a given time, for log_tail.c. This header has what they all share. */
#pragma once

#include "sources/source.h"

/* Without --since, how far before its last line the log of a service that is down is read. */
#define DISK_DOWN_LOOKBACK HOUR

/* What the log readers of one target know about its service. */
struct service_activity {
    bool is_down;        /* it was down at the start, or its logs stayed silent for the whole run */
    int64_t last_logged; /* if it is down: when its --log-file was last written, or 0 */
};

/* Whether a log that stays silent for the whole run means that the service may be down. That is so if the target has
 * no address or process to show otherwise, and --since does not say how far back to read. */
bool disk_silence_means_down(const struct target *target);

/* Returns "<folder>/<name><suffix>", with a number if that is in `used_names` already, and adds it there. `name` may
 * have folders; it is made safe to unpack, and secrets in it are masked. The caller frees the result. */
char *disk_unique_name(const struct target *target, struct interner *used_names, const char *folder, struct bytes name,
                       const char *suffix);

/* A log that is being written to the bundle. Set the first two fields, and zero the rest. */
struct disk_log {
    struct target *target;
    char *name;              /* owned */
    struct spool_file *file; /* created for the first line */
    int64_t start;           /* the date of its first line; 0: as --since says */
    uint64_t size;
    bool mid_line;
    bool ended; /* it takes no more data, and the manifest says or will say why */
};

void disk_log_write(struct disk_log *log, struct bytes chunk);

/* Ends an unfinished line, so that it does not run into the next one. */
void disk_log_end_line(struct disk_log *log);

void disk_log_close(struct disk_log *log);
