/* Finds the separate file with a binary's debugging information, on this machine only: libdw's own search may ask a
 * debuginfod server. */
#pragma once

#include <elfutils/libdw.h>
#include <stdbool.h>
#include <sys/types.h>

/* Whose files are looked through: a process's and then ours, or with all zeros only ours. */
struct debug_file_root {
    pid_t pid;
    /* A descriptor for a regular file as that process sees it, or as we do for pid 0; else -1. */
    int (*open)(pid_t pid, const char *path);
};

/* Tries /usr/lib/debug/.build-id, then the name in .gnu_debuglink beside `path`, in .debug/ there, and under
 * /usr/lib/debug. Returns a descriptor for the first with the binary's build id, or -1. */
int debug_file_open(Elf *binary, struct debug_file_root home, const char *path);

/* The same for the file into which dwz has moved what `dwarf` shares with others. `descriptor` is `dwarf`'s file. */
int debug_file_open_alt(Dwarf *dwarf, struct debug_file_root home, int descriptor);

/* Whether there is such a file. Unless libdw is given it, it opens whatever path the DWARF names. */
bool debug_file_needs_alt(Dwarf *dwarf);

/* The GNU build id in hex, or "". The caller frees it. */
char *debug_file_build_id(Elf *elf);
