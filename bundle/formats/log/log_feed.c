#include "formats/log/log_feed.h"

#include "base/buffer.h"
#include "base/errand.h"
#include "formats/log/log_fields.h"
#include "model/log_pattern.h"

enum { BATCH_BYTES = 256 << 10, BATCH_LINES = 8192 };

struct entry {
    int64_t time;
    size_t length, pattern_length;
    enum log_level level;
};

struct batch {
    const struct sink *sink;
    struct buffer messages; /* each is followed by its pattern */
    VEC(struct entry) entries;
};

struct log_feed {
    struct batch filling;
    struct batch *folding; /* apart, so that the two threads share no cache line */
    struct errand errand;
};

static void *fold(void *context) {
    struct batch *batch = context;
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

struct log_feed *log_feed_new(struct sink *sink) {
    struct log_feed *feed = xmalloc(sizeof *feed);
    *feed = (struct log_feed){.filling.sink = sink, .folding = xcalloc(1, sizeof *feed->folding)};
    feed->folding->sink = sink;
    return feed;
}

/* With the pattern worked out here, the two threads have about as much to do. */
void log_feed_add(struct log_feed *feed, const struct log_line *line) {
    struct buffer *messages = &feed->filling.messages;
    buffer_add(messages, line->message);
    size_t start = messages->length;
    log_pattern_add_message(messages, line->message);
    vec_push(&feed->filling.entries,
             (struct entry){line->time, line->message.length, messages->length - start, line->level});
    if (messages->length < BATCH_BYTES && feed->filling.entries.count < BATCH_LINES)
        return;
    errand_wait(&feed->errand);
    struct batch emptied = *feed->folding;
    *feed->folding = feed->filling;
    feed->filling = emptied;
    errand_start(&feed->errand, fold, feed->folding);
}

static void free_batch(struct batch *batch) {
    buffer_free(&batch->messages);
    vec_free(&batch->entries);
}

void log_feed_free(struct log_feed *feed) {
    errand_wait(&feed->errand);
    fold(&feed->filling);
    free_batch(&feed->filling);
    free_batch(feed->folding);
    free(feed->folding);
    free(feed);
}
