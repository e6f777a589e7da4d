/* The broker's allowlist. It is built from the command line and from the lines typed into the shell, and never from
 * anything that the sandboxed process sends. */
#pragma once

#include "base/error.h"
#include "base/string_list.h"

struct broker_policy {
    const char *output;          /* a file that may be written */
    const char *reports_dir;     /* a folder in which numbered reports may be written */
    struct string_list readable; /* files and folders. Executables and libraries may be read anywhere */
    bool may_draw;               /* dot may run once, and one image may be saved under a numbered name */
    bool may_browse;             /* that image may be opened in the browser */
};

/* Returns an fd, or -1 and sets errno. */
int broker_policy_open_for_writing(const struct broker_policy *policy, const char *path);

/* Returns an fd, or -1 and sets errno. A folder is returned as a temporary archive, because Landlock would still
 * refuse the files below a folder's fd. */
int broker_policy_open_for_reading(const struct broker_policy *policy, const char *path);
