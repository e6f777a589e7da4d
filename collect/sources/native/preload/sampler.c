#include "sources/native/preload/sampler.h"

#include <unistd.h>

#include "sources/native/preload/attach.h"
#include "sources/native/preload/stack_copy.h"

_Thread_local size_t sampler_countdown;
struct watched sampler_blocks;

static _Thread_local uint64_t random_state;
static _Atomic uint64_t seed;
static struct watched mappings;
static struct channel *channel;

static bool is_heard(void) {
    return channel && !channel->closed && attach_pid();
}

/* A lost release would look like a leak, so half of the ring is kept for those. */
static bool send(struct channel_event event) {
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

void sampler_start(bool own_malloc) {
    stack_copy_init();
    channel = attach_channel();
    if (channel)
        send((struct channel_event){.kind = CHANNEL_STARTED});
    if (channel && own_malloc)
        send((struct channel_event){.kind = CHANNEL_OWN_MALLOC});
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

static bool is_chosen(size_t size) {
    if (!random_state) {
        random_state = (uintptr_t)&random_state ^ ++seed << 48;
        sampler_countdown = next_gap();
    }
    bool chosen = size >= sampler_countdown;
    sampler_countdown = chosen ? next_gap() : sampler_countdown - size;
    return chosen && is_heard();
}

/* The lowest that is free, so that few are ever resident; or -1. */
static int take_stack(void) {
    for (int word = 0; word < CHANNEL_STACKS / 64; word++) {
        for (uint64_t vacant; (vacant = ~channel->stacks_taken[word]);) {
            uint64_t bit = vacant & -vacant;
            if (!(atomic_fetch_or(&channel->stacks_taken[word], bit) & bit))
                return word * 64 + __builtin_ctzll(bit);
        }
    }
    return -1;
}

static bool send_sample(void *start, size_t size, const void *program_frame) {
    int stack = take_stack();
    if (stack < 0)
        return false;
    stack_copy(&channel->stacks[stack], program_frame);
    if (send((struct channel_event){(uintptr_t)start, size, .kind = CHANNEL_ALLOCATED, .stack = (uint16_t)stack}))
        return true;
    channel_give_back_stack(channel, (unsigned)stack);
    return false;
}

static void send_release(enum channel_kind kind, void *start, size_t size) {
    if (is_heard() && !send((struct channel_event){(uintptr_t)start, size, .kind = (uint16_t)kind}))
        channel->lost_releases++;
}

void sampler_sample_block(void *block, size_t size, const void *program_frame) {
    if (!block || !is_chosen(size))
        return;
    if (watched_add(&sampler_blocks, block) && send_sample(block, size, program_frame))
        return;
    watched_remove(&sampler_blocks, block);
    channel->lost_samples++;
}

void sampler_release_block(void *block) {
    if (watched_remove(&sampler_blocks, block))
        send_release(CHANNEL_FREED, block, 0);
}

static size_t whole_pages(size_t size) {
    size_t page = (size_t)getpagesize();
    return (size + page - 1) / page * page;
}

void sampler_mapped(void *start, size_t size, const void *program_frame) {
    watched_remove(&mappings, start);
    watched_add(&mappings, start);
    if (is_chosen(whole_pages(size)) && !send_sample(start, whole_pages(size), program_frame))
        channel->lost_samples++;
}

bool sampler_unmapping(void *start, size_t size) {
    send_release(CHANNEL_UNMAPPED, start, whole_pages(size));
    return watched_remove(&mappings, start);
}
