/* What the legacy text profiles share: records that end in "@ ADDRESS…", the `#` lines in which Go names their
 * frames, and the memory map. Each format reads its own header and numbers. */
#pragma once

#include "formats/common/profile_text.h"
#include "formats/legacy/legacy.h"

struct legacy_text_parser {
    /* Each takes a trimmed line that is neither blank nor a comment. The header adds the sample types. */
    void (*header)(struct legacy_profile *legacy, struct bytes line, void *state);
    bool (*line)(struct legacy_profile *legacy, struct bytes line, void *state); /* false: it makes no sense */
    void (*finish)(struct legacy_profile *legacy, void *state);                  /* optional: after the last line */
};

/* Reads a file that starts with a header which `dialect` knows. */
struct error *legacy_text_read(struct stream *in, struct sink *sink, const struct legacy_text_parser *dialect,
                               void *state) MUST_USE;

/* Pushes the return addresses in "0x1 0x2…" for the next sample, or none of them. */
bool legacy_text_addresses(struct legacy_profile *legacy, struct bytes text);
