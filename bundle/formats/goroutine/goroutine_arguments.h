/* The addresses among the arguments that a Go traceback prints for each frame. They tell one lock from another. */
#pragma once

#include "model/profile.h"

/* Appends to the profile's `refs`. `lines` has one for each of `depth` frames, such as "(0xc000012340, {0x1?, _})". */
void goroutine_arguments_add(struct profile *profile, struct bytes lines, size_t depth);
