/* What addresses and host names look like, and what only resembles them. */
#pragma once

#include "base/bytes.h"

/* Whether a name can start at `at`: after punctuation, an escape such as \n or %2F, or a colour code. */
bool host_syntax_starts_name(struct bytes text, size_t at);

/* The four numbers that `text` starts with; else empty. */
struct bytes host_syntax_ipv4(struct bytes text, char separator);

/* The hex digits and colons that `text` starts with, if it has two colons or more; else empty. */
struct bytes host_syntax_hex_groups(struct bytes text);

bool host_syntax_is_mac(struct bytes text);

/* Whether it tells where a machine is, unlike loopback, a netmask or a multicast group. */
bool host_syntax_is_identifying_ipv4(struct bytes address);
bool host_syntax_is_identifying_ipv6(struct bytes address);

/* A label that says nothing about anyone, such as "com", "consul" or "db". It needs no stand-in. */
bool host_syntax_is_generic_label(struct bytes label);

bool host_syntax_is_top_level_domain(struct bytes label);

/* Under a domain that programs name by themselves, such as k8s.io. */
bool host_syntax_is_public_domain(struct bytes name);

/* The run without white space or quotes around `name`, which is part of `text`. */
struct bytes host_syntax_token_around(struct bytes text, struct bytes name);

/* Whether `name` is part of a function's name or a source file's path. Those must match the profiles', which stay. */
bool host_syntax_is_in_code(struct bytes text, struct bytes name);
