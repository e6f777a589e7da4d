/* store/ is the collector's only way to the disk.
 *
 *   spool.h         the folder that files are written to as they arrive; everything passes through the redactor
 *   manifest.h      the list of those files, and of what failed
 *   disk_quota.h    refuses writes while the disk still has room to pack the spool
 *   output.h        creates the spool's folder, and turns it into the bundle at the end
 *
 * The spool is a readable bundle at all times, so a collector that is killed loses only its unfinished files. */
#pragma once

#include "io/stream.h"
#include "redact/redact.h"
#include "store/manifest.h"

struct spool;

/* `folder` must exist and be empty. The manifest's journal is started in it. All three are borrowed. */
struct error *spool_open(const char *folder, struct redactor *redactor, struct manifest *manifest, struct spool **out)
    MUST_USE;
void spool_free(struct spool *spool);

const char *spool_path(const struct spool *spool);

/* The total size of its files. */
uint64_t spool_size(const struct spool *spool);

/* Limits that size. The other two say whether half of the limit is used, and whether a write has been refused. */
void spool_set_limit(struct spool *spool, uint64_t max_bytes);
bool spool_is_half_full(const struct spool *spool);
bool spool_has_overflowed(const struct spool *spool);

/* Frees the reserved disk space, so that the last small files can be written even on a full disk. */
void spool_release_reserve(struct spool *spool);

/* Opens a file that was kept. */
struct error *spool_read(const struct spool *spool, const char *path, struct stream **stream) MUST_USE;

/* Removes the files with these paths from the disk and the manifest. */
void spool_remove(struct spool *spool, struct interner *paths);

/* Removes the files, failures and notes that are older than `time`. */
void spool_remove_before(struct spool *spool, int64_t time);

/* Passes every file and its path through another redactor, and updates the manifest. No file may be open. */
struct error *spool_rewrite(struct spool *spool, struct redactor *redactor) MUST_USE;

/* What the manifest will say about a file. */
struct spool_label {
    const char *target, *path, *kind;
    int64_t start;    /* a date */
    int64_t duration; /* may be 0 */
    bool derived;
};

enum spool_mode {
    SPOOL_WHOLE,   /* useful only when it is complete, so it has a temporary name until it is kept */
    SPOOL_GROWING, /* useful at any length, like a log */
};

/* A file that is being written. It ends with spool_keep, spool_append or spool_discard, each of which frees it. */
struct spool_file;

/* Copies the label's strings, and creates folders as needed. A failure is reported by the first write. */
struct spool_file *spool_create(struct spool *spool, struct spool_label label, enum spool_mode mode);

/* The caller may change the label's times until the file is kept. */
struct spool_label *spool_label(struct spool_file *file);

/* Returns false from the first failure on. spool_seal returns the error. */
bool spool_write(struct spool_file *file, struct bytes chunk);

/* Ends the writing. If `content` is not NULL, it also opens the redacted file, for the caller to check. */
struct error *spool_seal(struct spool_file *file, struct stream **content) MUST_USE;

/* Seals the file, and adds it to the manifest. After a failure, a growing file keeps what was written. */
struct error *spool_keep(struct spool_file *file) MUST_USE;

/* Appends a SPOOL_WHOLE file to the kept file with the same path. With `replace_last`, it replaces the piece that was
 * appended last. */
struct error *spool_append(struct spool_file *piece, bool replace_last) MUST_USE;

/* `file` may be NULL. */
void spool_discard(struct spool_file *file);
