/* Tells generated tokens from names that a person chose.
 *
 * Shannon entropy can't do this, because a long identifier has as much as a token. Two other measures can. A name
 * consists mostly of pronounceable runs of letters, and it seldom changes between upper case, lower case and digits.
 * In random base62, about 60% of the bytes are such a change, and only about 10% of the letters are in such runs. */
#pragma once

#include "base/bytes.h"

/* Letters, digits, and the punctuation of base64, base64url and percent-encoding. The padding "=" is not included. */
bool randomness_is_key_byte(char c);

/* Returns the longest prefix of `text` that could be base64 or hex, including its padding. */
struct bytes randomness_leading_key(struct bytes text);

/* Whether it is random and uses both cases, like base64 and most tokens. Most hashes and ids use one case. */
bool randomness_is_mixed_case(struct bytes value);

/* Whether it is random in both cases, long hex, or random letters of one case mixed with digits. A UUID is not. */
bool randomness_is_key(struct bytes value);

bool randomness_is_uuid(struct bytes value);

/* Whether it is base64 of printable text, as in a Kubernetes secret or HTTP Basic authentication. */
bool randomness_is_encoded_text(struct bytes value);

/* Whether it consists mostly of words, like "web-server-01" or "ReadBlockV2". */
bool randomness_is_name(struct bytes value);
