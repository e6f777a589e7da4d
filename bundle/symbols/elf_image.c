#include "symbols/elf_image.h"

static struct bytes file_slice(Elf *elf, uint64_t offset, uint64_t length) {
    struct bytes whole = {0};
    whole.data = elf_rawfile(elf, &whole.length);
    return bytes_prefix(bytes_skip(whole, offset), length);
}

struct bytes elf_image_section(Elf *elf, const char *name, uint64_t *address) {
    size_t names = 0;
    elf_getshdrstrndx(elf, &names);
    for (Elf_Scn *section = elf_nextscn(elf, NULL); section; section = elf_nextscn(elf, section)) {
        GElf_Shdr header;
        if (!gelf_getshdr(section, &header))
            continue;
        const char *found = elf_strptr(elf, names, header.sh_name);
        if (found && strcmp(found, name) == 0 && header.sh_type != SHT_NOBITS) {
            *address = header.sh_addr;
            return file_slice(elf, header.sh_offset, header.sh_size);
        }
    }
    return bytes_of("");
}

/* Finds the next PT_LOAD segment from `*index` on. */
static bool next_segment(Elf *elf, int *index, GElf_Phdr *segment) {
    while (gelf_getphdr(elf, (*index)++, segment))
        if (segment->p_type == PT_LOAD)
            return true;
    return false;
}

struct bytes elf_image_bytes_at(Elf *elf, uint64_t address) {
    GElf_Phdr segment;
    for (int index = 0; next_segment(elf, &index, &segment);)
        if (address - segment.p_vaddr < segment.p_filesz)
            return bytes_skip(file_slice(elf, segment.p_offset, segment.p_filesz), address - segment.p_vaddr);
    return bytes_of("");
}

bool elf_image_is_code(Elf *elf, uint64_t address) {
    GElf_Phdr segment;
    for (int index = 0; next_segment(elf, &index, &segment);)
        if (segment.p_flags & PF_X && address - segment.p_vaddr < segment.p_memsz)
            return true;
    return false;
}

bool elf_image_offset_to_address(Elf *elf, uint64_t offset, uint64_t *address) {
    GElf_Phdr segment;
    for (int index = 0; next_segment(elf, &index, &segment);) {
        if (segment.p_flags & PF_X && offset - segment.p_offset < segment.p_filesz) {
            *address = offset - segment.p_offset + segment.p_vaddr;
            return true;
        }
    }
    return false;
}
