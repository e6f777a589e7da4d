/* A cache of the files that processes have mapped for execution, and of the frames and unwind rules of each address
 * in them. A file is opened once, at the first lookup in it, however many processes share it. */
#pragma once

#include <sys/types.h>

#include "symbols/binary.h"
#include "symbols/unwind.h"

/* An executable mapping of a file or of anonymous memory. */
struct code_region {
    uint64_t start, limit, offset;
    uint64_t inode;
    string_id file, build_id; /* each may be empty */
    uint32_t module;          /* 0 until modules_find_site has set it */
    mapping_id mapping;       /* set with `module` */
};

/* Supplies the files: from a running process, or from the machine that reads a recording. */
struct module_finder {
    /* Returns NULL if the file is not available. */
    struct binary *(*open)(void *context, pid_t pid, const struct code_region *region);
    /* Optional. Returns an fd for the process's perf-PID.map, or -1. */
    int (*open_jit_map)(void *context, pid_t pid);
    void *context;
    /* Optional. Copies from the process's memory, and returns how many bytes it got. */
    size_t (*read_memory)(pid_t pid, uint64_t address, void *into, size_t size);
};

/* What is known of one address. */
struct code_site {
    stack_id frames; /* several if calls were inlined; one unnamed frame if there is no symbol */
    struct unwind_rules rules;
    bool has_binary; /* its file could be opened */
};

struct modules;

/* `pool` is borrowed. */
struct modules *modules_new(struct pool *pool, struct module_finder finder);
void modules_free(struct modules *modules);
DEFINE_AUTO(modules, modules_free)

struct pool *modules_pool(const struct modules *modules);
const struct module_finder *modules_finder(const struct modules *modules);

struct code_site modules_find_site(struct modules *modules, pid_t pid, struct code_region *region, uint64_t address);

/* Whether the region maps a real file, and not memory for generated code. */
bool modules_is_file(const struct modules *modules, const struct code_region *region);

/* Appends the name of each file that was needed and could not be opened. */
typedef VEC(const char *) module_names;
void modules_list_missing(const struct modules *modules, module_names *files);
