/* Decides which targets may be sent a token or a password. credentials.c finds and adds them. */
#pragma once

#include "core/target_list.h"

/* Whether the listener of a target that was found on a default port can be trusted. Any local user can bind such a
 * port and answer like the product. It is trusted if its certificate was verified, or if its socket and its process
 * belong to root, to our user, to the user who ran sudo, or to the account that is named after the product. */
bool credential_policy_trusts_listener(const struct target *target);

/* The same check without the search for the process, so it is cheap enough for each new connection. */
bool credential_policy_trusts_socket(const struct target *target);

/* Returns why the token from --token or CPROF_TOKEN is not for this target, as a clause; or NULL if it is. Every
 * target's product must be known. */
const char *credential_policy_token_objection(const struct target_list *targets, const struct target *target);

/* Whether the password from --basic-auth or CPROF_BASIC_AUTH is for this target. */
bool credential_policy_allows_login(const struct target_list *targets, const struct target *target);

/* Whether the given token may be sent with the probes that detect a target's product. */
bool credential_policy_allows_probes(const struct target_list *targets, const struct target *target);
