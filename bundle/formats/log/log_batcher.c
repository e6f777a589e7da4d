#include "formats/log/log_batcher.h"

#include "base/buffer.h"
#include "formats/log/log_fields.h"
#include "os/thread.h"

enum { BATCH_BYTES = 512 << 10, BATCH_LINES = 16384 };

struct log_batch_entry {
    int64_t time;
    size_t length;
    enum log_level level;
};

struct log_batch {
    const struct sink *sink;
    struct buffer messages;
    VEC(struct log_batch_entry) entries;
};

struct log_batcher {
    struct log_batch filling;
    struct log_batch *in_progress; /* allocated separately, so that the two threads share no cache line */
    struct worker_thread thread;
};

static void *add_batch_to_log(void *context) {
    struct log_batch *batch = context;
    const struct sink *sink = batch->sink;
    struct bytes none = bytes_of("");
    struct bytes rest = buffer_bytes(&batch->messages);
    vec_each(entry, &batch->entries) {
        struct log_line line = {.time = entry->time,
                                .level = entry->level,
                                .message = bytes_prefix(rest, entry->length),
                                .method = none,
                                .url = none,
                                .client = none};
        rest = bytes_skip(rest, entry->length);
        log_fields_find_request(&line);
        log_add(&sink->evidence->log, sink->pool, sink->file, &line);
    }
    buffer_set_length(&batch->messages, 0);
    batch->entries.count = 0;
    return NULL;
}

struct log_batcher *log_batcher_new(struct sink *sink) {
    struct log_batcher *batcher = xmalloc(sizeof *batcher);
    *batcher = (struct log_batcher){.filling.sink = sink, .in_progress = xcalloc(1, sizeof *batcher->in_progress)};
    batcher->in_progress->sink = sink;
    return batcher;
}

void log_batcher_add(struct log_batcher *batcher, const struct log_line *line) {
    struct buffer *messages = &batcher->filling.messages;
    buffer_add(messages, line->message);
    vec_push(&batcher->filling.entries, (struct log_batch_entry){line->time, line->message.length, line->level});
    if (messages->length < BATCH_BYTES && batcher->filling.entries.count < BATCH_LINES)
        return;
    thread_join(&batcher->thread);
    struct log_batch emptied = *batcher->in_progress;
    *batcher->in_progress = batcher->filling;
    batcher->filling = emptied;
    thread_start(&batcher->thread, add_batch_to_log, batcher->in_progress);
}

static void free_batch(struct log_batch *batch) {
    buffer_free(&batch->messages);
    vec_free(&batch->entries);
}

void log_batcher_free(struct log_batcher *batcher) {
    thread_join(&batcher->thread);
    add_batch_to_log(&batcher->filling);
    free_batch(&batcher->filling);
    free_batch(batcher->in_progress);
    free(batcher->in_progress);
    free(batcher);
}
