/* Constructors for the labels that readers attach to samples and series. */
#pragma once

#include "base/vec.h"
#include "model/pool.h"

typedef VEC(struct label) label_list;

static inline struct label label_with_text(struct pool *pool, const char *key, struct bytes text) {
    return (struct label){.key = pool_add_string(pool, bytes_of(key)), .text = pool_add_string(pool, text)};
}

static inline struct label label_with_number(struct pool *pool, const char *key, int64_t number) {
    return (struct label){.key = pool_add_string(pool, bytes_of(key)), .number = number};
}

/* The label set that holds only this label. It is the empty set if `text` is empty. */
static inline labels_id label_set_of_one(struct pool *pool, const char *key, struct bytes text) {
    struct label label = label_with_text(pool, key, text);
    return label.text ? pool_add_labels(pool, &label, 1) : 0;
}
