/* Counts and times by stack, which become a trace's profiles. Stacks and strings are the dictionary's. */
#pragma once

#include "formats/format.h"
#include "formats/go_trace/dictionary.h"

/* What a goroutine is doing. Those from ACTIVITY_SYNC on are blocked. */
enum activity {
    ACTIVITY_GONE,
    ACTIVITY_RUNNING,
    ACTIVITY_RUNNABLE,
    ACTIVITY_SYSCALL,
    ACTIVITY_SYNC,
    ACTIVITY_NET,
    ACTIVITY_GC,
    ACTIVITY_OTHER, /* asleep, or blocked since before the trace */
    ACTIVITY_COUNT
};

struct account_key {
    uint32_t kind; /* of the profile */
    uint32_t stack;
    uint32_t other;  /* wakeup: the waiter's stack. spawn, activity: the goroutines' function */
    uint32_t detail; /* wakeup, pause: the reason. activity: which one, or ACTIVITY_GONE to count the goroutines */
};

struct account {
    struct account_key key;
    uint64_t count, time, holding;
};

enum { ACCOUNTS_RECENT = 4096 };

struct accounts {
    struct interner *keys;
    VEC(struct account) all;          /* the first takes what is past the limit, and is not published */
    uint32_t recent[ACCOUNTS_RECENT]; /* nearly every event books something, and most do so where one just did */
    bool full;
};

void accounts_init(struct accounts *accounts);
void accounts_free(struct accounts *accounts);

uint32_t accounts_open(struct accounts *accounts, struct account_key key);

/* Counts one more, which took `time`. The address is good until the next call. */
static inline struct account *accounts_book(struct accounts *accounts, struct account_key key, uint64_t time) {
    uint32_t *recent =
        &accounts->recent[(key.stack * 13 + key.other * 1021 + key.detail * 67 + key.kind) % ACCOUNTS_RECENT];
    if (memcmp(&accounts->all.items[*recent].key, &key, sizeof key) != 0)
        *recent = accounts_open(accounts, key);
    struct account *account = &accounts->all.items[*recent];
    account->count++;
    account->time += time;
    return account;
}

/* An empty profile of one of a trace's kinds, with its sample types. */
struct profile *accounts_new_profile(struct pool *pool, enum profile_kind kind, int64_t start, int64_t duration);

void accounts_publish(const struct accounts *accounts, struct dictionary *dictionary, int64_t start, int64_t duration,
                      struct sink *sink);
