/* What the user has asked for, and so all that the helper will do for the sandbox. A permit comes from the command
 * line or from a line typed into the shell, and never from inside. */
#pragma once

#include "commands/flags.h"

struct permits {
    const char *output;    /* may be written */
    const char *reports;   /* a folder in which numbered reports may be written */
    struct words readable; /* files and folders. Programs and libraries may be read anywhere */
    bool draws;            /* dot may be run once, and one picture saved under a numbered name */
    bool browses;          /* the picture may be opened in the browser instead */
};

/* Each gives a descriptor, or -1 and errno. */
int permits_open_for_writing(const struct permits *permits, const char *path);

/* A folder comes as an archive of itself, because a descriptor would not get the sandbox to what is in it. */
int permits_open_for_reading(const struct permits *permits, const char *path);
