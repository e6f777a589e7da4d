/* What several targets have to say alike is told once, under their names. */
#pragma once

#include "core/target.h"

/* Tells the user "<target>: <text>". With several targets that waits a moment, for others to join in. */
void message_dedup_add(struct target *target, enum message_level tone, const char *format, ...) PRINTF_LIKE(3, 4);

/* Tells what is still waiting. Those who come late with something that was told already wait for this. */
void message_dedup_flush(struct run *run);
