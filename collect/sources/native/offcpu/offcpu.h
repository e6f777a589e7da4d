/* The offcpu folder shows where threads are blocked. It has two sources: offcpu_profile.c sums blocked time over each
 * interval, and thread_profile.c lists all threads at each snapshot.
 *
 * switch_trace measures blocked time exactly, from context-switch events. proc_thread reads one thread from /proc
 * without privileges, and unwinds it with remote_unwind. Both classify a wait with wait_kind. lock_owner finds the
 * thread that holds a lock. */
#pragma once

#include "sources/source.h"

extern const struct source native_offcpu_source, native_threads_source;
