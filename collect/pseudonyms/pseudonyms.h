/* Replaces IP addresses, MAC addresses and host names with stand-ins. docs/secrets.md describes the result.
 *
 * It takes two passes, because a log can mention a host before any file shows that the word is a host's name:
 *
 *     find_hosts.c      the first pass collects the names in the table of host_table.h
 *     assign.c          gives each one a stand-in, which mapping_file.h saves for later runs
 *     replace_hosts.c   the second pass replaces them
 *
 * Both passes are hooks of a redactor, which runs them on the text inside gzip, profiles and traces. A stand-in is as
 * long as its name, so those formats stay valid. host_syntax.h has the lexical checks that the passes share. */
#pragma once

#include "redact/redact.h"

struct pseudonyms;

struct pseudonyms *pseudonyms_new(void);
void pseudonyms_free(struct pseudonyms *pseudonyms);
DEFINE_AUTO(pseudonyms, pseudonyms_free)

/* The two passes. Their context is a struct pseudonyms. */
redact_hook pseudonyms_find, pseudonyms_replace;

/* Adds a name that is known to be a host's. */
void pseudonyms_add_host(struct pseudonyms *pseudonyms, struct bytes name);

/* Assigns a stand-in to each name that has none. */
struct error *pseudonyms_assign(struct pseudonyms *pseudonyms) MUST_USE;
