/* One piece of work that another thread does meanwhile. Where no thread can be had, it is done at once. */
#pragma once

#include <pthread.h>
#include <stdbool.h>

/* A zeroed one is idle. */
struct errand {
    pthread_t thread;
    bool running;
};

/* The errand must be idle. What `work` uses is its own until errand_wait. It returns NULL. */
void errand_start(struct errand *errand, void *(*work)(void *context), void *context);

/* Returns when the errand is idle. */
void errand_wait(struct errand *errand);
