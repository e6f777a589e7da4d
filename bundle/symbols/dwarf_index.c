#include "symbols/dwarf_index.h"

#include <dwarf.h>
#include <stdbool.h>

#include "base/address_ranges.h"

enum { MAX_NESTING = 128 };

struct compile_unit {
    Dwarf_Die die;
    bool indexed;
    address_range_list functions; /* to positions in the table's `functions` */
};

/* libdw's own look-ups need .debug_aranges, which clang and Go don't write, and walk a whole unit each time. */
struct dwarf_index {
    VEC(struct compile_unit) units;
    address_range_list unit_ranges;
    VEC(Dwarf_Die) functions;
};

/* Code that the linker threw away is still described, at address 0. */
static bool add_ranges(address_range_list *ranges, Dwarf_Die *die, uint64_t value) {
    size_t before = ranges->count;
    Dwarf_Addr base = 0;
    Dwarf_Addr start = 0;
    Dwarf_Addr limit = 0;
    for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &limit)) > 0;)
        if (start > 0 && start < limit)
            vec_push(ranges, (struct address_range){start, limit, value});
    return ranges->count > before;
}

struct dwarf_index *dwarf_index_new(Dwarf *dwarf) {
    struct dwarf_index *table = xcalloc(1, sizeof *table);
    Dwarf_Die die;
    for (Dwarf_CU *unit = NULL; dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &die, NULL) == 0;)
        if (add_ranges(&table->unit_ranges, &die, table->units.count))
            vec_push(&table->units, (struct compile_unit){.die = die});
    address_ranges_sort(&table->unit_ranges);
    return table;
}

void dwarf_index_free(struct dwarf_index *table) {
    if (!table)
        return;
    vec_each(unit, &table->units)
        vec_free(&unit->functions);
    vec_free(&table->units);
    vec_free(&table->unit_ranges);
    vec_free(&table->functions);
    free(table);
}

/* Functions sit in namespaces, in types, and, as lambdas do, in other functions. */
static void index_functions(struct dwarf_index *table, struct compile_unit *unit, Dwarf_Die *parent, int depth) {
    Dwarf_Die die;
    for (int status = dwarf_child(parent, &die); status == 0; status = dwarf_siblingof(&die, &die)) {
        int tag = dwarf_tag(&die);
        if (tag == DW_TAG_subprogram && add_ranges(&unit->functions, &die, table->functions.count))
            vec_push(&table->functions, die);
        if (tag != DW_TAG_inlined_subroutine && depth < MAX_NESTING)
            index_functions(table, unit, &die, depth + 1);
    }
}

/* Moves `scope` to its child that holds the address. */
static bool descend(Dwarf_Die *scope, uint64_t address) {
    Dwarf_Die die;
    for (int status = dwarf_child(scope, &die); status == 0; status = dwarf_siblingof(&die, &die)) {
        if (dwarf_haspc(&die, address) > 0) {
            *scope = die;
            return true;
        }
    }
    return false;
}

static const char *name_of(Dwarf_Die *function) {
    static const unsigned kinds[] = {DW_AT_linkage_name, DW_AT_MIPS_linkage_name, DW_AT_name};
    const char *name = NULL;
    Dwarf_Attribute attribute;
    for (size_t i = 0; !name && i < COUNT_OF(kinds); i++)
        name = dwarf_formstring(dwarf_attr_integrate(function, kinds[i], &attribute));
    return name;
}

static Dwarf_Word number_of(Dwarf_Die *die, unsigned kind) {
    Dwarf_Attribute attribute;
    Dwarf_Word number = 0;
    return dwarf_formudata(dwarf_attr_integrate(die, kind, &attribute), &number) == 0 ? number : 0;
}

static struct source_location location_of_call(struct compile_unit *unit, Dwarf_Die *inlined) {
    struct source_location place = {.line = (uint32_t)number_of(inlined, DW_AT_call_line)};
    Dwarf_Files *files = NULL;
    if (dwarf_getsrcfiles(&unit->die, &files, NULL) == 0)
        place.file = dwarf_filesrc(files, number_of(inlined, DW_AT_call_file), NULL, NULL);
    return place;
}

static struct source_location location_of_address(struct compile_unit *unit, uint64_t address) {
    Dwarf_Line *row = dwarf_getsrc_die(&unit->die, address);
    int line = 0;
    if (!row || dwarf_lineno(row, &line) != 0)
        return (struct source_location){0};
    return (struct source_location){.file = dwarf_linesrc(row, NULL, NULL), .line = (uint32_t)line};
}

void dwarf_index_find(struct dwarf_index *table, uint64_t address, source_locations *places) {
    const struct address_range *range = address_ranges_find(&table->unit_ranges, address);
    if (!range)
        return;
    struct compile_unit *unit = &table->units.items[range->value];
    if (!unit->indexed) {
        index_functions(table, unit, &unit->die, 0);
        address_ranges_sort(&unit->functions);
        unit->indexed = true;
    }
    struct source_location place = location_of_address(unit, address);
    range = address_ranges_find(&unit->functions, address);
    if (!range) {
        vec_push(places, place);
        return;
    }
    Dwarf_Die scope = table->functions.items[range->value];
    Dwarf_Die chain[MAX_NESTING] = {scope};
    size_t length = 1;
    while (length < MAX_NESTING && descend(&scope, address))
        if (dwarf_tag(&scope) == DW_TAG_inlined_subroutine)
            chain[length++] = scope;
    while (length-- > 0) {
        place.function = name_of(&chain[length]);
        place.start_line = (uint32_t)number_of(&chain[length], DW_AT_decl_line);
        vec_push(places, place);
        place = location_of_call(unit, &chain[length]);
    }
}
