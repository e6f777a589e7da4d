/* What input may ask of us. Sizes that come from a file are checked against these before memory is spent on them.
 * docs/limits.md states them for users. */
#pragma once

#include <stddef.h>

/* A file that has to be whole in memory, after inflating. */
#define LIMIT_PROFILE_BYTES ((size_t)1 << 30)
#define LIMIT_JSON_BYTES ((size_t)64 << 20)
#define LIMIT_YAML_BYTES ((size_t)4 << 20)

/* A longer line of text is cut here, and its rest is passed over. */
#define LIMIT_LINE_BYTES ((size_t)1 << 20)

#define LIMIT_STACK_FRAMES 65536
#define LIMIT_SAMPLE_TYPES 64

/* Frames and bytes of names that each byte of a pprof file may stand for, once its references are followed. */
#define LIMIT_PROFILE_GROWTH 64

/* A name that would be longer once demangled stays mangled. */
#define LIMIT_NAME_BYTES ((size_t)32 << 10)

/* Mappings of code in one process; those that the forks in a perf.data file inherit, together; a JIT's perf map. */
#define LIMIT_REGIONS 8192
#define LIMIT_FORKED_REGIONS 4000000
#define LIMIT_JIT_MAP_BYTES ((size_t)256 << 20)

/* Events in a perf.data file, and their ids: one for each thread and CPU. */
#define LIMIT_PERF_EVENTS 4096
#define LIMIT_PERF_EVENT_IDS 4000000

/* A .NET trace: one block; what is kept of one process, in stacks, names and sums for each second; its length. */
#define LIMIT_NETTRACE_BLOCK_BYTES ((size_t)16 << 20)
#define LIMIT_NETTRACE_KEPT_BYTES ((size_t)1 << 30)
#define LIMIT_NETTRACE_SECONDS 86400

/* A Go execution trace. One generation, or all of a trace from before Go 1.22, has to be whole in memory. */
#define LIMIT_TRACE_BYTES ((size_t)1 << 30)
#define LIMIT_TRACE_GOROUTINES 2000000 /* alive at once */
#define LIMIT_TRACE_THREADS 500000
#define LIMIT_TRACE_STACK_BYTES ((size_t)256 << 20) /* of its distinct stacks, frames and names */
#define LIMIT_TRACE_SAMPLES 2000000                 /* in all its profiles */

/* Goroutine dumps in one file. Of more, the first ones and the last are kept. */
#define LIMIT_DUMPS 10000

/* Archives and compression, one inside the other. */
#define LIMIT_NESTING 8
#define LIMIT_FOLDER_DEPTH 64
#define LIMIT_MEMBERS 200000 /* files in one input */
#define LIMIT_PATH_BYTES 1024

/* Of a pipe that has to be read twice, as it arrives. */
#define LIMIT_KEPT_INPUT_BYTES ((size_t)1 << 30)

/* Distinct templates, request patterns and seconds in one log file. Past these, lines are counted more coarsely. */
#define LIMIT_LOG_TEMPLATES 10000
#define LIMIT_LOG_SECONDS 200000

/* Distinct series in one file, and the zeros that are added for windows in which a counter did not move. */
#define LIMIT_SERIES 1000000
#define LIMIT_FILLED_WINDOWS 4000000

/* What the collector copies from this machine: of one log, or under one --include; of that, from before the run. */
#define LIMIT_COPIED_BYTES ((size_t)512 << 20)
#define LIMIT_PAST_LOG_BYTES ((size_t)64 << 20)

/* .NET traces: a burst of samples, and any other, before it is stopped; what may follow that; all of one process. */
#define LIMIT_DOTNET_BURST_BYTES ((size_t)4 << 20)
#define LIMIT_DOTNET_EVENTS_BYTES ((size_t)16 << 20)
#define LIMIT_DOTNET_RUNDOWN_BYTES ((size_t)256 << 20)
#define LIMIT_DOTNET_RUN_BYTES ((size_t)512 << 20)

/* In one run of the collector. */
#define LIMIT_TARGETS 1000

/* What `cprof-debug redact` unpacks to disk. */
#define LIMIT_REDACTED_BYTES (16ULL << 30)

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

#define LIMIT_YAML_DEPTH 64
#define LIMIT_YAML_NODES 1000000 /* counting each use of an alias in full, and each further LIMIT_YAML_WORD bytes */
#define LIMIT_YAML_WORD 64

/* Steps that one match of a regular expression may take. Past it, the text counts as not matching. */
#define LIMIT_REGEX_STEPS 1000000
