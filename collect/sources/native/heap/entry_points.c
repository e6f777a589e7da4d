#include "sources/native/heap/entry_points.h"

#include <fcntl.h>
#include <unistd.h>

#include "paths/safe_open.h"
#include "sources/system/procfs.h"
#include "symbols/elf_image.h"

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
            const char *code =
                strcmp(name, search->names[i]) == 0 ? elf_image_bytes_at(elf, symbol.st_value).data : NULL;
            if (code && !search->found[i].path)
                search->found[i] = (struct entry_point){path, (uint64_t)(code - elf_rawfile(elf, NULL))};
        }
    }
}

static void search_file(struct entry_point_search *search, const char *path) {
    int descriptor = safe_open_reopen(open(path, O_PATH | O_CLOEXEC), path);
    if (descriptor < 0)
        return;
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(descriptor, ELF_C_READ_MMAP, NULL);
    for (Elf_Scn *section = NULL; gelf_getclass(elf) == ELFCLASS64 && (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        if (gelf_getshdr(section, &header) && (header.sh_type == SHT_DYNSYM || header.sh_type == SHT_SYMTAB))
            search_table(search, path, elf, elf_getdata(section, NULL), header.sh_link);
    }
    elf_end(elf);
    close(descriptor);
}

/* The loader of an older glibc exports a malloc that only it uses. */
static void search_mappings(struct entry_point_search *search, struct arena *arena, pid_t pid, bool in_libc) {
    for (struct bytes maps = procfs_read(arena, "/proc/%d/maps", pid); maps.length;) {
        struct bytes line = bytes_cut(&maps, '\n'), name = bytes_base_name(line), limit = bytes_word(&line);
        bool is_libc = bytes_starts_with(name, "libc.so") || bytes_starts_with(name, "libc-") ||
                       bytes_starts_with(name, "ld-musl");
        uint64_t from = 0, to = 0;
        if (is_libc == in_libc && (is_libc || !bytes_starts_with(name, "ld-")) && bytes_contains(line, " /") &&
            bytes_contains(bytes_word(&line), "x") && bytes_to_hex(bytes_cut(&limit, '-'), &from) &&
            bytes_to_hex(limit, &to))
            search_file(search, arena_printf(arena, "/proc/%d/map_files/%llx-%llx", pid, (unsigned long long)from,
                                             (unsigned long long)to));
    }
}

struct entry_point *entry_points_find(struct arena *arena, pid_t pid, const char *const *names, size_t count) {
    struct entry_point_search search = {names, count, arena_array(arena, struct entry_point, count)};
    search_mappings(&search, arena, pid, false);
    search_mappings(&search, arena, pid, true);
    return search.found;
}
