/* Finds the separate file that has a binary's debug information. It searches only this machine, whereas libdw's own
 * search may contact a debuginfod server. */
#pragma once

#include <elfutils/libdw.h>
#include <stdbool.h>
#include <sys/types.h>

/* The file system to search: a process's first, and then ours. If it is zeroed, only ours. */
struct debug_file_root {
    pid_t pid;
    /* Opens a regular file as that process sees it, or as we do for pid 0. Returns an fd or -1. */
    int (*open)(pid_t pid, const char *path);
};

/* Tries /usr/lib/debug/.build-id, and then the name in .gnu_debuglink: beside `path`, in .debug/ there, and under
 * /usr/lib/debug. Returns an fd for the first file that has the binary's build id, or -1. */
int debug_file_open(Elf *binary, struct debug_file_root root, const char *path);

/* Opens the file of .gnu_debugaltlink, into which dwz moves DWARF that several binaries share. `fd` is the file that
 * `dwarf` was read from. Returns an fd or -1. */
int debug_file_open_alt(Dwarf *dwarf, struct debug_file_root root, int fd);

/* Whether `dwarf` has an alt file. If so, it must be set with dwarf_setalt, or libdw opens whatever path the DWARF
 * names. */
bool debug_file_needs_alt(Dwarf *dwarf);

/* The GNU build id in hex, or "". The caller frees it. */
char *debug_file_build_id(Elf *elf);
