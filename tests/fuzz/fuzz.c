#include "fuzz.h"
#include "base/text.h"

#include <stdio.h>
#include <sys/mman.h>

#include "os/fd.h"

#define PART_SEPARATOR "\n--8<--"

void fuzz_fail(const char *condition, const char *file, int line) {
    fprintf(stderr, "%s:%d: broken promise: %s\n", file, line, condition);
    abort();
}

bool fuzz_accepted(struct error *err) {
    AUTO(error) owned = err;
    fuzz_require(!owned || *error_message(owned));
    return !owned;
}

bool fuzz_next_part(struct bytes *rest, struct fuzz_part *part) {
    if (!rest->length)
        return false;
    part->name = bytes_cut(rest, '\n');
    part->content = bytes_prefix(*rest, (size_t)bytes_find(*rest, PART_SEPARATOR));
    *rest = bytes_skip(*rest, part->content.length + strlen(PART_SEPARATOR));
    return true;
}

void fuzz_add_tar(struct buffer *tar, struct bytes parts) {
    enum { BLOCK = 512, NAME_BYTES = 99, MODE = 100, SIZE = 124, TIME = 136, SUM = 148, TYPE = 156, MAGIC = 257 };
    static const char zeros[2 * BLOCK];
    for (struct fuzz_part part; fuzz_next_part(&parts, &part);) {
        char header[BLOCK] = {[TYPE] = '0'};
        memcpy(header, part.name.data, MIN(part.name.length, NAME_BYTES));
        snprintf(header + MODE, 8, "%07o", 0600);
        snprintf(header + SIZE, 12, "%011o", (unsigned)part.content.length);
        snprintf(header + TIME, 12, "%011o", 1772359200);
        memcpy(header + MAGIC, (char[]){'u', 's', 't', 'a', 'r', 0, '0', '0'}, 8);
        unsigned sum = 8 * ' ';
        for (size_t i = 0; i < MAGIC + 8; i++)
            sum += (uint8_t)header[i];
        snprintf(header + SUM, 8, "%07o", sum);
        buffer_add(tar, (struct bytes){header, BLOCK});
        buffer_add(tar, part.content);
        buffer_add(tar, (struct bytes){zeros, -part.content.length % BLOCK});
    }
    buffer_add(tar, (struct bytes){zeros, sizeof zeros});
}

struct fuzz_file *fuzz_file_new(struct bytes content) {
    struct fuzz_file *file = xmalloc(sizeof *file);
    file->descriptor = memfd_create("input", MFD_CLOEXEC);
    fuzz_require(file->descriptor >= 0 && fd_write(file->descriptor, content) == content.length);
    lseek(file->descriptor, 0, SEEK_SET);
    snprintf(file->path, sizeof file->path, "/proc/self/fd/%d", file->descriptor);
    return file;
}

void fuzz_file_free(struct fuzz_file *file) {
    close(file->descriptor);
    free(file);
}

bool fuzz_is_plain(const char *text) {
    for (struct bytes rest = bytes_of(text); rest.length;) {
        uint32_t c = text_next_char(&rest);
        if (c == TEXT_INVALID || (c < ' ' && c != '\n') || (c >= 0x7f && c < 0xa0))
            return false;
    }
    return true;
}
