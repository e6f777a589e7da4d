/* A target beside its peers: the bundle's other targets that run the same program in the same role. */
#pragma once

#include "facts/facts.h"

/* Sets each one's `peers`. All are of one bundle, and live in one arena. */
void peers_assign(struct facts **all, size_t count);

extern const struct fact_table peers_table;
