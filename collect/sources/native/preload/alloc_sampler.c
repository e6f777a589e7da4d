#include "sources/native/preload/alloc_sampler.h"

#include <unistd.h>

#include "sources/native/preload/attach.h"
#include "sources/native/preload/stack_copy.h"

_Thread_local size_t alloc_sampler_countdown;
struct address_set alloc_sampler_blocks;

static _Thread_local uint64_t random_state;
static _Atomic uint64_t seed;
static struct address_set mappings;
static struct heap_channel *channel;

static bool is_connected(void) {
    return channel && !channel->closed && attach_pid();
}

/* Appends to the channel's ring, or returns false if it is full. A lost free would look like a leak, so allocations
 * may fill only half of it. */
static bool send_event(struct channel_event event) {
    uint64_t capacity = event.kind == CHANNEL_ALLOCATED ? CHANNEL_RECORDS / 2 : CHANNEL_RECORDS;
    event.pid = attach_pid();
    uint64_t position = channel->head;
    do {
        if ((int64_t)(position - channel->tail) >= (int64_t)capacity)
            return false;
    } while (!atomic_compare_exchange_weak(&channel->head, &position, position + 1));
    struct channel_record *record = &channel->records[position % CHANNEL_RECORDS];
    record->event = event;
    record->written = position + 1;
    return true;
}

void alloc_sampler_start(bool own_malloc) {
    stack_copy_init();
    channel = attach_channel();
    if (!channel)
        return;
    send_event((struct channel_event){.kind = CHANNEL_STARTED});
    if (own_malloc)
        send_event((struct channel_event){.kind = CHANNEL_OWN_MALLOC});
}

/* SplitMix64. */
static uint64_t next_random(void) {
    random_state += 0x9e3779b97f4a7c15ULL;
    uint64_t bits = random_state;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9ULL;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebULL;
    return bits ^ bits >> 31;
}

/* Draws numbers for as long as each is below the one before, starting from `first`. */
static bool descending_run_is_odd(uint64_t first) {
    bool is_odd = true;
    uint64_t last = first;
    for (uint64_t next = next_random(); next < last; next = next_random()) {
        is_odd = !is_odd;
        last = next;
    }
    return is_odd;
}

/* The bytes until the next sample, exponentially distributed. Von Neumann's method needs no logarithm, and so neither
 * libm nor the floating-point state: it accepts a uniform fraction if the descending run that starts with it has an
 * odd length, and adds one whole period for each rejection. */
static size_t next_gap(void) {
    for (size_t whole_periods = 0;; whole_periods++) {
        uint64_t fraction = next_random();
        if (descending_run_is_odd(fraction))
            return whole_periods * CHANNEL_PERIOD + fraction / (UINT64_MAX / CHANNEL_PERIOD) + 1;
    }
}

static bool should_sample(size_t size) {
    if (!random_state) {
        uint64_t thread_seed = ++seed;
        random_state = (uintptr_t)&random_state ^ (thread_seed << 48);
        alloc_sampler_countdown = next_gap();
    }
    if (size < alloc_sampler_countdown) {
        alloc_sampler_countdown -= size;
        return false;
    }
    alloc_sampler_countdown = next_gap();
    return is_connected();
}

/* Claims a stack slot, or returns -1. It takes the lowest free one, so that few of them ever become resident. */
static int acquire_stack(void) {
    for (int word = 0; word < CHANNEL_STACKS / 64; word++) {
        for (uint64_t vacant = ~channel->stacks_in_use[word]; vacant; vacant = ~channel->stacks_in_use[word]) {
            uint64_t lowest_bit = vacant & -vacant;
            uint64_t before = atomic_fetch_or(&channel->stacks_in_use[word], lowest_bit);
            if (!(before & lowest_bit))
                return word * 64 + __builtin_ctzll(lowest_bit);
        }
    }
    return -1;
}

static bool send_sample(void *start, size_t size, const void *program_frame) {
    int stack = acquire_stack();
    if (stack < 0)
        return false;
    stack_copy(&channel->stacks[stack], program_frame);
    if (send_event((struct channel_event){(uintptr_t)start, size, .kind = CHANNEL_ALLOCATED, .stack = (uint16_t)stack}))
        return true;
    channel_release_stack(channel, (unsigned)stack);
    return false;
}

static void send_release(enum channel_kind kind, void *start, size_t size) {
    if (is_connected() && !send_event((struct channel_event){(uintptr_t)start, size, .kind = (uint16_t)kind}))
        channel->lost_releases++;
}

void alloc_sampler_sample_block(void *block, size_t size, const void *program_frame) {
    if (!block || !should_sample(size))
        return;
    if (address_set_add(&alloc_sampler_blocks, block) && send_sample(block, size, program_frame))
        return;
    address_set_remove(&alloc_sampler_blocks, block);
    channel->lost_samples++;
}

void alloc_sampler_release_block(void *block) {
    if (address_set_remove(&alloc_sampler_blocks, block))
        send_release(CHANNEL_FREED, block, 0);
}

static size_t round_to_pages(size_t size) {
    size_t page = (size_t)getpagesize();
    return (size + page - 1) / page * page;
}

void alloc_sampler_on_mmap(void *start, size_t size, const void *program_frame) {
    address_set_remove(&mappings, start);
    address_set_add(&mappings, start);
    if (should_sample(round_to_pages(size)) && !send_sample(start, round_to_pages(size), program_frame))
        channel->lost_samples++;
}

bool alloc_sampler_on_munmap(void *start, size_t size) {
    send_release(CHANNEL_UNMAPPED, start, round_to_pages(size));
    return address_set_remove(&mappings, start);
}
