/* The folder that evidence is written to as it arrives. This is the only way to the disk, and it redacts all that
 * passes. It stops taking data while the disk still has room to pack what it holds, and some to spare. */
#pragma once

#include "io/stream.h"
#include "redact/redact.h"
#include "store/manifest.h"

struct spool;

/* `folder` exists, and is empty. The manifest's journal is started in it. All three are borrowed. */
struct error *spool_open(const char *folder, struct redactor *redactor, struct manifest *manifest, struct spool **made)
    MUST_USE;

/* Gives up the room that was held back, so that the last small files can be written even on a full disk. */
void spool_release_reserve(struct spool *spool);

void spool_free(struct spool *spool);

const char *spool_path(const struct spool *spool);

/* How much it holds. */
uint64_t spool_size(const struct spool *spool);

/* Has it take no more than `most` bytes; says whether half of those are taken, and whether it has had to refuse any. */
void spool_set_limit(struct spool *spool, uint64_t most);
bool spool_is_half_full(const struct spool *spool);
bool spool_has_overflowed(const struct spool *spool);

/* Removes the files for whose entries `goes` is true, from the disk and the manifest. */
void spool_remove(struct spool *spool, bool (*goes)(void *context, const cJSON *entry), void *context);

/* Removes the files, failures and notes from before `time`. */
void spool_remove_before(struct spool *spool, int64_t time);

/* Passes every file and its path through another redactor, and brings their entries up to date. No file may be open. */
struct error *spool_rewrite(struct spool *spool, struct redactor *redactor) MUST_USE;

/* Reads a file that was kept. */
struct error *spool_read(const struct spool *spool, const char *path, struct stream **stream) MUST_USE;

/* What the manifest says of a file. */
struct spool_label {
    const char *target, *path, *kind;
    int64_t start, duration; /* wall time; the duration may be 0 */
    bool derived;
};

enum spool_mode {
    SPOOL_WHOLE,   /* of use only when it is complete: until it is kept, it has another name */
    SPOOL_GROWING, /* of use at any length, as a log is */
};

/* One file being written. Each ends with spool_keep, spool_append or spool_discard, which free it. */
struct spool_file;

/* The label's strings are copied. Folders are made as needed. A failure shows at the first write. */
struct spool_file *spool_create(struct spool *spool, struct spool_label label, enum spool_mode mode);

/* The caller may set its times until the file is kept. */
struct spool_label *spool_label(struct spool_file *file);

/* False from the first failure on, which spool_seal then explains. */
bool spool_write(struct spool_file *file, struct bytes chunk);

/* Ends the writing. With `content`, it also opens the file, as redacted, for the caller to check. */
struct error *spool_seal(struct spool_file *file, struct stream **content) MUST_USE;

/* Seals the file and enters it in the manifest. After a failure, a growing file keeps what it had. */
struct error *spool_keep(struct spool_file *file) MUST_USE;

/* Adds a whole file to the end of the kept one with the same path, or in place of the piece that was added last. */
struct error *spool_append(struct spool_file *file, bool replace_last) MUST_USE;

/* NULL is fine. */
void spool_discard(struct spool_file *file);
