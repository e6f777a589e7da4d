/* Recognizes the crashes of Java, .NET and Node programs among the lines of a log: unhandled exceptions, running out of
 * memory, and fatal errors. A known first line opens an event, and the "at ..." lines after it are its stack. With
 * nested exceptions, the stack is that of the innermost cause. Exceptions that a program catches and logs stay in the
 * log.
 *
 * This folder's other parser, kernel_log.h, reads the crashes that are reported from outside the process.
 * Go's crashes are in goroutine/, because they are part of a goroutine dump. */
#pragma once

#include "formats/common/line_parser.h"

extern const struct line_parser exception_parser;
