/* The pclntab has a header, an index of (entry address, offset of _func) sorted by address, and tables of names,
 * files and pc-value programs. A _func points to one program each for its file, its line, its frame size and its
 * index into the inline tree.
 *
 * The layouts follow pcHeader, moduledata, _func and inlinedCall in Go's runtime package. */
#include "symbols/go_pclntab.h"

#include "base/cursor.h"

enum { MODULE_TEXT_WORD = 22, PCDATA_INLINE_INDEX = 2, FUNCDATA_INLINE_TREE = 3, MAX_INLINE_DEPTH = 128 };

/* The 32-bit fields of a _func, counted from the one after its entry address. */
enum { FIELD_NAME, FIELD_FRAME_SIZES = 3, FIELD_FILES, FIELD_LINES, FIELD_PCDATA_COUNT, FIELD_UNIT, FIELD_START_LINE };

static const struct pclntab_layout {
    uint32_t magic;
    size_t names_word;  /* the header word with the first of five table offsets; 0 if there is one table */
    size_t gofunc_word; /* the moduledata word that funcdata offsets are relative to; 0 if they are pointers */
    size_t fields;      /* how many a _func has before its pcdata list */
    size_t call_size, call_name, call_parent; /* the size of an inlinedCall, and the offsets of two of its fields */
} layouts[] = {
    {0xfffffffb, 0, 0, 0, 0, 0, 0},     /* 1.2 */
    {0xfffffffa, 2, 0, 9, 20, 12, 16},  /* 1.16 */
    {0xfffffff0, 3, 38, 9, 20, 12, 16}, /* 1.18 */
    {0xfffffff1, 3, 40, 10, 16, 4, 8},  /* 1.20 */
};

struct go_pclntab {
    Elf *elf;
    const struct pclntab_layout *layout;
    size_t quantum;          /* the unit of pc deltas */
    size_t word, entry_size; /* bytes in a pointer, and in a number of the index */
    uint64_t count, text, gofunc;
    struct bytes names, units, files, programs, functions, index;
};

struct go_function {
    uint64_t entry;
    struct bytes fields;
};

/* Returns 0 if `bytes` is too short. */
static uint64_t number_at(struct bytes bytes, uint64_t offset, size_t size) {
    struct cursor in = cursor_over(bytes_skip(bytes, offset));
    return cursor_little_endian(&in, size);
}

static uint64_t item_at(struct bytes bytes, uint64_t index, size_t size) {
    return number_at(bytes, index * size, size);
}

/* Returns NULL unless a NUL-terminated string starts there. */
static const char *text_at(struct bytes bytes, uint64_t offset) {
    struct bytes rest = bytes_skip(bytes, offset);
    if (!rest.length || !memchr(rest.data, '\0', rest.length))
        return NULL;
    return rest.data;
}

static bool read_header(struct go_pclntab *table, struct bytes pclntab) {
    table->layout = NULL;
    for (size_t i = 0; i < COUNT_OF(layouts); i++)
        if (number_at(pclntab, 0, 6) == layouts[i].magic)
            table->layout = &layouts[i];
    table->quantum = number_at(pclntab, 6, 1);
    table->word = number_at(pclntab, 7, 1);
    if (!table->layout || !table->quantum || table->quantum > 4 || (table->word != 4 && table->word != 8))
        return false;
    struct bytes words = bytes_skip(pclntab, 8);
    size_t first = table->layout->names_word;
    struct bytes *parts[] = {&table->names, &table->units, &table->files, &table->programs, &table->functions};
    table->count = item_at(words, 0, table->word);
    table->entry_size = table->layout->gofunc_word ? 4 : table->word;
    if (first) {
        for (size_t i = 0; i < COUNT_OF(parts); i++)
            *parts[i] = bytes_skip(pclntab, item_at(words, first + i, table->word));
        table->index = table->functions;
    } else {
        /* Before Go 1.16, all offsets count from the start, and the offset of the file table follows the index. */
        for (size_t i = 0; i < COUNT_OF(parts); i++)
            *parts[i] = pclntab;
        table->index = bytes_skip(words, table->word);
        table->units = bytes_skip(pclntab, number_at(table->index, (table->count * 2 + 1) * table->word, 4));
    }
    return table->count > 0 && table->count < table->index.length / (2 * table->entry_size);
}

/* An external linker merges the pclntab of a position-independent binary into .data.rel.ro, so that section is
 * searched for the header. */
static bool find_header(struct go_pclntab *table, uint64_t *address) {
    if (read_header(table, elf_image_section(table->elf, ".gopclntab", address)))
        return true;
    if (read_header(table, elf_image_section(table->elf, ".data.rel.ro.gopclntab", address)))
        return true;
    if (!elf_image_section(table->elf, ".note.go.buildid", address).length &&
        !elf_image_section(table->elf, ".go.buildinfo", address).length)
        return false;
    for (struct bytes rest = elf_image_section(table->elf, ".data.rel.ro", address); rest.length; *address += 4) {
        if (read_header(table, rest))
            return true;
        rest = bytes_skip(rest, 4);
    }
    return false;
}

/* A stripped binary has no symbol for the moduledata. It is found by its first two words, which are the addresses of
 * the header and of the name table. */
static void read_module(struct go_pclntab *table, uint64_t header) {
    static const char *const sections[] = {".go.module", ".noptrdata", ".data"};
    uint64_t names = header + item_at(bytes_skip(elf_image_bytes_at(table->elf, header), 8), 3, table->word);
    elf_image_section(table->elf, ".text", &table->text);
    for (size_t i = 0; i < COUNT_OF(sections); i++) {
        struct bytes rest = elf_image_section(table->elf, sections[i], &(uint64_t){0});
        for (; rest.length; rest = bytes_skip(rest, table->word)) {
            if (item_at(rest, 0, table->word) != header || item_at(rest, 1, table->word) != names)
                continue;
            table->text = item_at(rest, MODULE_TEXT_WORD, table->word);
            table->gofunc = item_at(rest, table->layout->gofunc_word, table->word);
            return;
        }
    }
}

struct go_pclntab *go_pclntab_new(Elf *elf) {
    AUTO_FREE struct go_pclntab *table = xcalloc(1, sizeof *table);
    table->elf = elf;
    uint64_t header = 0;
    if (!find_header(table, &header))
        return NULL;
    if (table->layout->gofunc_word)
        read_module(table, header);
    return TAKE(table);
}

bool go_pclntab_has_inlining(const struct go_pclntab *table) {
    return table->layout->call_size && (table->gofunc || !table->layout->gofunc_word);
}

static uint64_t entry_of(const struct go_pclntab *table, uint64_t function) {
    return table->text + item_at(table->index, function * 2, table->entry_size);
}

static bool find_function(const struct go_pclntab *table, uint64_t address, struct go_function *function) {
    if (address < entry_of(table, 0) || address >= entry_of(table, table->count))
        return false;
    uint64_t low = 0;
    for (uint64_t high = table->count; high - low > 1;) {
        uint64_t middle = low + (high - low) / 2;
        if (entry_of(table, middle) <= address)
            low = middle;
        else
            high = middle;
    }
    uint64_t offset = item_at(table->index, low * 2 + 1, table->entry_size);
    *function = (struct go_function){entry_of(table, low), bytes_skip(table->functions, offset + table->entry_size)};
    return true;
}

/* Evaluates the pc-value table that one of the function's fields points to, as runtime.pcvalue does. The table is a
 * series of varint pairs: a zigzag-encoded value delta and a pc delta. Returns -1 if it has no value there. */
static int32_t pcvalue(const struct go_pclntab *table, struct go_function function, size_t field, uint64_t address) {
    uint64_t offset = item_at(function.fields, field, 4);
    struct cursor in = cursor_over(bytes_skip(table->programs, offset));
    uint32_t value = UINT32_MAX;
    for (uint64_t pc = function.entry; offset && cursor_remaining(&in);) {
        uint32_t change = (uint32_t)cursor_varint(&in);
        if (!change && pc != function.entry)
            break;
        value += change & 1 ? ~(change >> 1) : change >> 1;
        pc += cursor_varint(&in) * table->quantum;
        if (address < pc)
            return (int32_t)value;
    }
    return -1;
}

static struct source_location location_at(const struct go_pclntab *table, struct go_function function,
                                          uint64_t address) {
    int32_t file = pcvalue(table, function, FIELD_FILES, address);
    int32_t line = pcvalue(table, function, FIELD_LINES, address);
    uint64_t unit = table->layout->names_word ? item_at(function.fields, FIELD_UNIT, 4) : 0;
    struct source_location location = {.line = (uint32_t)MAX(line, 0)};
    if (file >= 0)
        location.file = text_at(table->files, item_at(table->units, unit + (uint32_t)file, 4));
    return location;
}

/* The function's array of inlinedCall. It is empty if there is none. */
static struct bytes inline_tree(const struct go_pclntab *table, struct go_function function) {
    uint64_t pcdata_count = item_at(function.fields, FIELD_PCDATA_COUNT, 4);
    size_t fixed = table->layout->fields * 4;
    if (!go_pclntab_has_inlining(table) || pcdata_count <= PCDATA_INLINE_INDEX ||
        number_at(function.fields, fixed - 1, 1) <= FUNCDATA_INLINE_TREE)
        return bytes_of("");
    uint64_t start = fixed + pcdata_count * 4;
    start += start % table->entry_size;
    uint64_t tree = item_at(bytes_skip(function.fields, start), FUNCDATA_INLINE_TREE, table->entry_size);
    uint64_t no_tree = table->gofunc ? UINT32_MAX : 0;
    if (tree == no_tree)
        return bytes_of("");
    return elf_image_bytes_at(table->elf, table->gofunc + tree);
}

void go_pclntab_find(const struct go_pclntab *table, uint64_t address, source_locations *locations) {
    const struct pclntab_layout *layout = table->layout;
    struct go_function function;
    if (!find_function(table, address, &function))
        return;
    struct bytes tree = inline_tree(table, function);
    for (int depth = 0; tree.length && depth < MAX_INLINE_DEPTH; depth++) {
        int32_t index = pcvalue(table, function, layout->fields + PCDATA_INLINE_INDEX, address);
        if (index < 0)
            break;
        struct bytes call = bytes_skip(tree, (size_t)index * layout->call_size);
        struct source_location location = location_at(table, function, address);
        location.function = text_at(table->names, number_at(call, layout->call_name, 4));
        vec_push(locations, location);
        address = function.entry + number_at(call, layout->call_parent, 4);
    }
    struct source_location location = location_at(table, function, address);
    location.function = text_at(table->names, item_at(function.fields, FIELD_NAME, 4));
    if (layout->fields > FIELD_START_LINE + 1)
        location.start_line = (uint32_t)item_at(function.fields, FIELD_START_LINE, 4);
    vec_push(locations, location);
}

int32_t go_pclntab_frame_size(const struct go_pclntab *table, uint64_t address) {
    struct go_function function;
    if (!find_function(table, address, &function))
        return -1;
    return pcvalue(table, function, FIELD_FRAME_SIZES, address);
}
