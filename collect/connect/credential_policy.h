/* Decides which targets may be sent a token or a password. connect/credentials.c finds and adds them. */
#pragma once

#include "core/target_list.h"

/* Whether what listens at the address of a target that was found on a usual port may be trusted: its certificate was
 * checked, or its socket and its process belong to root, to us, to whoever ran sudo, or to the account that is named
 * after the product. Any user of the machine can bind such a port and answer as the product does. */
bool credential_policy_trusts_listener(const struct target *target);

/* The same without the search for the process, so it is cheap enough for each connection. */
bool credential_policy_trusts_socket(const struct target *target);

/* Why the token from --token or CPROF_TOKEN is not for this target, as a clause; NULL if it is.
 * Every target's product must be known. */
const char *credential_policy_token_objection(const struct target_list *targets, const struct target *target);

/* The same question for the password from --basic-auth or CPROF_BASIC_AUTH. */
bool credential_policy_allows_login(const struct target_list *targets, const struct target *target);

/* Whether the given credentials may go with the requests that find out a target's product. */
bool credential_policy_allows_probes(const struct target_list *targets, const struct target *target);
