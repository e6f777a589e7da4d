/* Decodes the large files of a bundle on worker threads, while the walk goes on to the next ones.
 *
 * A file is copied into memory and becomes a job. There are two kinds, because the bundle's pool is not thread-safe:
 * - Most files are decoded by the worker into a pool of their own, which is then imported (model/pool_import.h).
 * - For a gzipped pprof profile, the worker only inflates. Decoding it is mostly interning its stacks, which an import
 *   would do a second time, so the loader's thread decodes it straight into the bundle's pool.
 *
 * A job is completed when its queue is full or the input ends, never when its thread happens to finish. So the pool's
 * ids, and with them all output, are the same on any number of CPUs. The exception is a load that exceeds the memory
 * limit: where it stops depends on the heap that the workers share, and the report says that the rest was left out. */
#pragma once

#include "archive/walk.h"
#include "loader/bundle_load.h"

/* The largest file that can become a job, both as stored and when inflated. A larger one is streamed. */
enum { DECODE_QUEUE_MAX_FILE_BYTES = 32 << 20 };

struct decode_queue;

struct decode_queue *decode_queue_new(struct bundle *bundle, struct load_options options);

/* The queue must have been flushed. */
void decode_queue_free(struct decode_queue *queue);
DEFINE_AUTO(decode_queue, decode_queue_free)

/* Starts decoding `file` for the bundle's last member, which is complete only after decode_queue_flush. Returns false
 * if the caller should decode it instead. In either case, nothing has been consumed from the file's content. */
bool decode_queue_add(struct decode_queue *queue, const struct walk_file *file);

/* Completes all jobs. Call it before the walk that they came from has ended. */
void decode_queue_flush(struct decode_queue *queue);
