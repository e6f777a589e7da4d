/* Untrusted text inside XML or HTML. */
#pragma once

#include <stdio.h>

#include "base/buffer.h"

/* Writes `text`, made visible, so that it is only text in an element or in a quoted attribute. */
void xml_escape_put(FILE *out, const char *text);
