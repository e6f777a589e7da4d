/* Escapes untrusted text for XML and HTML. */
#pragma once

#include <stdio.h>

#include "base/buffer.h"

/* Writes `text` so that it is safe in an element or a quoted attribute. Control characters are escaped too. */
void xml_escape_put(FILE *out, const char *text);
