/* Parses a product's list of cluster members, as its product file describes it. The list is untrusted. */
#pragma once

#include "base/vec.h"
#include "services/service.h"

/* A string that the list does not have is "". */
struct cluster_member {
    const char *name, *id, *version;
    const char *host;  /* safe to put in a URL; an IPv6 address has its brackets */
    const char *relay; /* the escaped query that makes another agent forward a request to this member */
    const struct member_list *list_format;
};

typedef VEC(struct cluster_member) cluster_members;

/* Appends the members in `body` that pass the list's filters. Their strings are allocated in `arena`. */
struct error *member_list_parse(struct arena *arena, const struct member_list *list_format, struct bytes body,
                                cluster_members *members) MUST_USE;
