/* Fixed bounds on what input may ask of us. Those that a user can move are in base/limit.h.
 * docs/limits.md states both. */
#pragma once

#include <stddef.h>

/* What the collector takes from another program: a JSON document, a YAML one, and a line. */
#define MAX_COLLECTED_JSON_BYTES ((size_t)64 << 20)
#define MAX_COLLECTED_YAML_BYTES ((size_t)4 << 20)
#define MAX_COLLECTED_LINE_BYTES ((size_t)1 << 20)

#define MAX_SAMPLE_TYPES 64

/* A name that would be longer once demangled stays mangled. */
#define MAX_DEMANGLED_BYTES ((size_t)32 << 10)

/* Mappings of code in one process; those that the forks in a perf.data file inherit, together; a JIT's perf map. */
#define MAX_CODE_MAPPINGS 8192
#define MAX_FORKED_MAPPINGS 4000000
#define MAX_JIT_MAP_BYTES ((size_t)256 << 20)

/* Events in a perf.data file, and their ids: one for each thread and CPU. */
#define MAX_PERF_EVENTS 4096
#define MAX_PERF_EVENT_IDS 4000000

/* One block of a .NET trace. The runtime writes a hundredth of that. */
#define MAX_NETTRACE_BLOCK_BYTES ((size_t)16 << 20)

/* An event's or a binary's name, as it is shown for a perf.data file. */
#define MAX_PERF_NAME_BYTES 1024

/* Distinct templates, request patterns and seconds in one log file. Past these, lines are counted more coarsely. */
#define MAX_LOG_TEMPLATES 10000
#define MAX_LOG_SECONDS 200000

/* In one text file: the prefixes that are learned; the sources, such as pods, whose stacks can be interleaved; the
 * lines that are held at once to be put oldest first. */
#define MAX_TEXT_PREFIXES 100000
#define MAX_TEXT_SOURCES 256
#define MAX_TEXT_REVERSED_BYTES ((size_t)128 << 20)

/* NULs at the start of a file that is not named like a log. */
#define MAX_LEADING_NUL_BYTES ((size_t)256 << 20)

/* The processes in loose logs whose dumps become further targets. */
#define MAX_LOG_PROCESSES 15

/* The zeros that are added for windows in which a counter did not move. */
#define MAX_FILLED_WINDOWS 4000000

/* What the collector copies from this machine: of one log, or under one --include; of that, from before the run. */
#define MAX_COPIED_BYTES ((size_t)512 << 20)
#define MAX_PAST_LOG_BYTES ((size_t)64 << 20)

/* .NET traces: a burst of samples, and any other, before it is stopped; what may follow that; all of one process. */
#define MAX_DOTNET_BURST_BYTES ((size_t)4 << 20)
#define MAX_DOTNET_EVENTS_BYTES ((size_t)16 << 20)
#define MAX_DOTNET_RUNDOWN_BYTES ((size_t)256 << 20)
#define MAX_DOTNET_RUN_BYTES ((size_t)512 << 20)

/* From a JVM: its file of counters, which is as large as it can be made; one answer; the classes kept of a histogram.
 */
#define MAX_JVM_COUNTERS_BYTES ((size_t)2 << 20)
#define MAX_JVM_REPLY_BYTES ((size_t)64 << 20)
#define MAX_JVM_CLASSES 100

/* In one run of the collector. */
#define MAX_RUN_TARGETS 1000

/* The entries of a manifest's `events`. */
#define MAX_RUN_EVENTS 10000

/* A manifest's ticket, note or trigger is cut here. */
#define MAX_MANIFEST_TEXT_BYTES ((size_t)8 << 10)

/* Rules, check topics and metric names in all rule files together, and the names under one `let`. */
#define MAX_RULE_ENTRIES 2000
#define MAX_CASE_SNAPSHOTS 100
#define MAX_CASE_LINES 100000   /* a line counts once more for each KiB */
#define MAX_CASE_VALUES 1000000 /* counted as in YAML, for each snapshot */

/* What an HTML page holds. Its targets share the first four. */
#define MAX_PAGE_FRAMES 500000  /* in one profile's tree of stacks */
#define MAX_PAGE_VALUES 1000000 /* of one profile, over all its windows or snapshots */
#define MAX_PAGE_ROWS 300       /* goroutine groups in each order, log templates of each level, requests */
#define MAX_PAGE_SERIES 1500
#define MAX_PAGE_WINDOWS 120    /* windows or snapshots of one profile */
#define MAX_PAGE_POINTS 240     /* of one series */
#define MAX_PAGE_PROFILE_SETS 8 /* profiles of one kind that differ in their sample types */
#define MAX_PAGE_GROUP_DEPTH 128
#define MAX_PAGE_FILES 10000

/* Rows of a flame graph. */
#define MAX_FLAME_DEPTH 1024

#define MAX_EXPRESSION_DEPTH 200
#define MAX_EXPRESSION_NODES 2000 /* counting each use of a name in full */
#define MAX_EXPRESSION_STEPS \
    5000000 /* of one call over a table, in one world: its parts times the rows it visits \
             */

/* Each so many bytes of a text count as one more value in a YAML file. */
#define YAML_BYTES_PER_VALUE 64
