/* Runs one function on another thread. If no thread can be created, the function runs at once on the caller's. */
#pragma once

#include <pthread.h>
#include <stdbool.h>

/* A zeroed one is idle. */
struct worker_thread {
    pthread_t id;
    bool running;
};

/* `thread` must be idle. The caller must not touch what `work` uses until thread_join. The result is ignored. */
void thread_start(struct worker_thread *thread, void *(*work)(void *context), void *context);

/* Waits until `thread` is idle. */
void thread_join(struct worker_thread *thread);
