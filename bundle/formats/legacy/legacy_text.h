/* The line loop of the legacy text profiles. It handles what they share: the `#` comments in which Go names the frames
 * of a record, and the memory map. Each format parses its own header and records. */
#pragma once

#include "formats/common/profile_text.h"
#include "formats/legacy/legacy.h"

struct legacy_text_parser {
    /* Lines are trimmed, and neither blank nor comments. `header` gets the first, and must add the sample types. */
    void (*header)(struct legacy_profile *legacy, struct bytes line, void *state);
    bool (*line)(struct legacy_profile *legacy, struct bytes line, void *state); /* returns false for an invalid line */
    void (*finish)(struct legacy_profile *legacy, void *state);                  /* optional: after the last line */
};

/* Reads a file whose first line is a header that `parser` accepts. */
struct error *legacy_text_read(struct stream *in, struct sink *sink, const struct legacy_text_parser *parser,
                               void *state) MUST_USE;

/* Pushes the addresses in "0x1 0x2…" for the next sample. If one is invalid, pushes none and returns false. */
bool legacy_text_addresses(struct legacy_profile *legacy, struct bytes text);
