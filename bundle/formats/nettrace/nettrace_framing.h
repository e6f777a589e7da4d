/* Finds the blocks of a .NET trace. Versions 4 and 5 frame them as serialized objects, each with the name of its type.
 * Version 6 gives each block a size and a kind. */
#pragma once

#include "formats/nettrace/nettrace_file.h"

/* Reads the whole trace, and calls `file->on_event` for each event. The events of one thread come in order of time. */
struct error *nettrace_framing_read(struct nettrace_file *file) MUST_USE;
