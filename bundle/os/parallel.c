#include "os/parallel.h"

#include <string.h>

#include "base/alloc.h"
#include "os/platform.h"
#include "os/thread.h"

struct parallel_task {
    struct worker_thread thread;
    void (*work)(void *context, struct parallel_part part);
    void *context;
    struct parallel_part part;
};

static void *run_task(void *context) {
    const struct parallel_task *task = context;
    task->work(task->context, task->part);
    return NULL;
}

size_t parallel_part_count(size_t count, size_t min_part) {
    if (count < 2 * min_part)
        return 1;
    size_t cpu_count = platform_cpu_count();
    return MIN(count / min_part, MIN(cpu_count, PARALLEL_MAX_PARTS));
}

/* The last part also gets the remainder. */
static struct parallel_part part_at(size_t index, size_t part_count, size_t count) {
    size_t size = count / part_count;
    struct parallel_part part = {index, size * index, size * (index + 1)};
    if (index + 1 == part_count)
        part.end = count;
    return part;
}

void parallel_for(size_t count, size_t min_part, void (*work)(void *context, struct parallel_part part),
                  void *context) {
    struct parallel_task tasks[PARALLEL_MAX_PARTS];
    size_t part_count = parallel_part_count(count, min_part);
    for (size_t i = 1; i < part_count; i++) {
        tasks[i] = (struct parallel_task){.work = work, .context = context, .part = part_at(i, part_count, count)};
        thread_start(&tasks[i].thread, run_task, &tasks[i]);
    }
    work(context, part_at(0, part_count, count));
    for (size_t i = 1; i < part_count; i++)
        thread_join(&tasks[i].thread);
}

struct sort_job {
    char *items;
    size_t size;
    int (*compare)(const void *, const void *);
    size_t part_ends[PARALLEL_MAX_PARTS];
};

static void sort_part(void *context, struct parallel_part part) {
    struct sort_job *job = context;
    qsort(job->items + part.begin * job->size, part.end - part.begin, job->size, job->compare);
    job->part_ends[part.index] = part.end;
}

/* Merges the sorted items before `middle` with those from there up to `end`. It fills the array from the back, so only
 * the second run needs a copy. */
static void merge_runs(const struct sort_job *job, size_t middle, size_t end) {
    size_t size = job->size;
    AUTO_FREE char *second = xreallocarray(NULL, end - middle, size);
    memcpy(second, job->items + middle * size, (end - middle) * size);
    size_t first_left = middle;
    size_t second_left = end - middle;
    while (second_left) {
        char *out = job->items + (first_left + second_left - 1) * size;
        const char *last_of_second = second + (second_left - 1) * size;
        if (first_left && job->compare(job->items + (first_left - 1) * size, last_of_second) > 0) {
            first_left--;
            memcpy(out, job->items + first_left * size, size);
        } else {
            second_left--;
            memcpy(out, last_of_second, size);
        }
    }
}

void parallel_sort(void *items, size_t count, size_t size, int (*compare)(const void *, const void *)) {
    enum { MIN_ITEMS_PER_THREAD = 4096 };
    if (count < 2)
        return;
    struct sort_job job = {.items = items, .size = size, .compare = compare};
    parallel_for(count, MIN_ITEMS_PER_THREAD, sort_part, &job);
    for (size_t i = 1; job.part_ends[i - 1] < count; i++)
        merge_runs(&job, job.part_ends[i - 1], job.part_ends[i]);
}
