/* A label's value is part of the identity of a series, so two that differ must differ when masked. The first value of
 * each length becomes stars, and each other one stars and a serial number: ********, *******1, *******2. A value gets
 * the same mask in every file. */
#pragma once

#include "redact/scan/redactor_state.h"

/* Whether `span` is in a Prometheus label, a JSON map of labels, a metric's name in JSON, or a JSON key.
 * `behind` and `ahead` are the text on either side of it. */
bool label_mask_applies(struct bytes behind, struct bytes ahead);

/* Whether `text` is such a mask. */
bool label_mask_matches(struct bytes text);

/* Writes the mask of `value`, which is as long, to `out`. The two may be the same memory. */
void label_mask_write(struct redactor *redactor, struct bytes value, char *out);
