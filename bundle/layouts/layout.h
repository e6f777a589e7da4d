/* bundle/layouts: how each tool arranges the files of its bundle. It runs after all files have been decoded, and
 * decides which target each file belongs to and when it was captured.
 *
 * One input may hold several bundles, each under its own top folder (bundle_dir.h). layout.c detects them, and calls
 * the tool's layout for each: cprof.c, consul.c, vault.c or nomad.c. What remains goes to kubernetes.c and
 * loose_files.c. After a layout, capture_time.h fills in the times that are still unknown, and failed_requests.h
 * reports failures.
 *
 * To add a layout, write one file with a `struct layout`, declare it here, and list it in layout.c. */
#pragma once

#include "layouts/bundle_dir.h"

struct layout {
    const char *name;
    /* Returns whether `member` identifies a bundle of this layout, and if so sets `root` to the bundle's top folder. */
    bool (*find_root)(const struct member *member, struct bytes *root);
    /* Prefixes of the top folder's name, which identify a bundle that has lost the files that find_root looks for. */
    const char *folder_prefixes[2];
    /* Adds the targets, and sets each member's target. It also sets the times that only the layout knows. */
    void (*arrange)(struct bundle_dir *dir);
    /* Optional. Returns why the file at `path` should not be decoded at all, or NULL. */
    const char *(*skip_reason)(struct bytes path);
};

extern const struct layout layout_cprof, layout_consul, layout_vault, layout_nomad, layout_loose_files;

/* Adds the bundle's targets, assigns its members to them, and makes paths relative to the top folder.
 * The members must be decoded, and sorted by path. */
void layout_arrange(struct bundle *bundle);

/* Whether a folder in `path` has a name that one of the tools gives its bundles. */
bool layout_is_in_named_bundle(const char *path);

/* The first reason that any layout has to skip the file, or NULL. */
const char *layout_skip_reason(const char *path);
