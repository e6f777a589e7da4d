/* Classifies functions by the patterns under `frames` in the rule files: their roles, what they wait for, and the kind
 * of work that they do. rules/frames.yaml describes the roles and the wait classes. */
#pragma once

#include "facts/stacks/function_name.h"
#include "model/wait_marker.h"
#include "parse/yaml.h"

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
    ROLE_LONG_POLL,
    ROLE_CLEANUP,
    ROLE_TEST,
    ROLE_NETWORK,
    ROLE_INTERPRETER,
    ROLE_COUNT
};

static inline bool roles_has(unsigned roles, enum role role) {
    return roles >> role & 1;
}

/* The order matters: waits from WAIT_CALL on should be brief, and those from WAIT_LOCK on are locks. */
enum wait_class {
    WAIT_BUSY,
    WAIT_PAUSE,
    WAIT_REST,
    WAIT_PEER,
    WAIT_CALL,
    WAIT_SEND,
    WAIT_POOL,
    WAIT_LOCK,
    WAIT_READ_LOCK,
    WAIT_WRITE_LOCK,
};

struct wait_reason {
    const char *name;
    enum wait_class class;
    uint32_t id; /* unique for each name, from 1 */
};

struct roles;

/* The result is allocated in `arena`, and borrows the YAML nodes that are added to it. */
struct roles *roles_new(struct arena *arena);

/* Adds one file's `frames`. roles_finish compiles the users' patterns, so that a mistake is reported at once. Built-in
 * patterns are compiled when their language is first used. */
struct error *roles_add(struct roles *roles, const struct yaml_node *frames, bool built_in) MUST_USE;
struct error *roles_finish(struct roles *roles) MUST_USE;

/* A bit for each role that the function has. */
unsigned roles_of(const struct roles *roles, enum language language, struct bytes function);

/* What a stack waits for if it ends below this function, or NULL. Pass a dump's state as "[state]". */
const struct wait_reason *roles_wait(const struct roles *roles, enum language language, struct bytes function);

/* The wait that a marker of this kind stands for, or NULL. */
const struct wait_reason *roles_wait_of_kind(const struct roles *roles, enum wait_kind kind);

/* The kind of work that this function does, such as "regular expressions", or NULL. */
const char *roles_work(const struct roles *roles, enum language language, struct bytes function);

/* The library handle, such as "gRPC client connection", that a goroutine in this function keeps open, or NULL. */
const char *roles_handle_kept(const struct roles *roles, enum language language, struct bytes function);

/* The handle that this function opens, or NULL. */
const char *roles_handle_opened(const struct roles *roles, enum language language, struct bytes function);
