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

/* A lost release would look like a leak, so half of the ring is kept for those. */
static bool send_event(struct channel_event event) {
    uint64_t room = event.kind == CHANNEL_ALLOCATED ? CHANNEL_RECORDS / 2 : CHANNEL_RECORDS;
    event.pid = attach_pid();
    uint64_t position = channel->head;
    do {
        if ((int64_t)(position - channel->tail) >= (int64_t)room)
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
    if (channel)
        send_event((struct channel_event){.kind = CHANNEL_STARTED});
    if (channel && own_malloc)
        send_event((struct channel_event){.kind = CHANNEL_OWN_MALLOC});
}

/* SplitMix64. */
static uint64_t next_random(void) {
    uint64_t bits = random_state += 0x9e3779b97f4a7c15ULL;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9ULL;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebULL;
    return bits ^ bits >> 31;
}

/* Exponential, by von Neumann's method: it needs no logarithm, so neither libm nor the floating-point state. */
static size_t next_gap(void) {
    for (size_t whole = 0;; whole += CHANNEL_PERIOD) {
        uint64_t first = next_random();
        bool odd = true;
        for (uint64_t last = first, next; (next = next_random()) < last; last = next)
            odd = !odd;
        if (odd)
            return whole + first / (UINT64_MAX / CHANNEL_PERIOD) + 1;
    }
}

static bool should_sample(size_t size) {
    if (!random_state) {
        random_state = (uintptr_t)&random_state ^ ++seed << 48;
        alloc_sampler_countdown = next_gap();
    }
    bool chosen = size >= alloc_sampler_countdown;
    alloc_sampler_countdown = chosen ? next_gap() : alloc_sampler_countdown - size;
    return chosen && is_connected();
}

/* The lowest that is free, so that few are ever resident; or -1. */
static int acquire_stack(void) {
    for (int word = 0; word < CHANNEL_STACKS / 64; word++) {
        for (uint64_t vacant; (vacant = ~channel->stacks_in_use[word]);) {
            uint64_t bit = vacant & -vacant;
            if (!(atomic_fetch_or(&channel->stacks_in_use[word], bit) & bit))
                return word * 64 + __builtin_ctzll(bit);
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
