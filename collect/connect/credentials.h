/* Finds a target's TLS settings, token and password: in the options, or else in the environment variables that its
 * product's own client reads. */
#pragma once

#include "core/target_list.h"

/* Trims `*secret`, and refuses one that can't be sent in a header. An empty one becomes NULL. */
struct error *credentials_check(struct arena *arena, const char **secret) MUST_USE;

/* Reads a file that holds only a token or a password, and checks it the same way. */
struct error *credentials_read_file(struct arena *arena, const char *path, const char **secret) MUST_USE;

/* The value of one of the product's environment variables, or NULL if it is unset or empty. */
const char *credentials_variable(const struct service *service, enum variable variable);

/* The name of the variable from which the product's own client would take its address, or NULL if it has none. */
const char *credentials_address_variable(const struct service *service);

/* Whether Go's strconv.ParseBool reads `text` as `value`. */
bool credentials_is_boolean(const char *text, bool value);

/* How to reach the target if it is that product. The result has no token or password. It has the product's extra
 * headers if the product's variables name this address, because a gateway may refuse even a probe without them. */
struct http_access credentials_route(const struct target *target, const struct service *service);

/* Adds the token and the password that the user gave, for the probes that detect the target's product. Returns false
 * if there is neither, or if they could be meant for another target. */
bool credentials_add_given(const struct target_list *targets, const struct target *target, struct http_access *access);

/* Adds those to the target's own access, or else its product's, as far as credential_policy.h allows. A discovered
 * target gets them only as docs/fleets.md describes, and must come after its seed. */
struct error *credentials_add_all(const struct target_list *targets, struct target *target) MUST_USE;

/* Has the run's redactor mask every secret that was found for the target, whether it is sent or not. */
void credentials_protect(const struct target_list *targets, struct target *target);

/* The same for one "user:password", which may be NULL. */
void credentials_protect_login(struct redactor *redactor, const char *login);
