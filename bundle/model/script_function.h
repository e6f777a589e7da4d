/* The canonical name of a Python or JavaScript function, whichever tool it came from. It is "NAME (FILE)", as in
 * "Cart.total (/srv/shop/cart.py)" and "render (/srv/shop/page.js:12)". Many JavaScript functions are anonymous, so
 * their names include the line on which they start. */
#pragma once

#include "base/buffer.h"

enum script_language { SCRIPT_NONE, SCRIPT_PYTHON, SCRIPT_JAVASCRIPT };

struct script_function {
    enum script_language language;
    struct bytes function, file; /* borrowed; `file` has no line number */
};

/* The file name used for a function that is built into V8. */
#define SCRIPT_BUILT_IN "native"

/* Appends the name. A `line` of 0 is left out. */
void script_function_format(struct buffer *out, struct bytes function, struct bytes file, int64_t line);

/* Also accepts py-spy's names, which have the current line after the file. */
struct script_function script_function_parse(struct bytes name);
