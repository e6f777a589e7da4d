/* Function names as people say them. */
#pragma once

#include "base/arena.h"

/* Drops the import path, and elides generic, template and call arguments:
 *
 *     example.com/shop/cart.(*Index[go.shape.string]).Get     cart.(*Index[…]).Get
 *     std::vector<std::string>::push_back(std::string&&)      std::vector<…>::push_back(…)
 *
 * The result is as untrusted as the name. */
const char *short_name_of(struct arena *arena, const char *name);
