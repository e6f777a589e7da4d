/* What the user has asked for, and so all that the helper will do for the sandbox. A permit comes from the command
 * line or from a line typed into the shell, and never from inside. */
#pragma once

#include "cli/flags.h"

struct broker_policy {
    const char *output;          /* may be written */
    const char *reports_dir;     /* a folder in which numbered reports may be written */
    struct string_list readable; /* files and folders. Programs and libraries may be read anywhere */
    bool may_draw;               /* dot may be run once, and one picture saved under a numbered name */
    bool may_browse;             /* the picture may be opened in the browser instead */
};

/* Each gives a descriptor, or -1 and errno. */
int broker_policy_open_for_writing(const struct broker_policy *permits, const char *path);

/* A folder comes as an archive of itself, because a descriptor would not get the sandbox to what is in it. */
int broker_policy_open_for_reading(const struct broker_policy *permits, const char *path);
