/* Works out how a target is reached, from the options, and from the environment as its product's own client reads it.
 */
#pragma once

#include "core/target_list.h"

/* Reads a token or a password that is all of a file. White space around it is dropped. */
struct error *credentials_read_file(struct arena *arena, const char *path, const char **secret) MUST_USE;

/* Trims `*secret`, and refuses one that could not stand in a header. An empty one becomes NULL. */
struct error *credentials_check(struct arena *arena, const char **secret) MUST_USE;

/* The value of one of the product's variables, or NULL where it is unset or empty. */
const char *credentials_variable(const struct service *service, enum variable variable);

/* The way to the target if it is that product, with no token or password. */
struct http_access credentials_route(const struct target *target, const struct service *service);

/* Adds the token and the password that the user gave, for the requests that find out the target's product.
 * False if there is neither, or if they may be another target's. */
bool credentials_add_given(const struct target_list *targets, const struct target *target, struct http_access *access);

/* Adds to the target's access those, or else its product's own, as far as connect/credential_policy.h allows.
 * One that was discovered gets them only as docs/fleets.md says, and after the member that told of it. */
struct error *credentials_add_all(const struct target_list *targets, struct target *target) MUST_USE;

/* Tells the run's redactor of every secret that has been seen, whether it is sent or not. */
void credentials_protect(const struct target_list *targets, struct target *target);

/* The same for one "user:password", which may be NULL. */
void credentials_protect_login(struct redactor *redactor, const char *login);

/* Whether `text` spells that truth, as Go's strconv.ParseBool reads it. */
bool credentials_is_boolean(const char *text, bool truth);
