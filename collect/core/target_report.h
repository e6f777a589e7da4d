/* The part of target_report.c that is for the run, and not for sources. */
#pragma once

#include "core/target.h"

/* What has been printed for a target, and what is about to be. */
struct target_messages *target_messages_new(struct target *target);
void target_messages_free(struct target *target);

/* Prints the pending refusals now. */
void target_flush_refusals(struct target *target);

/* The number of distinct messages that will not be printed again. */
size_t target_warning_count(const struct target *target);

/* Forgets those, so that each can be printed once more. */
void target_reset_warnings(struct target *target);
