#include "sources/native/heap/entry_points.h"

#include <fcntl.h>
#include <unistd.h>

#include "paths/safe_open.h"
#include "symbols/elf_image.h"
#include "system/proc_maps.h"

struct entry_point_search {
    const char *const *names;
    size_t count;
    struct entry_point *found;
};

static void search_table(struct entry_point_search *search, const char *path, Elf *elf, Elf_Data *table,
                         size_t strings) {
    GElf_Sym symbol;
    for (int index = 0; gelf_getsym(table, index, &symbol); index++) {
        const char *name = elf_strptr(elf, strings, symbol.st_name);
        if (!name || symbol.st_shndx == SHN_UNDEF || GELF_ST_TYPE(symbol.st_info) != STT_FUNC ||
            GELF_ST_BIND(symbol.st_info) == STB_LOCAL || !elf_image_is_code(elf, symbol.st_value))
            continue;
        for (size_t i = 0; i < search->count; i++) {
            if (search->found[i].path || strcmp(name, search->names[i]) != 0)
                continue;
            const char *code = elf_image_bytes_at(elf, symbol.st_value).data;
            if (code)
                search->found[i] = (struct entry_point){path, (uint64_t)(code - elf_rawfile(elf, NULL))};
        }
    }
}

static void search_tables(struct entry_point_search *search, const char *path, Elf *elf) {
    for (Elf_Scn *section = elf_nextscn(elf, NULL); section; section = elf_nextscn(elf, section)) {
        GElf_Shdr header;
        if (gelf_getshdr(section, &header) && (header.sh_type == SHT_DYNSYM || header.sh_type == SHT_SYMTAB))
            search_table(search, path, elf, elf_getdata(section, NULL), header.sh_link);
    }
}

static void search_file(struct entry_point_search *search, const char *path) {
    int fd = safe_open_reopen(open(path, O_PATH | O_CLOEXEC), path);
    if (fd < 0)
        return;
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
    if (gelf_getclass(elf) == ELFCLASS64)
        search_tables(search, path, elf);
    elf_end(elf);
    close(fd);
}

enum library_kind { LIBRARY_LIBC, LIBRARY_LOADER, LIBRARY_OTHER };

static enum library_kind kind_of(struct bytes path) {
    struct bytes name = bytes_base_name(path);
    if (bytes_starts_with(name, "libc.so") || bytes_starts_with(name, "libc-") || bytes_starts_with(name, "ld-musl"))
        return LIBRARY_LIBC;
    if (bytes_starts_with(name, "ld-"))
        return LIBRARY_LOADER;
    return LIBRARY_OTHER;
}

static void search_mappings(struct entry_point_search *search, struct arena *arena, pid_t pid, enum library_kind kind) {
    AUTO(proc_maps) maps = proc_maps_open(pid, 0);
    for (struct proc_mapping mapping; proc_maps_next(maps, &mapping);) {
        if (!mapping.is_executable || !bytes_starts_with(mapping.path, "/") || kind_of(mapping.path) != kind)
            continue;
        search_file(search, arena_printf(arena, "/proc/%d/map_files/%llx-%llx", pid, (unsigned long long)mapping.start,
                                         (unsigned long long)mapping.limit));
    }
}

struct entry_point *entry_points_find(struct arena *arena, pid_t pid, const char *const *names, size_t count) {
    struct entry_point_search search = {names, count, arena_array(arena, struct entry_point, count)};
    /* The loader is never searched: in an older glibc, it exports a malloc that only it uses. */
    search_mappings(&search, arena, pid, LIBRARY_OTHER);
    search_mappings(&search, arena, pid, LIBRARY_LIBC);
    return search.found;
}
