/* Parsing and formatting of sizes, durations, percentages and counts. */
#pragma once

#include "base/bytes.h"

/* Parses a Go duration such as "2m", "1m30s" or "1.5s", or days as "2d", into nanoseconds. "0" needs no unit. */
bool units_parse_duration(struct bytes text, int64_t *duration);

/* Parses "512", "10MB" (powers of 1000), "10MiB" or "10M" (powers of 1024) into bytes. */
bool units_parse_size(struct bytes text, int64_t *size);

/* Returned by value, so `units_size(bytes).text` can be passed as an argument. */
struct units_text {
    char text[48];
};

struct units_text units_size(double bytes);       /* 512 B, 8.5 MiB, 104 MiB */
struct units_text units_seconds(double seconds);  /* CPU time or latency: 850µs, 12ms, 731.5s */
struct units_text units_duration(double seconds); /* elapsed time: 1.5s, 25s, 2m, 1m30s, 3h20m, 4d2h */
struct units_text units_percent(double share);    /* 0.43 gives 43.0% */
struct units_text units_number(double number);    /* 2,495; 6.0; 0.35 */

/* A faster equivalent of printf's "%.*f%s", for up to two decimals and a short suffix. */
struct units_text units_fixed(double number, int decimals, const char *suffix);
