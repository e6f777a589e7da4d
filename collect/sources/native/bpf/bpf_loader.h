/* The bpf folder has the collector's two BPF programs, and this loader for them. clang compiles each *.bpf.c, the
 * object file is embedded in cprof-debug, and libbpf loads it.
 *
 * An object has one program, and takes its parameters from the only entry of an array map called
 * is in bpf_config.h. Global variables would need Linux 5.2. The programs use no kernel structure, so they need no
 * kernel BTF, and the same object serves x86-64 and arm64. Nothing is pinned: the kernel removes a program and its maps
 * with their last fd. */
#pragma once

#include "base/bytes.h"

enum bpf_loader_object { BPF_LOADER_PID_FILTER, BPF_LOADER_UPROBE };

/* An existing map, to be used in place of the object's own map of that name. */
struct bpf_loader_map {
    const char *name;
    int fd;
};

/* Loads a new copy of the object's program. Returns its fd, or -1 and sets errno. */
int bpf_loader_load(enum bpf_loader_object which, const void *config, const struct bpf_loader_map *maps,
                    size_t map_count);

/* Creates one of the maps that the object declares, for several copies to share. Returns its fd, or -1 and sets errno.
 */
int bpf_loader_create_map(enum bpf_loader_object which, const char *name);
