#include "base/errand.h"

void errand_start(struct errand *errand, void *(*work)(void *context), void *context) {
    errand->running = pthread_create(&errand->thread, NULL, work, context) == 0;
    if (!errand->running)
        work(context);
}

void errand_wait(struct errand *errand) {
    if (errand->running)
        pthread_join(errand->thread, NULL);
    errand->running = false;
}
