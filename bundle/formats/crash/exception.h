/* How Java, .NET and Node end: unhandled exceptions, running out of memory, and fatal errors. Exceptions that a program
 * catches and logs stay log lines. The stack is that of the innermost cause. */
#pragma once

#include "formats/common/line_parser.h"

extern const struct line_parser exception_parser;
