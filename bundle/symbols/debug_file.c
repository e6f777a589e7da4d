#include "symbols/debug_file.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/arena.h"
#include "base/buffer.h"
#include "base/text.h"
#include "os/file_open.h"

static char *to_hex(const void *bits, ssize_t length) {
    AUTO_BUFFER hex = {0};
    text_add_hex(&hex, (struct bytes){bits, (size_t)MAX(length, 0)});
    return xstrdup(buffer_text(&hex));
}

char *debug_file_build_id(Elf *elf) {
    const void *bits = NULL;
    ssize_t length = dwelf_elf_gnu_build_id(elf, &bits);
    return to_hex(bits, length);
}

static int open_regular_file(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && !S_ISREG(status.st_mode) ? -1 : file_open_readonly(path, O_NONBLOCK);
}

static int keep_if_build_id(int descriptor, const char *build_id) {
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

static int open_if_build_id(struct debug_file_root home, const char *path, const char *build_id) {
    if (!home.open)
        return keep_if_build_id(open_regular_file(path), build_id);
    int descriptor = keep_if_build_id(home.open(home.pid, path), build_id);
    return descriptor < 0 && home.pid ? keep_if_build_id(home.open(0, path), build_id) : descriptor;
}

static int open_by_build_id(struct debug_file_root home, const char *id) {
    AUTO_FREE char *path = *id ? xasprintf("/usr/lib/debug/.build-id/%.2s/%s.debug", id, id + 2) : NULL;
    return path ? open_if_build_id(home, path, id) : -1;
}

static struct bytes directory_of(struct bytes path) {
    return bytes_prefix(path, path.length - bytes_base_name(path).length);
}

int debug_file_open(Elf *binary, struct debug_file_root home, const char *path) {
    static const struct { const char *before, *after; } places[] = {{"", ""}, {"", ".debug/"}, {"/usr/lib/debug", ""}};
    AUTO(arena) arena = arena_new();
    AUTO_FREE char *id = debug_file_build_id(binary);
    int descriptor = open_by_build_id(home, id);
    const char *link = dwelf_elf_gnu_debuglink(binary, &(GElf_Word){0});
    struct bytes folder = directory_of(bytes_of(path));
    for (size_t i = 0; link && !strchr(link, '/') && descriptor < 0 && i < COUNT_OF(places); i++)
        descriptor = open_if_build_id(
            home, arena_printf(arena, "%s%.*s%s%s", places[i].before, BYTES_ARG(folder), places[i].after, link), id);
    return descriptor;
}

bool debug_file_needs_alt(Dwarf *dwarf) {
    return dwarf && dwelf_dwarf_gnu_debugaltlink(dwarf, &(const char *){0}, &(const void *){0}) > 0;
}

int debug_file_open_alt(Dwarf *dwarf, struct debug_file_root home, int descriptor) {
    const char *link = NULL;
    const void *bits = NULL;
    ssize_t length = dwelf_dwarf_gnu_debugaltlink(dwarf, &link, &bits);
    AUTO_FREE char *id = to_hex(bits, length);
    int shared = open_by_build_id(home, id);
    if (shared >= 0 || !*id)
        return shared;
    AUTO_FREE char *held = xasprintf("/proc/self/fd/%d", descriptor);
    char real[PATH_MAX];
    length = *link == '/' ? 0 : readlink(held, real, sizeof real);
    struct bytes folder = directory_of((struct bytes){real, (size_t)MAX(length, 0)});
    AUTO_FREE char *path = xasprintf("%.*s%s", BYTES_ARG(folder), link);
    return open_if_build_id(home, path, id);
}
