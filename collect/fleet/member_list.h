/* A product's list of its cluster's members, read as its service file says. The list is untrusted. */
#pragma once

#include "base/vec.h"
#include "services/service.h"

/* Its texts are "" where the list does not have them. */
struct cluster_member {
    const char *name, *id, *version;
    const char *host;  /* fit for a URL: an IPv6 address has its brackets */
    const char *relay; /* the query that has another agent pass a request on to it; escaped */
    const struct member_list *roster;
};

typedef VEC(struct cluster_member) cluster_members;

/* Appends those of the answer's members that belong on the roster. Their strings live in `arena`. */
struct error *member_list_parse(struct arena *arena, const struct member_list *roster, struct bytes answer,
                                cluster_members *entries) MUST_USE;
