/* Where a run's results go: files to the spool, failures and notes to the manifest, and messages to the user.
 * Sources don't include this header. They call the functions of target.h, which add the target's name. */
#pragma once

#include "core/message_dedup.h"
#include "core/run_context.h"
#include "store/spool.h"

/* The command layer's callbacks. */
struct run_observer {
    message_printer *say;
    void (*progress)(void *context); /* called a few times a second, and at each snapshot */
    void *context;
};

struct reporter {
    struct redactor *redactor;
    struct run_observer observer;
    struct message_dedup *dedup;
    struct manifest *manifest;
    struct spool *spool;  /* NULL until run_begin */
    size_t failure_count; /* if it is not 0, the exit status is 1 */
};

/* `reporter` must not move afterwards. */
void reporter_init(struct reporter *reporter, const struct run_context *ctx, struct run_observer observer);
void reporter_release(struct reporter *reporter);

/* Prints a message, with secrets masked. */
void reporter_say(struct reporter *reporter, enum message_level level, const char *format, ...) PRINTF_LIKE(3, 4);

/* Gives the observer a chance to show the progress. */
void reporter_show_progress(const struct reporter *reporter);
