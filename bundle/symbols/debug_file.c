#include "symbols/debug_file.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/arena.h"
#include "base/buffer.h"
#include "base/readable.h"

char *debug_file_build_id(Elf *elf) {
    const void *bits = NULL;
    ssize_t length = dwelf_elf_gnu_build_id(elf, &bits);
    AUTO_BUFFER hex = {0};
    for (ssize_t i = 0; i < length; i++)
        buffer_printf(&hex, "%02x", ((const uint8_t *)bits)[i]);
    return xstrdup(buffer_text(&hex));
}

static int open_if_same(const char *path, const char *build_id) {
    int descriptor = readable_open(path, O_NONBLOCK);
    if (descriptor < 0)
        return -1;
    Elf *elf = elf_begin(descriptor, ELF_C_READ_MMAP, NULL);
    AUTO_FREE char *found = elf_kind(elf) == ELF_K_ELF ? debug_file_build_id(elf) : NULL;
    elf_end(elf);
    if (found && strcmp(found, build_id) == 0)
        return descriptor;
    close(descriptor);
    return -1;
}

int debug_file_open(Elf *binary, const char *root, const char *path) {
    static const struct { const char *before, *after; } places[] = {{"", ""}, {"", ".debug/"}, {"/usr/lib/debug", ""}};
    AUTO(arena) arena = arena_new();
    AUTO_FREE char *id = debug_file_build_id(binary);
    int descriptor =
        *id ? open_if_same(arena_printf(arena, "%s/usr/lib/debug/.build-id/%.2s/%s.debug", root, id, id + 2), id) : -1;
    const char *link = dwelf_elf_gnu_debuglink(binary, &(GElf_Word){0});
    struct bytes folder = bytes_prefix(bytes_of(path), strlen(path) - bytes_base_name(bytes_of(path)).length);
    for (size_t i = 0; link && descriptor < 0 && i < COUNT_OF(places); i++)
        descriptor = open_if_same(
            arena_printf(arena, "%s%s%.*s%s%s", root, places[i].before, BYTES_ARG(folder), places[i].after, link), id);
    return descriptor;
}
