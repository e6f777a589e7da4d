/* How much text a detector may look at. These bounds let a stream be scanned in constant memory, with the same result
 * however it is split into chunks. */
#pragma once

/* No detector looks further ahead than this, or past the end of a line. A longer value is masked in pieces. */
enum { REDACT_LOOKAHEAD = 8192 };

/* No detector looks further back than this. */
enum { REDACT_LOOKBEHIND = 1024 };
