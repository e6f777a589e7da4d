#include "model/log.h"

#include "base/fixed_limits.h"
#include "base/timestamp.h"
#include "model/log_pattern.h"
#include "model/pattern_counts.h"

enum { MAX_EXAMPLE_BYTES = 1000, MAX_METHOD_BYTES = 16 };
enum { LEVEL_PREFIX_LENGTH = 2 };

/* The tables that are used until log_finish. A template's key is its level as a digit, a space and its text.
 * A request's key is "METHOD client pattern". As a table fills up, new keys are made coarser in steps, so that every
 * line is still counted somewhere. */
struct log_index {
    struct pool *pool;
    struct pattern_counts templates, requests;
    struct interner *seconds;
    struct buffer key; /* scratch space */
};

const char *log_level_name(enum log_level level) {
    static const char *const names[] = {"unknown", "trace", "debug", "info", "warn", "error", "fatal"};
    return names[level];
}

uint64_t log_line_count(const struct log *log) {
    uint64_t count = 0;
    for (size_t level = 0; level < LOG_LEVEL_COUNT; level++)
        count += log->counts[level];
    return count;
}

static struct log_index *get_index(struct log *log, struct pool *pool) {
    if (!log->index) {
        log->index = xcalloc(1, sizeof *log->index);
        log->index->pool = pool;
        log->index->seconds = interner_new();
    }
    return log->index;
}

static void extend_time_range(struct log *log, int64_t first, int64_t last) {
    if (first && (!log->first || first < log->first))
        log->first = first;
    log->last = MAX(log->last, last);
}

static struct log_second *second_at(struct log *log, int64_t time) {
    struct log_second *second = vec_at(&log->seconds, interner_add(log->index->seconds, KEY_OF(time)));
    second->time = time;
    return second;
}

/* Beyond the limit, a new second is counted as the first second of its hour. */
static void count_second(struct log *log, const struct log_line *line) {
    int64_t time = line->time - line->time % SECOND;
    if (log->seconds.count && vec_last(&log->seconds)->time == time) {
        vec_last(&log->seconds)->counts[line->level]++; /* the usual case, which needs no lookup */
        return;
    }
    if (log->seconds.count >= MAX_LOG_SECONDS && interner_find(log->index->seconds, KEY_OF(time)) == INTERNER_NOT_FOUND)
        time -= time % HOUR;
    second_at(log, time)->counts[line->level]++;
}

static bool has_room(const struct pattern_counts *table, const struct buffer *key, size_t limit) {
    return table->counts.count < limit || pattern_counts_has(table, buffer_bytes(key));
}

/* Keeps the first `words` words after offset `start`, and replaces the rest with a wildcard. */
static void truncate_key(struct buffer *key, size_t start, size_t words, char separator) {
    struct bytes rest = bytes_skip(buffer_bytes(key), start);
    for (size_t i = 0; i < words; i++)
        bytes_cut(&rest, separator);
    if (words && rest.length == 0)
        return;
    buffer_set_length(key, key->length - rest.length);
    buffer_add_text(key, PATTERN_WILDCARD);
}

static void add_template(struct log_index *index, const struct log_line *line, struct pattern_count entry) {
    enum { WORDS_KEPT = 3 };
    struct buffer *key = &index->key;
    buffer_set_length(key, 0);
    buffer_add_byte(key, (char)('0' + line->level));
    buffer_add_byte(key, ' ');
    log_pattern_add_message(key, line->message);
    /* Half of the table is reserved for warnings and errors, so that many info lines cannot displace a rare error. */
    size_t limit = line->level >= LOG_WARN ? MAX_LOG_TEMPLATES : MAX_LOG_TEMPLATES / 2;
    if (!has_room(&index->templates, key, limit * 3 / 4))
        truncate_key(key, LEVEL_PREFIX_LENGTH, WORDS_KEPT, ' ');
    if (!has_room(&index->templates, key, limit))
        truncate_key(key, LEVEL_PREFIX_LENGTH, 0, ' ');
    pattern_counts_add(&index->templates, buffer_bytes(key), entry, bytes_prefix(line->message, MAX_EXAMPLE_BYTES));
}

static void set_request_key(struct buffer *key, struct bytes method, struct bytes client, struct bytes url) {
    buffer_set_length(key, 0);
    buffer_add(key, bytes_prefix(bytes_word(&method), MAX_METHOD_BYTES));
    buffer_add_byte(key, ' ');
    buffer_add(key, log_pattern_host(client));
    buffer_add_byte(key, ' ');
    log_pattern_add_url(key, url);
}

static void add_request(struct log_index *index, const struct log_line *line, struct pattern_count entry) {
    enum { SEGMENTS_KEPT = 3 };
    struct buffer *key = &index->key;
    struct bytes none = bytes_of("");
    set_request_key(key, line->method, line->client, line->url);
    if (!has_room(&index->requests, key, MAX_LOG_TEMPLATES / 2))
        set_request_key(key, line->method, none, line->url);
    if (!has_room(&index->requests, key, MAX_LOG_TEMPLATES * 3 / 4))
        truncate_key(key, 0, SEGMENTS_KEPT, '/');
    if (!has_room(&index->requests, key, MAX_LOG_TEMPLATES))
        set_request_key(key, none, none, bytes_of(PATTERN_WILDCARD));
    entry.latency = line->latency;
    pattern_counts_add(&index->requests, buffer_bytes(key), entry, none);
}

void log_add(struct log *log, struct pool *pool, const char *file, const struct log_line *line) {
    struct log_index *index = get_index(log, pool);
    struct pattern_count entry = {.count = 1, .first = line->time, .last = line->time, .file = file ? file : ""};
    log->counts[line->level]++;
    extend_time_range(log, line->time, line->time);
    if (line->time)
        count_second(log, line);
    add_template(index, line, entry);
    if (line->url.length)
        add_request(index, line, entry);
}

void log_merge(struct log *into, struct log *from) {
    for (size_t level = 0; level < LOG_LEVEL_COUNT; level++)
        into->counts[level] += from->counts[level];
    extend_time_range(into, from->first, from->last);
    if (from->index) {
        struct log_index *index = get_index(into, from->index->pool);
        pattern_counts_merge(&index->templates, &from->index->templates);
        pattern_counts_merge(&index->requests, &from->index->requests);
        vec_each(second, &from->seconds) {
            struct log_second *sum = second_at(into, second->time);
            for (size_t level = 0; level < LOG_LEVEL_COUNT; level++)
                sum->counts[level] += second->counts[level];
        }
    }
    log_free(from);
}

static size_t count_constant_words(struct bytes text) {
    size_t count = 0;
    for (struct bytes word = bytes_word(&text); word.length; word = bytes_word(&text))
        if (!bytes_contains(word, PATTERN_WILDCARD))
            count++;
    return count;
}

/* The first word, a logger's name, a field and a source location never vary. Other words may, if enough constant words
 * remain to identify the message. */
static bool word_may_vary(struct bytes before, struct bytes word, struct bytes after) {
    enum { MIN_CONSTANT_WORDS = 4 }; /* including the level */
    if (before.length <= LEVEL_PREFIX_LENGTH)
        return false;
    if (bytes_ends_with(word, ":") || bytes_contains(word, "=") || bytes_contains(word, ".go:"))
        return false;
    return count_constant_words(before) + count_constant_words(after) >= MIN_CONSTANT_WORDS;
}

static void list_templates(struct log *log, struct arena *arena, struct pattern_counts *table) {
    pattern_counts_cluster(table,
                           &(struct cluster_options){.separator = ' ', .min_variants = 5, .may_vary = word_may_vary});
    for (uint32_t id = 0; id < table->counts.count; id++) {
        const struct pattern_count *count = &table->counts.items[id];
        struct bytes text = interner_key(table->keys, id);
        enum log_level level = (enum log_level)(bytes_cut(&text, ' ').data[0] - '0');
        vec_push(&log->templates,
                 (struct log_template){arena_copy(arena, text), arena_copy(arena, bytes_of(count->example)),
                                       count->file, level, count->count, count->first, count->last});
    }
}

/* An API has at most about two dozen routes under one prefix. More than that means the segment is a resource's name. */
static void list_requests(struct log *log, struct arena *arena, struct pattern_counts *table) {
    pattern_counts_cluster(table, &(struct cluster_options){.separator = '/', .min_variants = 25});
    for (uint32_t id = 0; id < table->counts.count; id++) {
        const struct pattern_count *count = &table->counts.items[id];
        struct bytes pattern = interner_key(table->keys, id);
        const char *method = arena_copy(arena, bytes_cut(&pattern, ' '));
        const char *client = arena_copy(arena, bytes_cut(&pattern, ' '));
        struct latency_histogram *latencies = NULL;
        if (count->latencies) {
            latencies = arena_one(arena, struct latency_histogram);
            *latencies = *count->latencies;
        }
        vec_push(&log->requests,
                 (struct log_request){method, arena_copy(arena, pattern), client, count->file, count->count,
                                      count->latency, count->first, count->last, latencies});
    }
}

static int templates_by_count(const void *left, const void *right) {
    const struct log_template *a = left;
    const struct log_template *b = right;
    if (a->count != b->count)
        return COMPARE(b->count, a->count);
    if (a->level != b->level)
        return COMPARE(b->level, a->level);
    return strcmp(a->text, b->text);
}

static int requests_by_count(const void *left, const void *right) {
    const struct log_request *a = left;
    const struct log_request *b = right;
    int order = COMPARE(b->count, a->count);
    if (order == 0)
        order = strcmp(a->pattern, b->pattern);
    if (order == 0)
        order = strcmp(a->method, b->method);
    if (order == 0)
        order = strcmp(a->client, b->client);
    return order;
}

static int seconds_by_time(const void *left, const void *right) {
    return COMPARE(((const struct log_second *)left)->time, ((const struct log_second *)right)->time);
}

static void free_index(struct log_index *index) {
    if (!index)
        return;
    pattern_counts_free(&index->templates);
    pattern_counts_free(&index->requests);
    interner_free(index->seconds);
    buffer_free(&index->key);
    free(index);
}

void log_finish(struct log *log) {
    if (log->index) {
        list_templates(log, pool_arena(log->index->pool), &log->index->templates);
        list_requests(log, pool_arena(log->index->pool), &log->index->requests);
        free_index(TAKE(log->index));
    }
    vec_sort(&log->templates, templates_by_count);
    vec_sort(&log->requests, requests_by_count);
    vec_sort(&log->seconds, seconds_by_time);
}

void log_set_pool(struct log *log, struct pool *pool) {
    if (log->index)
        log->index->pool = pool;
}

void log_free(struct log *log) {
    vec_free(&log->templates);
    vec_free(&log->requests);
    vec_free(&log->seconds);
    free_index(TAKE(log->index));
}
