/* One spelling for a Python or JavaScript function, whichever tool named it: "NAME (FILE)", as in
 * "Cart.total (/srv/shop/cart.py)" and "render (/srv/shop/page.js:12)". Many JavaScript functions have no name, so
 * theirs includes the line on which they start. */
#pragma once

#include "base/buffer.h"

enum script_language { SCRIPT_NONE, SCRIPT_PYTHON, SCRIPT_JAVASCRIPT };

struct script_function {
    enum script_language language;
    struct bytes function, file; /* borrowed; the file is without its line */
};

/* What stands for the file of a function that is built into V8. */
#define SCRIPT_BUILT_IN "native"

/* Appends the name. A `line` of 0 is left out. */
void script_function_format(struct buffer *out, struct bytes function, struct bytes file, int64_t line);

/* Also takes py-spy's names, which have the current line after the file. */
struct script_function script_function_parse(struct bytes name);
