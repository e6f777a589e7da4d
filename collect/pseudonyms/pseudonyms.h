/* Stand-ins for addresses and host names. docs/secrets.md describes them.
 *
 * It takes two passes, because a log can name a host before any file shows that the word is one. The first learns the
 * names (pseudonyms/find_hosts.c), then each gets a stand-in (assign.c), and the second replaces them
 * (replace_hosts.c). Both passes are hooks of a redactor, which takes them through gzip, pprof and traces. A stand-in
 * is as long as its name, so those formats stay valid. */
#pragma once

#include "redact/redact.h"

struct pseudonyms;

struct pseudonyms *pseudonyms_new(void);
void pseudonyms_free(struct pseudonyms *pseudonyms);
DEFINE_AUTO(pseudonyms, pseudonyms_free)

/* Their context is the pseudonyms. */
redact_hook pseudonyms_find, pseudonyms_replace;

/* Learns a name that is known to be a host's. */
void pseudonyms_add_host(struct pseudonyms *pseudonyms, struct bytes name);

/* Gives a stand-in to each name that has none. */
struct error *pseudonyms_assign(struct pseudonyms *pseudonyms) MUST_USE;
