/* The shared memory through which the preloaded sampler reports allocations to the collector.
 *
 * It is a ring with many producers, in any number of processes, and one consumer. A producer reserves a record by
 * advancing `head` with compare-and-swap, fills it in, and then sets its `written`. The collector advances `tail`.
 * Nobody waits, or holds a lock or an fd, so either side may die at any moment. The collector trusts nothing in it. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* "<System V id>:<token>:<the number of seccomp filters that the collector has>", in decimal. */
#define CHANNEL_VARIABLE "CPROF_HEAP_CHANNEL"

enum {
    CHANNEL_PERIOD = 512 << 10, /* the mean number of bytes from one sample to the next */
    CHANNEL_RECORDS = 1 << 17,
    CHANNEL_STACKS = 1024,
    CHANNEL_STACK_BYTES = 32 << 10,
};

enum channel_kind {
    CHANNEL_STARTED,    /* a program has been executed */
    CHANNEL_OWN_MALLOC, /* the program has its own malloc, which cannot be interposed */
    CHANNEL_ALLOCATED,
    CHANNEL_FREED,
    CHANNEL_UNMAPPED,
};

struct channel_event {
    uint64_t address, size;
    int32_t pid;
    uint16_t kind;
    uint16_t stack; /* for CHANNEL_ALLOCATED: an index into `stacks`, which the collector releases */
};

struct channel_record {
    _Atomic uint64_t written; /* its position in the stream plus one, once `event` is complete */
    struct channel_event event;
};

/* A copy of the top of a stack. The collector unwinds it, because an unwinder in the process would take locks that
 * its caller may hold. */
struct channel_stack {
    uint64_t return_address, stack_pointer, frame_pointer, length;
    uint64_t words[CHANNEL_STACK_BYTES / 8];
};

struct heap_channel {
    uint64_t token; /* System V ids are reused, so this identifies the segment */
    atomic_bool closed;
    _Atomic uint64_t head, tail;
    _Atomic uint64_t lost_samples, lost_releases;
    _Atomic uint64_t stacks_in_use[CHANNEL_STACKS / 64];
    struct channel_record records[CHANNEL_RECORDS];
    struct channel_stack stacks[CHANNEL_STACKS];
};

/* Reads the next number in a line, or returns 0. It avoids strtoull, whose symbol differs between glibc versions. */
static inline uint64_t channel_next_number(const char **text) {
    while (**text == ':' || **text == '\t')
        ++*text;
    uint64_t number = 0;
    for (; **text >= '0' && **text <= '9'; ++*text)
        number = 10 * number + (uint64_t)(**text - '0');
    return number;
}

/* Takes the text of /proc/PID/status. Before Linux 5.9, that says only whether there is any filter. */
static inline uint64_t channel_count_seccomp_filters(const char *status) {
    const char *line = strstr(status, "\nSeccomp_filters:");
    if (!line)
        line = strstr(status, "\nSeccomp:");
    if (!line)
        return 0;
    line = strchr(line, ':');
    return channel_next_number(&line);
}

static inline void channel_release_stack(struct heap_channel *channel, unsigned index) {
    channel->stacks_in_use[index / 64] &= ~(1ULL << index % 64);
}
