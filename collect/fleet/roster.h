/* A product's list of its cluster's members, read as its service file says. The list is untrusted. */
#pragma once

#include "base/vec.h"
#include "services/service.h"

/* Its texts are "" where the list does not have them. */
struct roster_entry {
    const char *name, *id, *version;
    const char *host;  /* fit for a URL: an IPv6 address has its brackets */
    const char *relay; /* the query that has another agent pass a request on to it; escaped */
    const struct roster *roster;
};

typedef VEC(struct roster_entry) roster_entries;

/* Appends those of the answer's members that belong on the roster. Their strings live in `arena`. */
struct error *roster_read(struct arena *arena, const struct roster *roster, struct bytes answer,
                          roster_entries *entries) MUST_USE;
