/* Binaries and names, all of which a profiled process controls. */
#include <unistd.h>

#include "base/fixed_limits.h"
#include "formats/nettrace/nettrace.h"
#include "formats/nettrace/nettrace_name.h"
#include "fuzz.h"
#include "sources/native/native.h"
#include "symbols/binary.h"
#include "symbols/demangle.h"
#include "symbols/go_pclntab.h"
#include "symbols/jit_map.h"
#include "symbols/kallsyms.h"

/* Where the seeds have their code. */
enum { CODE = 0x1000, CODE_BYTES = 128, STEP = 3 };

static void unwind_from(struct binary *binary, const struct mapping *mapping, uint64_t address, struct bytes stack) {
    struct unwind_state state = unwind_start(address % 2 ? &cpu_arch_x86_64 : &cpu_arch_arm64, address, 0x7000, stack);
    unwind_set(&state, state.arch->frame_pointer, 0x7010);
    struct unwind_rules rules = binary_unwind_rules(binary, mapping, address);
    unwind_has_frame_pointer(&state, rules);
    unwind_step(&state, rules);
    free(rules.frame);
}

static void read_elf(struct bytes input) {
    AUTO(fuzz_file) file = fuzz_file_new(input);
    AUTO(binary) binary = NULL;
    if (!fuzz_accepted(binary_open(file->path, &binary)))
        return;
    binary_has_build_id(binary, "abcd");
    binary_is_program(binary);
    AUTO(pool) pool = pool_new();
    AUTO_FREE frame_list frames = {0};
    mapping_id mapped = pool_add_mapping(pool, (struct mapping){.start = CODE - 0x200, .limit = 2 * CODE});
    for (uint64_t address = CODE; address < CODE + CODE_BYTES; address += STEP) {
        mapping_id mapping = address % 4 ? 0 : mapped;
        binary_symbolize(binary, pool, (struct frame){.address = address, .mapping = mapping}, &frames);
        unwind_from(binary, pool_mapping(pool, mapping), address, input);
    }
}

/* From the heap, where AddressSanitizer sees the file's end; a mapped file has none. */
static void read_go_table(struct bytes input) {
    AUTO_FREE char *copy = xmalloc(input.length);
    memcpy(copy, input.data, input.length);
    elf_version(EV_CURRENT);
    Elf *elf = elf_memory(copy, input.length);
    AUTO_FREE struct go_pclntab *table = elf_kind(elf) == ELF_K_ELF ? go_pclntab_new(elf) : NULL;
    AUTO_FREE source_locations locations = {0};
    for (uint64_t address = CODE - STEP; table && address < CODE + CODE_BYTES; address += 4 * STEP) {
        go_pclntab_find(table, address, &locations);
        go_pclntab_frame_size(table, address);
    }
    vec_each(location, &locations) {
        fuzz_require(!location->function || strlen(location->function) < input.length);
        fuzz_require(!location->file || strlen(location->file) < input.length);
    }
    elf_end(elf);
}

/* And the other lists of addresses in text: /proc/kallsyms and /proc/PID/maps. */
static void read_perf_map(struct bytes input) {
    AUTO(stream) in = stream_from_bytes(input);
    AUTO(jit_map) map = jit_map_new();
    jit_map_add(map, in);
    fuzz_replace_files(input);
    AUTO(kallsyms) kernel = kallsyms_read();
    AUTO(arena) arena = arena_new();
    address_space_free(
        native_read_space(native_of(&(struct run_context){.arena = arena, .native = native_new(arena)}), getpid()));
    fuzz_restore_files();
    for (struct bytes rest = input; rest.length;) {
        uint64_t address = 0;
        bytes_to_hex(bytes_word(&rest), &address);
        struct jit_code *code = jit_map_find(map, address);
        if (code) {
            fuzz_require(code->start <= address);
            jit_code_read_prologue(code, rest);
            struct unwind_state state = unwind_start(&cpu_arch_x86_64, address, 0, input);
            jit_code_step(code, &state);
        }
        kallsyms_find(kernel, address + 1);
    }
}

static void demangle(struct bytes input) {
    AUTO_FREE char *name = bytes_dup(input);
    AUTO_BUFFER out = {0};
    demangle_name(&out, name);
    fuzz_require(out.length <= MAX(input.length, MAX_DEMANGLED_BYTES));
    nettrace_name_add_from_perf_map(&out, input);
}

const struct fuzz_target symbol_targets[] = {
    {"elf", "bundle/symbols/{binary,elf_image,debug_file,dwarf_index,unwind}.c", read_elf},
    {"go-table", "bundle/symbols/go_pclntab.c", read_go_table},
    {"perf-map", "bundle/symbols/{jit_code,jit_map,kallsyms}.c bundle/base/address_ranges.c collect/system/proc_maps.c",
     read_perf_map},
    {"demangle", "bundle/symbols/demangle.c bundle/formats/nettrace/nettrace_name.c", demangle},
    {0},
};
