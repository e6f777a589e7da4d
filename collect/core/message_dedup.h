/* Merges the same message from several targets into one line: "a, b, c and 5 more: <text>".
 * Two messages are the same if they differ only in the target's name, addresses, ports and durations. */
#pragma once

#include "net/loop.h"

enum message_level { MESSAGE_INFO, MESSAGE_WARNING };

typedef void message_printer(void *context, enum message_level level, const char *message);

struct message_dedup;

struct message_dedup *message_dedup_new(struct loop *loop, message_printer *print, void *context);
void message_dedup_free(struct message_dedup *dedup);

/* Returns an id that equivalent messages share. `target_name` is ignored wherever it occurs, and may be NULL. */
uint32_t message_dedup_id(struct message_dedup *dedup, const char *text, const char *target_name);

/* Queues a message, which is printed after a short delay so that other targets can be added to it. Duplicates that
 * arrive after that are held until message_dedup_flush. `sender` is borrowed until then. */
void message_dedup_add(struct message_dedup *dedup, uint32_t id, const char *sender, enum message_level level,
                       const char *text);

/* Prints everything that is queued, including the duplicates that arrived late. */
void message_dedup_flush(struct message_dedup *dedup);
