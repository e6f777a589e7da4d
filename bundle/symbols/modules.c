#include "symbols/modules.h"

#include "base/interner.h"

struct module_key {
    uint64_t inode;
    string_id file, build_id;
};

struct module {
    string_id file;
    struct binary *binary; /* NULL if the file is not available */
};

struct code_site_key {
    uint64_t address;
    uint32_t module;
    mapping_id mapping;
};

struct modules {
    struct pool *pool;
    struct module_finder finder;
    struct interner *module_keys, *site_keys;
    VEC(struct module) all;
    VEC(struct code_site) sites;
};

struct modules *modules_new(struct pool *pool, struct module_finder finder) {
    struct modules *modules = xmalloc(sizeof *modules);
    *modules =
        (struct modules){.pool = pool, .finder = finder, .module_keys = interner_new(), .site_keys = interner_new()};
    return modules;
}

void modules_free(struct modules *modules) {
    vec_each(site, &modules->sites)
        free(site->rules.frame);
    vec_each(module, &modules->all)
        binary_free(module->binary);
    vec_free(&modules->sites);
    vec_free(&modules->all);
    interner_free(modules->site_keys);
    interner_free(modules->module_keys);
    free(modules);
}

struct pool *modules_pool(const struct modules *modules) {
    return modules->pool;
}

const struct module_finder *modules_finder(const struct modules *modules) {
    return &modules->finder;
}

bool modules_is_file(const struct modules *modules, const struct code_region *region) {
    static const char *const not_files[] = {"//anon", "/dev/zero", "/anon_hugepage", "/memfd:", "/SYSV"};
    struct bytes file = bytes_of(pool_string(modules->pool, region->file));
    for (size_t i = 0; i < COUNT_OF(not_files); i++)
        if (bytes_starts_with(file, not_files[i]))
            return false;
    return bytes_starts_with(file, "/") || bytes_is(file, "[vdso]");
}

/* Sets the region's `module` and `mapping`, and opens its file if no region has needed it before. */
static void resolve(struct modules *modules, pid_t pid, struct code_region *region) {
    bool is_file = modules_is_file(modules, region);
    struct module_key key = {region->inode, region->file, region->build_id};
    uint32_t id = interner_add(modules->module_keys, KEY_OF(key));
    if (id == modules->all.count) {
        struct module module = {0};
        if (is_file)
            module = (struct module){region->file, modules->finder.open(modules->finder.context, pid, region)};
        vec_push(&modules->all, module);
    }
    struct pool *pool = modules->pool;
    struct bytes file = bytes_of("anon");
    if (is_file)
        file = binary_strip_deleted(bytes_of(pool_string(pool, region->file)));
    struct mapping mapping = {region->start, region->limit, region->offset, pool_add_string(pool, file),
                              region->build_id};
    const struct binary *binary = vec_at(&modules->all, id)->binary;
    if (binary)
        mapping.build_id = pool_add_string(pool, bytes_of(binary_build_id(binary)));
    region->module = id + 1;
    region->mapping = pool_add_mapping(pool, mapping);
}

struct code_site modules_find_site(struct modules *modules, pid_t pid, struct code_region *region, uint64_t address) {
    if (!region->module)
        resolve(modules, pid, region);
    struct code_site_key key = {address, region->module, region->mapping};
    uint32_t id = interner_add(modules->site_keys, KEY_OF(key));
    if (id < modules->sites.count)
        return modules->sites.items[id];

    struct binary *binary = modules->all.items[region->module - 1].binary;
    struct frame frame = {.address = address, .mapping = region->mapping};
    AUTO_FREE frame_list frames = {0};
    if (!binary || !binary_symbolize(binary, modules->pool, frame, &frames))
        vec_push(&frames, pool_add_unnamed_frame(modules->pool, address, region->mapping));
    struct code_site site = {.frames = pool_add_stack(modules->pool, frames.items, frames.count),
                             .has_binary = binary != NULL};
    if (binary)
        site.rules = binary_unwind_rules(binary, pool_mapping(modules->pool, region->mapping), address);
    vec_push(&modules->sites, site);
    return site;
}

void modules_list_missing(const struct modules *modules, module_names *files) {
    vec_each(module, &modules->all)
        if (module->file && !module->binary)
            vec_push(files, pool_string(modules->pool, module->file));
}
