/* Fixed limits on input. Those that a user can change are in base/limit.h. docs/inputs.md lists both. */
#pragma once

#include <stddef.h>

/* Profiles */

#define MAX_SAMPLE_TYPES 64
#define MAX_DEMANGLED_BYTES ((size_t)32 << 10)      /* a name that would be longer stays mangled */
#define MAX_CODE_MAPPINGS 8192                      /* in one process */
#define MAX_JIT_MAP_BYTES ((size_t)256 << 20)       /* a JIT compiler's perf map */
#define MAX_NETTRACE_BLOCK_BYTES ((size_t)16 << 20) /* a hundred times what the .NET runtime writes */

/* One perf.data file */

#define MAX_FORKED_MAPPINGS 4000000 /* inherited by all forked processes together */
#define MAX_PERF_EVENTS 4096
#define MAX_PERF_EVENT_IDS 4000000 /* an event has one for each thread and CPU */
#define MAX_PERF_NAME_BYTES 1024   /* the displayed name of an event or a binary */

/* One log or text file */

#define MAX_LOG_TEMPLATES 10000  /* also request patterns; beyond it, lines are grouped more coarsely */
#define MAX_LOG_SECONDS 200000   /* distinct seconds; beyond it, lines are counted by the hour */
#define MAX_TEXT_PREFIXES 100000 /* distinct line prefixes that are remembered */
#define MAX_TEXT_SOURCES 256     /* pods or streams whose stack traces can be interleaved */
#define MAX_TEXT_REVERSED_BYTES ((size_t)128 << 20) /* buffered at once to reverse a newest-first log */
#define MAX_LEADING_NUL_BYTES ((size_t)256 << 20)   /* at the start of a file that is not named like a log */

/* One bundle */

#define MAX_LOG_PROCESSES 15       /* further targets, made from the dumps of other processes in loose logs */
#define MAX_FILLED_WINDOWS 4000000 /* zeros added for windows in which a counter did not change */
#define MAX_RUN_EVENTS 10000       /* entries of the manifest's `events` */
#define MAX_MANIFEST_TEXT_BYTES ((size_t)8 << 10) /* a longer ticket, note or trigger is truncated */

/* The collector */

#define MAX_RUN_TARGETS 1000
#define MAX_COLLECTED_JSON_BYTES ((size_t)64 << 20) /* one document from another program */
#define MAX_COLLECTED_YAML_BYTES ((size_t)4 << 20)
#define MAX_COLLECTED_LINE_BYTES ((size_t)1 << 20)
#define MAX_COPIED_BYTES ((size_t)512 << 20)  /* of one local log, or under one --include */
#define MAX_PAST_LOG_BYTES ((size_t)64 << 20) /* the part of that which was written before the run */

#define MAX_DOTNET_BURST_BYTES ((size_t)4 << 20)     /* a sampling trace is stopped at this size */
#define MAX_DOTNET_EVENTS_BYTES ((size_t)16 << 20)   /* and any other trace at this one */
#define MAX_DOTNET_RUNDOWN_BYTES ((size_t)256 << 20) /* what may follow the stop */
#define MAX_DOTNET_RUN_BYTES ((size_t)512 << 20)     /* all traces of one process */

#define MAX_JVM_COUNTERS_BYTES ((size_t)2 << 20) /* the largest hsperfdata file that a JVM can have */
#define MAX_JVM_REPLY_BYTES ((size_t)64 << 20)
#define MAX_JVM_CLASSES 100 /* kept from a class histogram */

/* Rules and their tests */

#define MAX_RULE_ENTRIES 2000 /* rules, topics and metric names in all files together; also names under one `let` */
#define MAX_CASE_SNAPSHOTS 100
#define MAX_CASE_LINES 100000   /* a line counts once more for each KiB */
#define MAX_CASE_VALUES 1000000 /* counted as in YAML, for each snapshot */
#define YAML_BYTES_PER_VALUE 64 /* a long scalar counts as one more value for each so many bytes */

#define MAX_EXPRESSION_DEPTH 200
#define MAX_EXPRESSION_NODES 2000    /* with every name expanded */
#define MAX_EXPRESSION_STEPS 5000000 /* of one call over a table: its nodes times the rows that it visits */

/* One HTML page. Its targets share the first four. */

#define MAX_PAGE_FRAMES 500000  /* in one profile's call tree */
#define MAX_PAGE_VALUES 1000000 /* of one profile, over all its windows or snapshots */
#define MAX_PAGE_ROWS 300       /* goroutine groups in each order, log templates of each level, requests */
#define MAX_PAGE_SERIES 1500
#define MAX_PAGE_WINDOWS 120    /* windows or snapshots of one profile */
#define MAX_PAGE_POINTS 240     /* of one series */
#define MAX_PAGE_PROFILE_SETS 8 /* profiles of one kind that differ in their sample types */
#define MAX_PAGE_GROUP_DEPTH 128
#define MAX_PAGE_FILES 10000

/* A flame graph */

#define MAX_FLAME_DEPTH 1024
