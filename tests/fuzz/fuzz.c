#include "fuzz.h"

#include <stdio.h>

void fuzz_fail(const char *condition, const char *file, int line) {
    fprintf(stderr, "%s:%d: broken promise: %s\n", file, line, condition);
    abort();
}

bool fuzz_accepted(struct error *err) {
    AUTO(error) owned = err;
    fuzz_require(!owned || *error_message(owned));
    return !owned;
}
