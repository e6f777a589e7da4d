#include "os/thread.h"

void thread_start(struct worker_thread *thread, void *(*work)(void *context), void *context) {
    thread->running = pthread_create(&thread->id, NULL, work, context) == 0;
    if (!thread->running)
        work(context);
}

void thread_join(struct worker_thread *thread) {
    if (thread->running)
        pthread_join(thread->id, NULL);
    thread->running = false;
}
