#include "system/runtime_detect.h"

#include <fcntl.h>

#include <link.h>
#include <unistd.h>

#include "system/procfs.h"

/* Returns the start of an ELF file's table of section names. */
static struct bytes read_section_names(int fd, char buffer[BLOCKING_CALL_RESULT_BYTES]) {
    ElfW(Ehdr) header;
    if (pread(fd, &header, sizeof header, 0) != sizeof header)
        return bytes_of("");
    ElfW(Shdr) names;
    if (pread(fd, &names, sizeof names, (off_t)(header.e_shoff + header.e_shstrndx * sizeof names)) != sizeof names)
        return bytes_of("");
    ssize_t length = pread(fd, buffer, MIN(names.sh_size, BLOCKING_CALL_RESULT_BYTES), (off_t)names.sh_offset);
    return (struct bytes){buffer, (size_t)MAX(length, 0)};
}

/* A stripped Go program still has these sections. */
size_t runtime_detect_go(const char *path, char *result) {
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return 0;
    struct bytes names = read_section_names(fd, result);
    close(fd);
    bool is_go = bytes_contains(names, ".go.buildinfo") || bytes_contains(names, ".gopclntab");
    return is_go ? 1 : 0;
}

/* Threads are listed in the order in which they started, and any user can read their names. */
static bool has_thread_among(pid_t pid, size_t max_threads, const char *const *prefixes) {
    AUTO_FREE char *path = xasprintf("/proc/%d/task", pid);
    AUTO_DIR threads = opendir(path);
    struct procfs_task task;
    int tid = 0;
    for (size_t i = 0; i < max_threads && procfs_next_id(threads, &tid); i++) {
        if (!procfs_read_task(pid, tid, &task))
            continue;
        for (const char *const *prefix = prefixes; *prefix; prefix++)
            if (bytes_starts_with(bytes_of(task.name), *prefix))
                return true;
    }
    return false;
}

bool runtime_detect_thread(pid_t pid, const char *prefix) {
    return has_thread_among(pid, SIZE_MAX, (const char *[]){prefix, NULL});
}

/* A runtime starts its own threads before any of the program's. They exist even if diagnostics are off, or if the
 * runtime is linked into a single file. */
enum { FIRST_THREADS = 16 };

bool runtime_detect_dotnet(pid_t pid) {
    return has_thread_among(pid, FIRST_THREADS, (const char *[]){".NET ", NULL});
}

/* On a large machine, the first threads are all the garbage collector's. */
bool runtime_detect_jvm(pid_t pid) {
    static const char *const names[] = {"VM Thread", "GC Thread#", "ZWorker", "Shenandoah", NULL};
    return has_thread_among(pid, FIRST_THREADS, names);
}

const char *runtime_detect_interpreter(pid_t pid, const char *task_name) {
    AUTO_FREE char *name = procfs_program_name(pid, task_name);
    struct bytes program = bytes_of(name);
    program = bytes_cut(&program, ' '); /* drops " (deleted)" */
    if (bytes_is(program, "node") || bytes_is(program, "nodejs"))
        return "Node";
    return bytes_starts_with(program, "python") ? "Python" : NULL;
}
