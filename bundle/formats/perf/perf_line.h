/* The two kinds of line in `perf script` output, each recognised by itself. Lines come trimmed. */
#pragma once

#include "base/bytes.h"

/* "COMM [PID/]TID [CPU] TIME: PERIOD EVENT: …", where any but one of TIME and EVENT may be missing. */
struct perf_sample_header {
    struct bytes thread, event; /* may be empty */
    struct bytes rest;          /* a tracepoint's fields, or the only frame */
    int64_t pid, tid, period;   /* -1: not given */
    double seconds;             /* negative: not given */
};

bool perf_line_header(struct bytes line, struct perf_sample_header *heading);

/* Any line as a heading, for output that has neither TIME nor EVENT, or no ids before EVENT. It is not trimmed. */
void perf_line_bare_header(struct bytes line, struct perf_sample_header *heading);

/* What an untrimmed line holds from the column on that perf pads for an address. It is empty if there is none. */
struct bytes perf_line_from_address(struct bytes line);

/* "ADDRESS SYMBOL (OBJECT)", where all but the address may be missing. */
struct perf_frame {
    uint64_t address;
    struct bytes symbol, object;
};

bool perf_line_frame(struct bytes line, struct perf_frame *frame);
