/* Extracts the addresses from the arguments that a Go traceback prints for each frame. The diagnosis uses them to tell
 * one lock or channel from another. */
#pragma once

#include "model/profile.h"

/* Appends to the profile's `refs`. `lines` has a line for each of `depth` frames, such as "(0xc000012340,
 * {0x1?, _})". */
void goroutine_arguments_add(struct profile *profile, struct bytes lines, size_t depth);
