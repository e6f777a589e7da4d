/* One piece of work that another thread does meanwhile. Where no thread can be had, it is done at once. */
#pragma once

#include <pthread.h>
#include <stdbool.h>

/* A zeroed one is idle. */
struct worker_thread {
    pthread_t id;
    bool running;
};

/* The errand must be idle. What `work` uses is its own until thread_join. It returns NULL. */
void thread_start(struct worker_thread *errand, void *(*work)(void *context), void *context);

/* Returns when the errand is idle. */
void thread_join(struct worker_thread *errand);
