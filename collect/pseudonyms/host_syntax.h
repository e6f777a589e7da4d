/* Lexical checks for addresses and host names, and for text that only resembles them. */
#pragma once

#include "base/bytes.h"

/* Whether a name can start at `pos`: after punctuation, after an escape such as \n or %2F, or after a color code. */
bool host_syntax_starts_name(struct bytes text, size_t pos);

/* Returns the IPv4 address at the start of `text`, with that separator between its numbers. Empty if there is none. */
struct bytes host_syntax_ipv4(struct bytes text, char separator);

/* Returns the hex digits and colons at the start of `text`, without any port. Empty unless there are two colons. */
struct bytes host_syntax_hex_groups(struct bytes text);

bool host_syntax_is_mac(struct bytes text);

/* Whether the address identifies a machine. Loopback, netmasks and multicast groups don't. */
bool host_syntax_is_identifying_ipv4(struct bytes address);
bool host_syntax_is_identifying_ipv6(struct bytes address);

/* Whether a label identifies nobody, like "com", "consul" or "db". It needs no stand-in. */
bool host_syntax_is_generic_label(struct bytes label);

bool host_syntax_is_top_level_domain(struct bytes label);

/* Whether the name is under a domain that programs mention by themselves, such as k8s.io. */
bool host_syntax_is_public_domain(struct bytes name);

/* Extends `name`, which is part of `text`, in both directions to the nearest white space or quote. */
struct bytes host_syntax_token_around(struct bytes text, struct bytes name);

/* Whether `name` is part of a function name or a source path. Those are kept, to match the ones in profiles. */
bool host_syntax_is_in_code(struct bytes text, struct bytes name);
