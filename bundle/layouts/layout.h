/* How each tool arranges its bundle. After all files have been read, a layout says which target each belongs to and
 * what the bundle tells of itself. One input may hold several bundles, each under its own top folder: a site. */
#pragma once

#include "model/bundle.h"

/* A request of the collector's that failed. Its strings last as long as the bundle. */
struct failed_request {
    struct bundle_target *target; /* or NULL */
    const char *file;             /* from the site's top folder */
    const char *reason;
    int64_t time; /* 0: unknown */
    bool retried; /* a later attempt brought the file */
};

struct bundle_dir {
    struct bundle *bundle;
    struct bytes root;                   /* its top folder, with the slash; or empty */
    VEC(struct member *) members;        /* by path */
    int64_t start, duration;             /* as the bundle states them; else 0 */
    VEC(struct failed_request) failures; /* until failed_requests_report */
};

struct layout {
    const char *name;
    /* Whether `member` shows that a bundle of this layout is here, and if so in which top folder. */
    bool (*find_root)(const struct member *member, struct bytes *root);
    /* How the tool starts the top folder's name, for a bundle that has lost its telling files. */
    const char *folder_prefixes[2];
    /* Adds the targets, and gives each member its own and, where only the layout knows it, its time. */
    void (*arrange)(struct bundle_dir *site);
    /* Optional. Why a file is not worth reading, judged by its path alone; or NULL. */
    const char *(*skip_reason)(struct bytes path);
};

extern const struct layout layout_cprof, layout_consul, layout_vault, layout_nomad, layout_loose_files;

/* Takes a bundle whose members are read and in order of path, and moves their evidence to its targets. */
void layout_arrange(struct bundle *bundle);

const char *layout_skip_reason(const char *path);
