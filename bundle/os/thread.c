#include "os/thread.h"

void thread_start(struct worker_thread *errand, void *(*work)(void *context), void *context) {
    errand->running = pthread_create(&errand->id, NULL, work, context) == 0;
    if (!errand->running)
        work(context);
}

void thread_join(struct worker_thread *errand) {
    if (errand->running)
        pthread_join(errand->id, NULL);
    errand->running = false;
}
