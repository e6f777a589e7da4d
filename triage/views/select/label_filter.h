/* A condition on a sample's labels, written as for pprof's -tagfocus:
 *
 *     route=^/cart,^/pay     the label `route` matches one of these
 *     cart,user:7            each of these matches some label, written as KEY:VALUE
 *     bytes=1kb:4kb          a number in that range; either end, and the key, may be left out
 */
#pragma once

#include "base/error.h"
#include "model/pool.h"

struct label_filter;

/* The filter lives in `arena`. NULL `text` gives a NULL filter. */
struct error *label_filter_compile(struct arena *arena, const struct pool *pool, const char *text,
                                   struct label_filter **filter) MUST_USE;

/* The result for each label set is cached. */
bool label_filter_matches(struct label_filter *filter, labels_id labels);
