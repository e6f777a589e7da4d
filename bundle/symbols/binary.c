#include "symbols/binary.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/address_ranges.h"
#include "base/text.h"
#include "os/file_open.h"
#include "symbols/debug_file.h"
#include "symbols/demangle.h"
#include "symbols/dwarf_index.h"
#include "symbols/go_pclntab.h"

struct elf_file {
    int fd;
    Elf *elf;
};

struct binary {
    char *path, *build_id;
    struct debug_file_root root;
    struct elf_file main;
    struct elf_file debug; /* the separate debug file, if `main` has no DWARF */
    struct elf_file alt;   /* the file of .gnu_debugaltlink */
    bool relocatable;
    bool loaded; /* load_native_tables has run */
    Dwarf *dwarf, *alt_dwarf;
    Dwarf_CFI *eh_frame;
    struct dwarf_index *dwarf_index;
    struct go_pclntab *pclntab;
    address_range_list symbols; /* each value is rank << 32 | index in `symbol_names` */
    VEC(const char *) symbol_names;
    source_locations locations;
};

static struct elf_file file_from_fd(int fd) {
    struct elf_file file = {.fd = fd};
    if (fd >= 0)
        file.elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
    return file;
}

static void file_close(struct elf_file file) {
    elf_end(file.elf);
    if (file.fd >= 0)
        close(file.fd);
}

struct error *binary_open(const char *path, struct binary **binary) {
    struct stat status;
    if (stat(path, &status) != 0)
        return error_from_errno(errno, "%s", path);
    /* Open only a regular file: opening a pipe would disturb its writer. */
    int fd = -1;
    if (S_ISREG(status.st_mode)) {
        fd = file_open_readonly(path, 0);
        if (fd < 0)
            return error_from_errno(errno, "%s", path);
    }
    elf_version(EV_CURRENT);
    struct elf_file file = file_from_fd(fd);
    GElf_Ehdr header;
    if (!gelf_getehdr(file.elf, &header) || (header.e_type != ET_EXEC && header.e_type != ET_DYN)) {
        file_close(file);
        return error_new("%s: it is not an ELF executable or shared object; name the Linux binary that was profiled",
                         path);
    }
    char *real = realpath(path, NULL);
    *binary = xmalloc(sizeof **binary);
    **binary = (struct binary){.path = real ? real : xstrdup(path),
                               .build_id = debug_file_build_id(file.elf),
                               .main = file,
                               .debug = file_from_fd(-1),
                               .alt = file_from_fd(-1),
                               .pclntab = go_pclntab_new(file.elf),
                               .relocatable = header.e_type == ET_DYN};
    return NULL;
}

void binary_free(struct binary *binary) {
    if (!binary)
        return;
    free(binary->pclntab);
    dwarf_index_free(binary->dwarf_index);
    dwarf_end(binary->dwarf);
    dwarf_end(binary->alt_dwarf);
    file_close(binary->alt);
    dwarf_cfi_end(binary->eh_frame);
    file_close(binary->debug);
    file_close(binary->main);
    vec_free(&binary->symbols);
    vec_free(&binary->symbol_names);
    vec_free(&binary->locations);
    free(binary->build_id);
    free(binary->path);
    free(binary);
}

void binary_set_root(struct binary *binary, struct debug_file_root root, const char *path) {
    free(binary->path);
    binary->root = root;
    binary->path = xstrdup(path);
}

const char *binary_path(const struct binary *binary) {
    return binary->path;
}

const char *binary_build_id(const struct binary *binary) {
    return binary->build_id;
}

bool binary_has_build_id(const struct binary *binary, const char *build_id) {
    enum { NOTE_HEADER_BYTES = 16 };
    size_t length = strlen(binary->build_id);
    if (length && strncasecmp(build_id, binary->build_id, length) == 0) /* perf pads a short one with zeros */
        return strspn(build_id + length, "0") == strlen(build_id + length);
    struct bytes note =
        bytes_skip(elf_image_section(binary->main.elf, ".note.go.buildid", &(uint64_t){0}), NOTE_HEADER_BYTES);
    struct bytes go_id = bytes_cut(&note, '\0');
    AUTO_BUFFER hex = {0};
    text_add_hex(&hex, go_id);
    return go_id.length && (bytes_is(go_id, build_id) || strcmp(buffer_text(&hex), build_id) == 0);
}

bool binary_is_program(const struct binary *binary) {
    return !binary->relocatable || !bytes_contains(bytes_base_name(bytes_of(binary->path)), ".so");
}

/* Orders the aliases of one address, lowest first: fewest leading underscores, then global before local, then the
 * shortest. So the profile shows free, and not __libc_free. */
static uint64_t rank_of(const GElf_Sym *symbol, const char *name) {
    uint64_t rank = MIN(strspn(name, "_"), 3) << 17;
    if (GELF_ST_BIND(symbol->st_info) == STB_LOCAL)
        rank |= 1 << 16;
    return rank | MIN(strlen(name), UINT16_MAX);
}

static void add_symbols(struct binary *binary, Elf *elf) {
    for (Elf_Scn *section = elf_nextscn(elf, NULL); section; section = elf_nextscn(elf, section)) {
        GElf_Shdr header;
        if (!gelf_getshdr(section, &header) || (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM))
            continue;
        Elf_Data *data = elf_getdata(section, NULL);
        GElf_Sym symbol;
        for (int i = 0; gelf_getsym(data, i, &symbol); i++) {
            int type = GELF_ST_TYPE(symbol.st_info);
            const char *name = elf_strptr(elf, header.sh_link, symbol.st_name);
            if ((type != STT_FUNC && type != STT_GNU_IFUNC) || symbol.st_shndx == SHN_UNDEF || !symbol.st_size || !name)
                continue;
            vec_push(&binary->symbols,
                     (struct address_range){symbol.st_value, symbol.st_value + symbol.st_size,
                                            rank_of(&symbol, name) << 32 | binary->symbol_names.count});
            vec_push(&binary->symbol_names, name);
        }
    }
}

/* DWARF that was processed by dwz has no names without its alt file. If that is missing, only the symbol tables are
 * used. */
static void load_alt_dwarf(struct binary *binary) {
    int fd = binary->debug.elf ? binary->debug.fd : binary->main.fd;
    binary->alt = file_from_fd(debug_file_open_alt(binary->dwarf, binary->root, fd));
    if (binary->alt.elf)
        binary->alt_dwarf = dwarf_begin_elf(binary->alt.elf, DWARF_C_READ, NULL);
    if (binary->alt_dwarf && !debug_file_needs_alt(binary->alt_dwarf))
        dwarf_setalt(binary->dwarf, binary->alt_dwarf);
    else
        dwarf_end(TAKE(binary->dwarf));
}

/* Loads DWARF and the symbol tables. Opening DWARF decompresses it, so this is put off: most Go binaries never need
 * it. */
static void load_native_tables(struct binary *binary) {
    binary->dwarf = dwarf_begin_elf(binary->main.elf, DWARF_C_READ, NULL);
    if (!binary->dwarf)
        binary->debug = file_from_fd(debug_file_open(binary->main.elf, binary->root, binary->path));
    if (binary->debug.elf)
        binary->dwarf = dwarf_begin_elf(binary->debug.elf, DWARF_C_READ, NULL);
    if (debug_file_needs_alt(binary->dwarf))
        load_alt_dwarf(binary);
    if (binary->dwarf)
        binary->dwarf_index = dwarf_index_new(binary->dwarf);
    add_symbols(binary, binary->main.elf);
    add_symbols(binary, binary->debug.elf);
    address_ranges_sort(&binary->symbols);
    binary->loaded = true;
}

static void find_locations(struct binary *binary, uint64_t address, source_locations *locations) {
    if (binary->pclntab && go_pclntab_has_inlining(binary->pclntab))
        go_pclntab_find(binary->pclntab, address, locations);
    if (locations->count)
        return;
    if (!binary->loaded)
        load_native_tables(binary);
    if (binary->dwarf_index)
        dwarf_index_find(binary->dwarf_index, address, locations);
    if (!locations->count && binary->pclntab)
        go_pclntab_find(binary->pclntab, address, locations);
    const struct address_range *symbol = address_ranges_find(&binary->symbols, address);
    if (!symbol)
        return;
    /* For a static C++ function, DWARF has only the unqualified name, so prefer the mangled symbol. */
    const char *name = binary->symbol_names.items[(uint32_t)symbol->value];
    struct source_location *outermost = vec_at(locations, MAX(locations->count, 1) - 1);
    if (!outermost->function || bytes_starts_with(bytes_of(name), "_Z"))
        outermost->function = name;
}

/* Converts a run-time address in `mapping` to the address that the linker gave it. */
static bool to_link_address(const struct binary *binary, const struct mapping *mapping, uint64_t *address) {
    Elf *elf = binary->main.elf;
    bool has_range = mapping->start && mapping->start <= *address && *address < mapping->limit;
    if (!(has_range && binary->relocatable) && elf_image_is_code(elf, *address))
        return true;
    if (has_range)
        *address = *address - mapping->start + mapping->offset;
    /* A debug-only file has no file offsets for its code. The offset usually equals the address. */
    return elf_image_offset_to_address(elf, *address, address) || elf_image_is_code(elf, *address);
}

bool binary_symbolize(struct binary *binary, struct pool *pool, struct frame frame, frame_list *out) {
    uint64_t address = frame.address;
    binary->locations.count = 0;
    if (to_link_address(binary, pool_mapping(pool, frame.mapping), &address))
        find_locations(binary, address, &binary->locations);
    if (!binary->locations.count || !vec_last(&binary->locations)->function)
        return false;
    vec_each(location, &binary->locations) {
        if (!location->function)
            continue;
        AUTO_BUFFER name = {0};
        demangle_name(&name, location->function);
        frame.function = pool_add_function(pool, buffer_bytes(&name));
        frame.file = pool_add_string(pool, bytes_of(location->file ? location->file : ""));
        frame.line = location->line;
        frame.start_line = location->start_line;
        frame.flags = location == vec_last(&binary->locations) ? 0 : FRAME_INLINED;
        vec_push(out, pool_add_frame(pool, frame));
    }
    return true;
}

static bool find_rules(Dwarf_CFI *table, uint64_t address, struct unwind_rules *rules) {
    return table && dwarf_cfi_addrframe(table, address, &rules->frame) == 0;
}

/* Tries .eh_frame and then .debug_frame. Go code is unwound by frame pointer instead, because its .debug_frame does
 * not say where that register is saved. */
struct unwind_rules binary_unwind_rules(struct binary *binary, const struct mapping *mapping, uint64_t address) {
    struct unwind_rules rules = {0};
    if (!to_link_address(binary, mapping, &address))
        return rules;
    if (!binary->eh_frame)
        binary->eh_frame = dwarf_getcfi_elf(binary->main.elf);
    if (find_rules(binary->eh_frame, address, &rules))
        return rules;
    if (binary->pclntab) {
        int32_t size = go_pclntab_frame_size(binary->pclntab, address);
        return (struct unwind_rules){.frameless = size == 0, .frame_size = (uint32_t)MAX(size, 0)};
    }
    if (!binary->loaded)
        load_native_tables(binary);
    if (find_rules(dwarf_getcfi(binary->dwarf), address, &rules))
        return rules;
    return (struct unwind_rules){0};
}
