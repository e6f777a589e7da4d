/* The code that processes have mapped, and what is known of each address in it. Every file is opened once, when an
 * address in it is first asked about, however many processes share it. */
#pragma once

#include <sys/types.h>

#include "symbols/binary.h"
#include "symbols/unwind.h"

/* A part of a file, or of anonymous memory, that is mapped for execution. */
struct code_region {
    uint64_t start, limit, offset;
    uint64_t inode;
    string_id file, build_id; /* each may be empty */
    uint32_t module;          /* 0 until modules_find_site has set it */
    mapping_id mapping;       /* likewise */
};

/* Where files come from: a process that runs, or the machine that reads a recording. */
struct module_finder {
    /* NULL if it is not at hand. */
    struct binary *(*open)(void *context, pid_t pid, const struct code_region *region);
    /* Optional. A descriptor for the process's perf-PID.map, or -1. */
    int (*open_jit_map)(void *context, pid_t pid);
    void *context;
    /* Optional. Copies from the process's memory, and returns how many bytes it got. */
    size_t (*read_memory)(pid_t pid, uint64_t address, char *into, size_t size);
};

/* One address. */
struct code_site {
    stack_id frames; /* several where calls were inlined; an unnamed one where there is no symbol */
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

/* Whether the region is a file's, as opposed to memory that code was generated in. */
bool modules_is_file(const struct modules *modules, const struct code_region *region);

/* Appends, as a string, each file that was needed and could not be opened. */
typedef VEC(const char *) module_names;
void modules_list_missing(const struct modules *modules, module_names *files);
