/* Folded stacks: "root;…;leaf COUNT", with each frame taken as it is written. */
#pragma once

#include "formats/common/format.h"

extern const struct format folded_format;
