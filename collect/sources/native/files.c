#include "sources/native/files.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/statfs.h>

#include "base/descriptor.h"
#include "sources/system/procfs.h"

static struct binary *open_as(const char *path, const char *root, const char *name) {
    struct binary *binary = NULL;
    AUTO(error) err = binary_open(path, &binary);
    if (!err)
        binary_set_home(binary, root, name);
    return binary;
}

/* The kernel maps the same one into every 64-bit process, so ours stands in. */
static struct binary *open_vdso(struct arena *arena) {
    const Elf64_Ehdr *header = (const void *)getauxval(AT_SYSINFO_EHDR); /* NOLINT(performance-no-int-to-ptr) */
    int copy = header ? memfd_create("vdso", MFD_CLOEXEC) : -1;
    if (copy < 0)
        return NULL;
    descriptor_write(
        copy, (struct bytes){(const char *)header, header->e_shoff + (size_t)header->e_shnum * header->e_shentsize});
    struct binary *binary = open_as(arena_printf(arena, "/proc/self/fd/%d", copy), "", "[vdso]");
    close(copy);
    return binary;
}

static bool has_inode(const char *path, uint64_t inode) {
    struct stat status;
    return stat(path, &status) == 0 && status.st_ino == inode;
}

static struct binary *open_module(void *pool, pid_t pid, const struct region *region) {
    AUTO(arena) arena = arena_new();
    const char *file = pool_string(pool, region->file);
    if (strcmp(file, "[vdso]") == 0)
        return region->start > UINT32_MAX ? open_vdso(arena) : NULL;
    struct bytes name = bytes_of(file);
    name.length -= bytes_ends_with(name, " (deleted)") ? strlen(" (deleted)") : 0;
    const char *home = arena_copy(arena, name), *root = arena_printf(arena, "/proc/%d/root", pid);
    const char *const places[] = {
        arena_printf(arena, "%s%s", root, file),
        arena_printf(arena, "/proc/%d/map_files/%llx-%llx", pid, (unsigned long long)region->start,
                     (unsigned long long)region->limit),
        arena_printf(arena, "/proc/%d/exe", pid), file, /* the process has ended, or is in a chroot */
    };
    struct binary *binary = NULL;
    for (size_t i = 0; i < COUNT_OF(places) && !binary; i++)
        if (has_inode(places[i], region->inode))
            binary = open_as(places[i], root, home);
    /* An overlay may report one inode for the mapping and another for the file. Elsewhere that is another file. */
    struct statfs system;
    if (!binary && statfs(places[0], &system) == 0 && system.f_type == OVERLAYFS_SUPER_MAGIC)
        binary = open_as(places[0], root, home);
    return binary;
}

/* A process in a container writes it under the pid that it has there. */
static int open_jit_map(void *pool, pid_t pid) {
    (void)pool;
    AUTO(arena) arena = arena_new();
    struct bytes status = procfs_read(arena, "/proc/%d/status", pid);
    const char *path = arena_printf(arena, "/proc/%d/root/tmp/perf-%d.map", pid, procfs_inner_pid(pid));
    struct stat file;
    /* Anyone may write to /tmp. */
    if (lstat(path, &file) != 0 || !S_ISREG(file.st_mode) ||
        (file.st_uid != 0 && file.st_uid != procfs_word(procfs_line(status, "Uid"), 1)))
        return -1;
    return open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
}

struct module_finder files_finder(struct pool *pool) {
    return (struct module_finder){open_module, open_jit_map, pool};
}
