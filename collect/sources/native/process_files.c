#include "sources/native/process_files.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <signal.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/uio.h>
#include <time.h>

#include "os/fd.h"
#include "paths/safe_open.h"
#include "system/procfs.h"

static int open_in_root(pid_t pid, const char *path) {
    return safe_open_file((struct safe_open_options){.pid = pid}, path);
}

/* Takes ownership of `fd`, which may be -1. */
static struct binary *open_binary(int fd, pid_t pid, const char *name) {
    AUTO_CLOSE int owned_fd = fd;
    if (owned_fd < 0)
        return NULL;
    AUTO_FREE char *path = safe_open_fd_path(owned_fd, "");
    struct binary *binary = NULL;
    AUTO(error) err = binary_open(path, &binary);
    if (!err)
        binary_set_root(binary, (struct debug_file_root){pid, open_in_root}, name);
    return binary;
}

/* The kernel maps the same vDSO into every 64-bit process, so a copy of ours is used. */
static struct binary *open_vdso(void) {
    const Elf64_Ehdr *header = (const void *)getauxval(AT_SYSINFO_EHDR); /* NOLINT(performance-no-int-to-ptr) */
    if (!header)
        return NULL;
    int copy = memfd_create("vdso", MFD_CLOEXEC);
    if (copy < 0)
        return NULL;
    fd_write(copy,
             (struct bytes){(const char *)header, header->e_shoff + (size_t)header->e_shnum * header->e_shentsize});
    return open_binary(copy, 0, "[vdso]");
}

/* Returns `fd` if it is the region's file. Otherwise closes it and returns -1. */
static int keep_if_mapped(int fd, const struct code_region *region) {
    AUTO_CLOSE int owned_fd = fd;
    struct stat status;
    if (fstat(owned_fd, &status) != 0 || status.st_ino != region->inode)
        return -1;
    return fd_take(&owned_fd);
}

/* Returns an O_PATH fd for the region's file, or -1. */
static int find_mapped(pid_t pid, const char *file, const struct code_region *region) {
    AUTO_FREE char *mapped = xasprintf("/proc/%d/map_files/%llx-%llx", pid, (unsigned long long)region->start,
                                       (unsigned long long)region->limit);
    AUTO_FREE char *program = xasprintf("/proc/%d/exe", pid);
    struct stat status;
    AUTO_CLOSE int named = safe_open_path((struct safe_open_options){pid, .no_follow = true}, file, &status);
    if (named >= 0 && status.st_ino == region->inode)
        return fd_take(&named);
    int found = keep_if_mapped(open(mapped, O_PATH | O_CLOEXEC), region);
    if (found < 0)
        found = keep_if_mapped(open(program, O_PATH | O_CLOEXEC), region);
    if (found < 0) /* the process has exited, or is in a chroot */
        found = keep_if_mapped(safe_open_path((struct safe_open_options){.no_follow = true}, file, &status), region);
    if (found >= 0)
        return found;
    /* overlayfs may report one inode for the mapping and another for the file. Elsewhere, that means another file. */
    struct statfs filesystem;
    if (fstatfs(named, &filesystem) == 0 && filesystem.f_type == OVERLAYFS_SUPER_MAGIC)
        return fd_take(&named);
    return -1;
}

static struct binary *open_module(void *pool, pid_t pid, const struct code_region *region) {
    const char *file = pool_string(pool, region->file);
    if (strcmp(file, "[vdso]") == 0)
        return region->start > UINT32_MAX ? open_vdso() : NULL;
    AUTO_FREE char *path = bytes_dup(binary_strip_deleted(bytes_of(file)));
    return open_binary(safe_open_reopen(find_mapped(pid, file, region), ""), pid, path);
}

/* A file that is older than the process was left by an earlier one with the same pid, as is usual when a container
 * restarts. */
static bool predates_process(const struct stat *file, pid_t pid) {
    enum { CLOCK_SLACK_S = 2 };
    struct procfs_task task;
    struct timespec uptime = {0};
    if (!procfs_read_task(pid, 0, &task) || clock_gettime(CLOCK_BOOTTIME, &uptime) != 0)
        return false;
    double process_age_s = (double)uptime.tv_sec - task.started_s;
    return difftime(time(NULL), file->st_mtime) > process_age_s + CLOCK_SLACK_S;
}

/* A process in a container names the file by its pid there. The owner is checked, because anyone can write to /tmp,
 * and a process could link or mount a file there that it cannot read itself. */
static int open_jit_map(void *pool, pid_t pid) {
    (void)pool;
    AUTO_FREE char *path = xasprintf("/tmp/perf-%d.map", procfs_namespace_pid(pid));
    AUTO_CLOSE int map = safe_open_file((struct safe_open_options){pid, .no_follow = true}, path);
    struct stat file;
    bool is_trusted =
        fstat(map, &file) == 0 && (file.st_uid == procfs_uid(pid) || (file.st_uid == 0 && file.st_mode & S_IROTH));
    if (!is_trusted || predates_process(&file, pid))
        return -1;
    return fd_take(&map);
}

size_t process_files_read_memory(pid_t pid, uint64_t address, void *into, size_t size) {
    struct iovec local = {into, size};
    struct iovec remote = {(void *)(uintptr_t)address, size}; /* NOLINT(performance-no-int-to-ptr) */
    ssize_t length = process_vm_readv(pid, &local, 1, &remote, 1, 0);
    return (size_t)MAX(length, 0);
}

/* Binaries are mapped into memory, and their owners can truncate them, as `cp` over a library does. Reading past the
 * new end raises SIGBUS, so the page is replaced with zeros. */
static void on_bus_error(int signal_number, siginfo_t *info, void *context) {
    (void)context;
    size_t page = getauxval(AT_PAGESZ);
    char *start = (char *)info->si_addr - (uintptr_t)info->si_addr % page;
    if (info->si_code == BUS_ADRERR &&
        mmap(start, page, PROT_READ, MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED)
        return;
    signal(signal_number, SIG_DFL);
    raise(signal_number);
}

struct module_finder process_files_finder(struct pool *pool) {
    sigaction(SIGBUS, &(struct sigaction){.sa_sigaction = on_bus_error, .sa_flags = SA_SIGINFO}, NULL);
    return (struct module_finder){open_module, open_jit_map, pool, process_files_read_memory};
}
