/* Compares a target with its peers: the bundle's other targets that run the same program in the same role. */
#pragma once

#include "facts/facts.h"

/* Sets `peers` in each of the facts, which must be of one bundle and share an arena. */
void peers_assign(struct facts **all, size_t count);

extern const struct fact_table peers_table;
