#include "sources/system/runtime_detect.h"

#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <unistd.h>

#include "sources/system/procfs.h"
#include "sources/system/system.h"

/* Go's linker leaves these sections in a stripped program too. */
size_t runtime_detect_go(const char *path, char *answer) {
    int file = open(path, O_RDONLY | O_CLOEXEC);
    ElfW(Ehdr) header;
    ElfW(Shdr) names;
    ssize_t length = 0;
    if (pread(file, &header, sizeof header, 0) == sizeof header &&
        pread(file, &names, sizeof names, (off_t)(header.e_shoff + header.e_shstrndx * sizeof names)) == sizeof names)
        length = pread(file, answer, MIN(names.sh_size, BLOCKING_CALL_RESULT_BYTES), (off_t)names.sh_offset);
    close(file);
    struct bytes found = {answer, (size_t)MAX(length, 0)};
    return bytes_contains(found, ".go.buildinfo") || bytes_contains(found, ".gopclntab");
}

/* Threads are listed in the order of their start, and their names are open to every user. */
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

/* A runtime starts its own threads before any of the program's. They are there also where diagnostics are off, or the
 * runtime is linked into a single file. */
enum { FIRST_THREADS = 16 };

bool runtime_detect_dotnet(pid_t pid) {
    return has_thread_among(pid, FIRST_THREADS, (const char *[]){".NET ", NULL});
}

/* On a large machine, the collector's threads fill the first places. */
bool runtime_detect_jvm(pid_t pid) {
    static const char *const names[] = {"VM Thread", "GC Thread#", "ZWorker", "Shenandoah", NULL};
    return has_thread_among(pid, FIRST_THREADS, names);
}

const char *runtime_detect_interpreter(pid_t pid, const char *task_name) {
    AUTO_FREE char *link = xasprintf("/proc/%d/exe", pid);
    char path[PATH_MAX];
    ssize_t length = readlink(link, path, sizeof path);
    struct bytes program = length > 0 ? bytes_base_name((struct bytes){path, (size_t)length}) : bytes_of(task_name);
    program = bytes_cut(&program, ' '); /* " (deleted)" */
    if (bytes_is(program, "node") || bytes_is(program, "nodejs"))
        return "Node";
    return bytes_starts_with(program, "python") ? "Python" : NULL;
}
