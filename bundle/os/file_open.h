/* Opens files for reading. Inside the sandbox, a file that is denied can be requested from the broker. */
#pragma once

/* open(2) with O_RDONLY, O_CLOEXEC and `flags`. */
int file_open_readonly(const char *path, int flags);

/* Sets the function that is tried after EACCES. It returns an fd or -1, and must be thread-safe. */
void file_open_set_fallback(int (*fallback)(const char *path));
