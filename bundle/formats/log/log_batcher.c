#include "formats/log/log_batcher.h"

#include "base/buffer.h"
#include "formats/log/log_fields.h"
#include "model/log_pattern.h"
#include "os/thread.h"

enum { BATCH_BYTES = 256 << 10, BATCH_LINES = 8192 };

struct log_batch_entry {
    int64_t time;
    size_t length, pattern_length;
    enum log_level level;
};

struct log_batch {
    const struct sink *sink;
    struct buffer messages; /* each is followed by its pattern */
    VEC(struct log_batch_entry) entries;
};

struct log_batcher {
    struct log_batch filling;
    struct log_batch *in_progress; /* apart, so that the two threads share no cache line */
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
                                .pattern = bytes_prefix(bytes_skip(rest, entry->length), entry->pattern_length),
                                .method = none,
                                .url = none,
                                .client = none};
        rest = bytes_skip(rest, entry->length + entry->pattern_length);
        log_fields_find_request(&line);
        log_add(&sink->evidence->log, sink->pool, sink->file, &line);
    }
    buffer_set_length(&batch->messages, 0);
    batch->entries.count = 0;
    return NULL;
}

struct log_batcher *log_batcher_new(struct sink *sink) {
    struct log_batcher *feed = xmalloc(sizeof *feed);
    *feed = (struct log_batcher){.filling.sink = sink, .in_progress = xcalloc(1, sizeof *feed->in_progress)};
    feed->in_progress->sink = sink;
    return feed;
}

/* With the pattern worked out here, the two threads have about as much to do. */
void log_batcher_add(struct log_batcher *feed, const struct log_line *line) {
    struct buffer *messages = &feed->filling.messages;
    buffer_add(messages, line->message);
    size_t start = messages->length;
    log_pattern_add_message(messages, line->message);
    vec_push(&feed->filling.entries,
             (struct log_batch_entry){line->time, line->message.length, messages->length - start, line->level});
    if (messages->length < BATCH_BYTES && feed->filling.entries.count < BATCH_LINES)
        return;
    thread_join(&feed->thread);
    struct log_batch emptied = *feed->in_progress;
    *feed->in_progress = feed->filling;
    feed->filling = emptied;
    thread_start(&feed->thread, add_batch_to_log, feed->in_progress);
}

static void free_batch(struct log_batch *batch) {
    buffer_free(&batch->messages);
    vec_free(&batch->entries);
}

void log_batcher_free(struct log_batcher *feed) {
    thread_join(&feed->thread);
    add_batch_to_log(&feed->filling);
    free_batch(&feed->filling);
    free_batch(feed->in_progress);
    free(feed->in_progress);
    free(feed);
}
