/* Masks label values so that different values get different masks.
 *
 * A label's value is part of the identity of a series, so plain asterisks would merge series. The first value of each
 * length becomes asterisks, and later ones end in a base62 serial number: ********, *******1, *******2. A value gets
 * the same mask in every file. */
#pragma once

#include "base/interner.h"
#include "base/vec.h"

/* The serial numbers assigned so far. Only hashes of the values are kept. */
struct label_serials {
    uint64_t seed;
    struct interner *hashes;
    VEC(uint32_t) by_id;          /* the serial number, by the hash's id */
    VEC(uint32_t) used_by_length; /* how many values of each length have one */
};

void label_mask_init(struct label_serials *serials);
void label_mask_free(struct label_serials *serials);

/* Whether the text between `behind` and `ahead` is in a Prometheus label, a JSON map of labels, a metric's name in
 * JSON, or a JSON key. */
bool label_mask_applies(struct bytes behind, struct bytes ahead);

/* Whether `text` is already such a mask. */
bool label_mask_matches(struct bytes text);

/* Writes the mask of `value` to `out`. It has the same length, and the two may be the same memory. */
void label_mask_write(struct label_serials *serials, struct bytes value, char *out);
