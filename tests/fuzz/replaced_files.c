/* Stands between our code and open(2), by the linker's --wrap, so that input can pose as /proc and /sys. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "fuzz.h"

int real_open(const char *path, int flags, ...) __asm__("__real_open64");
int wrapped_open(const char *path, int flags, ...) __asm__("__wrap_open64");
FILE *real_fopen(const char *path, const char *mode) __asm__("__real_fopen64");
FILE *wrapped_fopen(const char *path, const char *mode) __asm__("__wrap_fopen64");

static struct bytes replacements; /* `data` is NULL while files are real */

void fuzz_replace_files(struct bytes parts) {
    replacements = parts.data ? parts : bytes_of("");
}

void fuzz_restore_files(void) {
    replacements = (struct bytes){0};
}

static int open_replacement(struct bytes path) {
    struct fuzz_part part;
    for (struct bytes rest = replacements; fuzz_next_part(&rest, &part);) {
        if (bytes_equal(bytes_skip(path, path.length - part.name.length), part.name)) {
            AUTO(fuzz_file) file = fuzz_file_new(part.content);
            return dup(file->descriptor);
        }
    }
    errno = ENOENT;
    return -1;
}

int wrapped_open(const char *path, int flags, ...) {
    return replacements.data ? open_replacement(bytes_of(path)) : real_open(path, flags, 0600);
}

FILE *wrapped_fopen(const char *path, const char *mode) {
    if (!replacements.data)
        return real_fopen(path, mode);
    int descriptor = open_replacement(bytes_of(path));
    return descriptor < 0 ? NULL : fdopen(descriptor, mode);
}
