/* Fixed bounds on what input may ask of us. Those that a user can move are in base/limit.h.
 * docs/limits.md states both. */
#pragma once

#include <stddef.h>

/* What the collector takes from another program: a JSON document, a YAML one, and a line. */
#define LIMIT_JSON_BYTES ((size_t)64 << 20)
#define LIMIT_YAML_BYTES ((size_t)4 << 20)
#define LIMIT_LINE_BYTES ((size_t)1 << 20)

#define LIMIT_SAMPLE_TYPES 64

/* A name that would be longer once demangled stays mangled. */
#define LIMIT_NAME_BYTES ((size_t)32 << 10)

/* Mappings of code in one process; those that the forks in a perf.data file inherit, together; a JIT's perf map. */
#define LIMIT_REGIONS 8192
#define LIMIT_FORKED_REGIONS 4000000
#define LIMIT_JIT_MAP_BYTES ((size_t)256 << 20)

/* Events in a perf.data file, and their ids: one for each thread and CPU. */
#define LIMIT_PERF_EVENTS 4096
#define LIMIT_PERF_EVENT_IDS 4000000

/* One block of a .NET trace. The runtime writes a hundredth of that. */
#define LIMIT_NETTRACE_BLOCK_BYTES ((size_t)16 << 20)

/* An event's or a binary's name, as it is shown for a perf.data file. */
#define LIMIT_PERF_NAME_BYTES 1024

/* Distinct templates, request patterns and seconds in one log file. Past these, lines are counted more coarsely. */
#define LIMIT_LOG_TEMPLATES 10000
#define LIMIT_LOG_SECONDS 200000

/* In one text file: the prefixes that are learned; the sources, such as pods, whose stacks can be interleaved; the
 * lines that are held at once to be put oldest first. */
#define LIMIT_TEXT_PREFIXES 100000
#define LIMIT_TEXT_SOURCES 256
#define LIMIT_TEXT_REVERSED_BYTES ((size_t)128 << 20)

/* NULs at the start of a file that is not named like a log. */
#define LIMIT_LEADING_NUL_BYTES ((size_t)256 << 20)

/* The processes in loose logs whose dumps become further targets. */
#define LIMIT_LOG_PROCESSES 15

/* The zeros that are added for windows in which a counter did not move. */
#define LIMIT_FILLED_WINDOWS 4000000

/* What the collector copies from this machine: of one log, or under one --include; of that, from before the run. */
#define LIMIT_COPIED_BYTES ((size_t)512 << 20)
#define LIMIT_PAST_LOG_BYTES ((size_t)64 << 20)

/* .NET traces: a burst of samples, and any other, before it is stopped; what may follow that; all of one process. */
#define LIMIT_DOTNET_BURST_BYTES ((size_t)4 << 20)
#define LIMIT_DOTNET_EVENTS_BYTES ((size_t)16 << 20)
#define LIMIT_DOTNET_RUNDOWN_BYTES ((size_t)256 << 20)
#define LIMIT_DOTNET_RUN_BYTES ((size_t)512 << 20)

/* From a JVM: its file of counters, which is as large as it can be made; one answer; the classes kept of a histogram.
 */
#define LIMIT_JVM_COUNTERS_BYTES ((size_t)2 << 20)
#define LIMIT_JVM_REPLY_BYTES ((size_t)64 << 20)
#define LIMIT_JVM_CLASSES 100

/* In one run of the collector. */
#define LIMIT_TARGETS 1000

/* The entries of a manifest's `events`. */
#define LIMIT_RUN_EVENTS 10000

/* A manifest's ticket, note or trigger is cut here. */
#define LIMIT_REMARK_BYTES ((size_t)8 << 10)

/* Rules, check topics and metric names in all rule files together, and the names under one `let`. */
#define LIMIT_RULE_ENTRIES 2000
#define LIMIT_CASE_SNAPSHOTS 100
#define LIMIT_CASE_LINES 100000   /* a line counts once more for each KiB */
#define LIMIT_CASE_VALUES 1000000 /* counted as in YAML, for each snapshot */

/* What an HTML page holds. Its targets share the first four. */
#define LIMIT_PAGE_FRAMES 500000  /* in one profile's tree of stacks */
#define LIMIT_PAGE_VALUES 1000000 /* of one profile, over all its windows or snapshots */
#define LIMIT_PAGE_ROWS 300       /* goroutine groups in each order, log templates of each level, requests */
#define LIMIT_PAGE_SERIES 1500
#define LIMIT_PAGE_PIECES 120 /* windows or snapshots of one profile */
#define LIMIT_PAGE_POINTS 240 /* of one series */
#define LIMIT_PAGE_SETS 8     /* profiles of one kind that differ in their sample types */
#define LIMIT_PAGE_GROUP_DEPTH 128
#define LIMIT_PAGE_FILES 10000

/* Rows of a flame graph. */
#define LIMIT_FLAME_DEPTH 1024

#define LIMIT_EXPRESSION_DEPTH 200
#define LIMIT_EXPRESSION_PARTS 2000 /* counting each use of a name in full */
#define LIMIT_EXPRESSION_STEPS \
    5000000 /* of one call over a table, in one world: its parts times the rows it visits \
             */

/* Each so many bytes of a text count as one more value in a YAML file. */
#define LIMIT_YAML_WORD 64
