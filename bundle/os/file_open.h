/* Opens a file for reading, also from inside a sandbox, where some have to be asked for. */
#pragma once

/* As open(2) with O_RDONLY, O_CLOEXEC and `flags`. */
int file_open_readonly(const char *path, int flags);

/* Sets what is tried after EACCES. It gives a descriptor or -1, and any thread may call it. */
void file_open_set_fallback(int (*open_elsewhere)(const char *path));
