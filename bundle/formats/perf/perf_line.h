/* Parsers for the two kinds of line in `perf script` output: the header of a sample, and a frame. Lines must be
 * trimmed, except where noted. */
#pragma once

#include "base/bytes.h"

/* "COMM [PID/]TID [CPU] TIME: PERIOD EVENT: …". Any field may be missing, but not both TIME and EVENT. */
struct perf_sample_header {
    struct bytes thread, event; /* may be empty */
    struct bytes rest;          /* a tracepoint's fields, or the only frame */
    int64_t pid, tid, period;   /* -1: not given */
    double seconds;             /* negative: not given */
};

bool perf_line_header(struct bytes line, struct perf_sample_header *header);

/* Parses any untrimmed line as a header. It is for output with neither TIME nor EVENT, or with no ids before EVENT. */
void perf_line_bare_header(struct bytes line, struct perf_sample_header *header);

/* Returns an untrimmed line from its address on, which is recognized by perf's padding. Empty if it has no address. */
struct bytes perf_line_from_address(struct bytes line);

/* "ADDRESS SYMBOL (OBJECT)", where all but the address may be missing. */
struct perf_frame {
    uint64_t address;
    struct bytes symbol, object;
};

bool perf_line_frame(struct bytes line, struct perf_frame *frame);
