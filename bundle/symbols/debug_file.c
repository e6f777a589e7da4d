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
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
        return -1;
    return file_open_readonly(path, O_NONBLOCK);
}

/* Returns `fd` if its file has that build id. Otherwise closes it and returns -1. */
static int keep_if_build_id(int fd, const char *build_id) {
    if (fd < 0)
        return -1;
    Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
    AUTO_FREE char *found = elf_kind(elf) == ELF_K_ELF ? debug_file_build_id(elf) : NULL;
    elf_end(elf);
    if (found && strcmp(found, build_id) == 0)
        return fd;
    close(fd);
    return -1;
}

static int open_if_build_id(struct debug_file_root root, const char *path, const char *build_id) {
    if (!root.open)
        return keep_if_build_id(open_regular_file(path), build_id);
    int fd = keep_if_build_id(root.open(root.pid, path), build_id);
    if (fd < 0 && root.pid)
        fd = keep_if_build_id(root.open(0, path), build_id);
    return fd;
}

static int open_by_build_id(struct debug_file_root root, const char *id) {
    if (!*id)
        return -1;
    AUTO_FREE char *path = xasprintf("/usr/lib/debug/.build-id/%.2s/%s.debug", id, id + 2);
    return open_if_build_id(root, path, id);
}

static struct bytes directory_of(struct bytes path) {
    return bytes_prefix(path, path.length - bytes_base_name(path).length);
}

int debug_file_open(Elf *binary, struct debug_file_root root, const char *path) {
    static const struct {
        const char *prefix, *subdirectory;
    } locations[] = {{"", ""}, {"", ".debug/"}, {"/usr/lib/debug", ""}};
    AUTO_FREE char *id = debug_file_build_id(binary);
    int fd = open_by_build_id(root, id);
    const char *link = dwelf_elf_gnu_debuglink(binary, &(GElf_Word){0});
    if (!link || strchr(link, '/'))
        return fd;
    struct bytes directory = directory_of(bytes_of(path));
    for (size_t i = 0; fd < 0 && i < COUNT_OF(locations); i++) {
        AUTO_FREE char *candidate =
            xasprintf("%s%.*s%s%s", locations[i].prefix, BYTES_ARG(directory), locations[i].subdirectory, link);
        fd = open_if_build_id(root, candidate, id);
    }
    return fd;
}

bool debug_file_needs_alt(Dwarf *dwarf) {
    return dwarf && dwelf_dwarf_gnu_debugaltlink(dwarf, &(const char *){0}, &(const void *){0}) > 0;
}

int debug_file_open_alt(Dwarf *dwarf, struct debug_file_root root, int fd) {
    const char *link = NULL;
    const void *bits = NULL;
    ssize_t id_length = dwelf_dwarf_gnu_debugaltlink(dwarf, &link, &bits);
    AUTO_FREE char *id = to_hex(bits, id_length);
    int alt_fd = open_by_build_id(root, id);
    if (alt_fd >= 0 || !*id)
        return alt_fd;
    if (*link == '/')
        return open_if_build_id(root, link, id);

    /* A relative link starts from the directory of the file that has it. */
    AUTO_FREE char *fd_path = xasprintf("/proc/self/fd/%d", fd);
    char real_path[PATH_MAX];
    ssize_t length = readlink(fd_path, real_path, sizeof real_path);
    struct bytes directory = directory_of((struct bytes){real_path, (size_t)MAX(length, 0)});
    AUTO_FREE char *path = xasprintf("%.*s%s", BYTES_ARG(directory), link);
    return open_if_build_id(root, path, id);
}
