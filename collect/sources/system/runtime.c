#include "sources/system/runtime.h"

#include <fcntl.h>
#include <link.h>
#include <unistd.h>

#include "sources/system/procfs.h"
#include "sources/system/system.h"

/* Go's linker leaves these sections in a stripped program too. */
size_t runtime_ask_if_go(const char *path, char *answer) {
    int file = open(path, O_RDONLY | O_CLOEXEC);
    ElfW(Ehdr) header;
    ElfW(Shdr) names;
    ssize_t length = 0;
    if (pread(file, &header, sizeof header, 0) == sizeof header &&
        pread(file, &names, sizeof names, (off_t)(header.e_shoff + header.e_shstrndx * sizeof names)) == sizeof names)
        length = pread(file, answer, MIN(names.sh_size, PROBE_ANSWER_SIZE), (off_t)names.sh_offset);
    close(file);
    struct bytes found = {answer, (size_t)MAX(length, 0)};
    return bytes_contains(found, ".go.buildinfo") || bytes_contains(found, ".gopclntab");
}

/* The runtime starts its own threads before any of the program's. Their names are open to every user, and are there
 * also where diagnostics are off, or the runtime is linked into a single file. */
bool system_is_dotnet(pid_t pid) {
    enum { THREADS_TRIED = 16 };
    AUTO_FREE char *path = xasprintf("/proc/%d/task", pid);
    AUTO_DIR threads = opendir(path);
    struct procfs_task task;
    for (int tid, i = 0; i < THREADS_TRIED && procfs_next_number(threads, &tid); i++)
        if (procfs_read_task(pid, tid, &task) && bytes_starts_with(bytes_of(task.name), ".NET "))
            return true;
    return false;
}
