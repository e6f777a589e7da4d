/* Replaces symbolizer.c in a build without elfutils, which cannot read binaries. */
#include "symbols/symbolizer.h"

bool symbolizer_can_read(const char *path) {
    (void)path;
    return false;
}

struct error *symbolizer_open(const char *const *paths, size_t count, struct symbolizer **symbolizer) {
    *symbolizer = NULL;
    if (count == 0)
        return NULL;
    return error_new("%s: this build reads no binaries; use one that was built with elfutils", paths[0]);
}

void symbolizer_free(struct symbolizer *symbolizer) {
    (void)symbolizer;
}

struct error *symbolizer_apply(struct symbolizer *symbolizer, struct profile *profile) {
    (void)symbolizer;
    (void)profile;
    return NULL;
}

struct error *symbolizer_unused(const struct symbolizer *symbolizer) {
    (void)symbolizer;
    return NULL;
}
