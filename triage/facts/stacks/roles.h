/* What each function is to a diagnosis, as the `frames` of rule files say: rules/frames.yaml describes the roles. */
#pragma once

#include "base/document.h"

enum role {
    ROLE_RUNTIME,
    ROLE_LIBRARY,
    ROLE_FRAMEWORK,
    ROLE_APPLICATION,
    ROLE_ENTRY,
    ROLE_SERVING,
    ROLE_MIDDLEWARE,
    ROLE_HANDLER,
    ROLE_GC,
    ROLE_ECHO,
    ROLE_COLLECTOR,
    ROLE_COUNT
};

enum wait_class {
    WAIT_BUSY,       /* in the middle of something */
    WAIT_PAUSE,      /* at rest in a goroutine's own loop, and busy anywhere below it */
    WAIT_REST,       /* until there is something to do */
    WAIT_PEER,       /* as WAIT_PAUSE, for the other end of a connection */
    WAIT_POOL,       /* for one of a few resources */
    WAIT_LOCK,       /* for a lock that one holds at a time */
    WAIT_READ_LOCK,  /* to read, under a lock that many may hold */
    WAIT_WRITE_LOCK, /* to write, under such a lock */
};

struct wait {
    const char *name;
    enum wait_class class;
    uint32_t number; /* its own, from 1 */
};

struct roles;

/* It lives in `arena`, and borrows the nodes that it is given. */
struct roles *roles_new(struct arena *arena);

/* Adds one file's `frames`. Call roles_finish after the last. */
struct error *roles_add(struct roles *roles, const struct node *frames) MUST_USE;
struct error *roles_finish(struct roles *roles) MUST_USE;

/* A bit for each role that the function has. */
unsigned roles_of(const struct roles *roles, struct bytes function);

/* What a stack that ends under this function waits for; NULL if it says nothing about that. */
const struct wait *roles_wait(const struct roles *roles, struct bytes function);

/* What the time under this function goes to, such as "regular expressions"; or NULL. */
const char *roles_work(const struct roles *roles, struct bytes function);
