/* A run's targets. The code that finds targets and connects to them works on this list; a source sees only its own. */
#pragma once

#include "core/reporter.h"
#include "core/target.h"
#include "services/catalog.h"

struct target_list {
    struct run_context *context;
    struct reporter *reporter;
    const struct catalog *catalog; /* the products that a target may turn out to be */

    /* The fields of a VEC, so that vec_each works. The list owns the targets. */
    struct target **items;
    size_t count, capacity;
};

struct target *target_list_add_address(struct target_list *targets, const struct address *address);

/* Adds a target on this machine, with no address and no process yet. */
struct target *target_list_add_local(struct target_list *targets);

/* Frees one target. The others keep their order. */
void target_list_remove(struct target_list *targets, size_t index);

void target_list_release(struct target_list *targets);

/* Once the list is final: gives each target its name and folder, and chooses the owner of the local files. */
void target_list_finalize(struct target_list *targets);
