/* Folded stacks, as flamegraph.pl reads them: a line of "root;…;leaf COUNT" for each stack. Frame names are kept as
 * they are written. Counts may be fractions, and difffolded.pl writes two on each line.
 *
 * This folder holds the text profiles whose reader is a single file. */
#pragma once

#include "formats/common/format.h"

extern const struct format folded_format;
