/* Tells what a generator made from what a person named. Entropy can't do that: a long identifier has as much as a
 * token. What differs is that a name is made of pronounceable runs of letters, and rarely changes between capitals,
 * small letters and digits. */
#pragma once

#include "base/bytes.h"

/* Letters, digits, and what base64, its URL form and percent-encoding add. Not the "=" that pads. */
bool randomness_is_key_byte(char c);

/* As much of the start of `text` as could be base64 or hex, with its padding. */
struct bytes randomness_leading_key(struct bytes text);

/* Random in both cases, as base64 and most tokens are, and as hashes and ids mostly are not. */
bool randomness_is_mixed_case(struct bytes value);

/* That, or long hex, or random letters of one case among digits. A UUID is not. */
bool randomness_is_key(struct bytes value);

bool randomness_is_uuid(struct bytes value);

/* Base64 of printable text, as in a Kubernetes secret or a Basic login. */
bool randomness_is_encoded_text(struct bytes value);

/* Whether words make up most of it, as in "web-server-01" or "ReadBlockV2". */
bool randomness_is_name(struct bytes value);
