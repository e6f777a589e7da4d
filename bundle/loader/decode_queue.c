#include "loader/decode_queue.h"

#include "archive/input_limits.h"
#include "base/memory_limit.h"
#include "formats/format_table.h"
#include "formats/pprof/pprof.h"
#include "io/gzip.h"
#include "loader/member.h"
#include "model/pool_import.h"
#include "os/platform.h"
#include "os/thread.h"

enum {
    MIN_FILE_BYTES = 256 << 10, /* for less content, a job costs about as much as it saves */
    MAX_JOBS = 16,
    MAX_DECODE_BYTES = 64 << 20,
    MAX_INFLATE_BYTES = 12 << 20, /* inflating is quicker than decoding, so a short queue keeps up */
};

struct decode_job {
    struct worker_thread thread;
    struct load_options options;
    size_t member_index;
    struct member member; /* a copy, because the bundle's array moves as it grows */
    struct pool *pool;    /* the job's own, or NULL if the worker only inflates */
    size_t size;          /* of the content; for gzip, as its trailer states it */
    struct buffer gzip;   /* empty if the file is not compressed, or once it has been inflated */
    struct buffer content;
    struct input_limits *limits;
};

struct job_list {
    VEC(struct decode_job *) jobs; /* oldest first */
    size_t bytes, max_bytes;       /* of their content */
};

struct decode_queue {
    struct bundle *bundle;
    struct load_options options;
    size_t cpu_count;
    struct job_list decoding, inflating;
};

struct decode_queue *decode_queue_new(struct bundle *bundle, struct load_options options) {
    struct decode_queue *queue = xmalloc(sizeof *queue);
    *queue = (struct decode_queue){
        .bundle = bundle,
        .options = options,
        .cpu_count = platform_cpu_count(),
        .decoding.max_bytes = MAX_DECODE_BYTES,
        .inflating.max_bytes = MAX_INFLATE_BYTES,
    };
    return queue;
}

void decode_queue_free(struct decode_queue *queue) {
    vec_free(&queue->decoding.jobs);
    vec_free(&queue->inflating.jobs);
    free(queue);
}

/* A stream source over memory. Like the walk's own streams, it checks the memory limit before each chunk. */
static struct error *read_within_memory_limit(void *state, char *dest, size_t size, size_t *length) {
    struct bytes *rest = state;
    *length = MIN(size, rest->length);
    memcpy(dest, rest->data, *length);
    *rest = bytes_skip(*rest, *length);
    return memory_limit_check(0);
}

static void *run_job(void *context) {
    static const struct stream_source source = {.read = read_within_memory_limit};
    struct decode_job *job = context;
    if (job->gzip.length) {
        if (!gzip_inflate_exactly(buffer_bytes(&job->gzip), job->size, &job->content))
            return NULL;
        buffer_free(&job->gzip);
    }
    if (job->pool) {
        struct bytes rest = buffer_bytes(&job->content);
        AUTO(stream) content = stream_new(&source, &rest);
        member_decode(&job->member, job->pool, content, job->options);
        buffer_free(&job->content);
    }
    return NULL;
}

/* For a gzip file that is damaged, or larger than its trailer states. It is streamed as if it had never been a job. */
static void decode_gzip_as_stream(struct decode_job *job, struct pool *pool) {
    job->limits->expanded -= job->size;
    struct stream_counter counter = {.limits = job->limits, .origin = BYTES_EXPANDED};
    AUTO(stream) stored = stream_from_bytes(buffer_bytes(&job->gzip));
    AUTO(stream) content = gzip_inflate(stored);
    input_limits_watch(&counter, content);
    member_decode(&job->member, pool, content, job->options);
}

static void complete_job(struct bundle *bundle, struct decode_job *job) {
    thread_join(&job->thread);
    if (job->gzip.length) {
        decode_gzip_as_stream(job, bundle->pool);
    } else if (job->pool) {
        pool_import(bundle->pool, job->pool, &job->member.evidence);
        if (job->member.note)
            job->member.note = arena_copy(pool_arena(bundle->pool), bytes_of(job->member.note));
    } else {
        AUTO(stream) content = stream_from_bytes(buffer_bytes(&job->content));
        member_decode(&job->member, bundle->pool, content, job->options);
    }
    /* The loader has set the checksum since the job took its copy. */
    struct member *member = &bundle->members.items[job->member_index];
    job->member.sha256 = member->sha256;
    *member = job->member;
}

static void complete_oldest(struct decode_queue *queue, struct job_list *list) {
    struct decode_job *job = list->jobs.items[0];
    list->jobs.count--;
    memmove(list->jobs.items, list->jobs.items + 1, list->jobs.count * sizeof job);
    list->bytes -= job->size;
    complete_job(queue->bundle, job);
    pool_free(job->pool);
    buffer_free(&job->gzip);
    buffer_free(&job->content);
    free(job);
}

/* At most one job for each CPU runs at a time, which bounds the memory that the readers use. */
static void start_job(struct decode_queue *queue, struct job_list *list, struct decode_job *job) {
    if (list->jobs.count == 0)
        alloc_reuse_large_blocks();
    if (list->jobs.count >= queue->cpu_count)
        thread_join(&list->jobs.items[list->jobs.count - queue->cpu_count]->thread);
    if (queue->cpu_count > 1)
        thread_start(&job->thread, run_job, job);
    else
        run_job(job);
    vec_push(&list->jobs, job);
    list->bytes += job->size;
    while (list->jobs.count > MAX_JOBS || (list->bytes > list->max_bytes && list->jobs.count > 1))
        complete_oldest(queue, list);
}

/* Returns the list for a file with that format, or NULL if no job would help. */
static struct job_list *list_for(struct decode_queue *queue, const struct format *format, bool is_gzip) {
    if (!format || format->uses_symbolizer || !(format_shapes(format) & ~queue->options.skip))
        return NULL;
    if (format != &pprof_format)
        return &queue->decoding;
    return is_gzip ? &queue->inflating : NULL;
}

/* Copies the file into the job. Fails if it cannot be read whole, or would exceed a limit when inflated. */
static bool copy_file(const struct walk_file *file, struct decode_job *job) {
    if (!file->gzip.length) {
        buffer_add(&job->content, stream_peek_exactly(file->content, job->size));
        return job->content.length > 0;
    }
    size_t already_counted = stream_peek(file->content, 0).length;
    if (already_counted > job->size || !input_limits_reserve(job->limits, job->size - already_counted))
        return false;
    buffer_add(&job->gzip, file->gzip);
    buffer_reserve(&job->content, job->size + 1); /* here, so that it comes from memory that this thread has freed */
    return true;
}

bool decode_queue_add(struct decode_queue *queue, const struct walk_file *file) {
    bool is_gzip = file->gzip.length > 0;
    if (file->loose || !file->counter || (!is_gzip && file->content != file->stored))
        return false;
    uint64_t size = is_gzip ? gzip_stated_size(file->gzip) : file->size;
    if (size < MIN_FILE_BYTES || size > DECODE_QUEUE_MAX_FILE_BYTES)
        return false;
    struct job_list *list = list_for(queue, format_detect(format_peek_head(file->content)), is_gzip);
    if (!list)
        return false;

    AUTO_FREE struct decode_job *job = xmalloc(sizeof *job);
    *job = (struct decode_job){
        .options = queue->options,
        .member_index = queue->bundle->members.count - 1,
        .member = *vec_last(&queue->bundle->members),
        .size = (size_t)size,
        .limits = file->counter->limits,
    };
    job->options.symbolizer = NULL;
    if (!copy_file(file, job))
        return false;
    if (list == &queue->decoding)
        job->pool = pool_new();
    start_job(queue, list, TAKE(job));
    return true;
}

void decode_queue_flush(struct decode_queue *queue) {
    bool has_jobs = queue->inflating.jobs.count || queue->decoding.jobs.count;
    while (queue->inflating.jobs.count)
        complete_oldest(queue, &queue->inflating);
    while (queue->decoding.jobs.count)
        complete_oldest(queue, &queue->decoding);
    if (has_jobs)
        alloc_trim();
}
