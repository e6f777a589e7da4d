#include "symbols/dwarf_index.h"

#include <dwarf.h>
#include <stdbool.h>

#include "base/address_ranges.h"

enum { MAX_NESTING = 128 };

struct compile_unit {
    Dwarf_Die die;
    bool indexed;
    address_range_list functions; /* each value is an index in the dwarf_index's `functions` */
};

/* libdw's own lookups need .debug_aranges, which clang and Go do not write, and they scan a whole unit each time. */
struct dwarf_index {
    VEC(struct compile_unit) units;
    address_range_list unit_ranges;
    VEC(Dwarf_Die) functions;
};

/* Returns whether the DIE has any code. Code that the linker discarded is still described, at address 0, and is
 * skipped. */
static bool add_ranges(address_range_list *ranges, Dwarf_Die *die, uint64_t value) {
    size_t before = ranges->count;
    Dwarf_Addr base = 0;
    Dwarf_Addr start = 0;
    Dwarf_Addr limit = 0;
    ptrdiff_t offset = dwarf_ranges(die, 0, &base, &start, &limit);
    while (offset > 0) {
        if (start > 0 && start < limit)
            vec_push(ranges, (struct address_range){start, limit, value});
        offset = dwarf_ranges(die, offset, &base, &start, &limit);
    }
    return ranges->count > before;
}

struct dwarf_index *dwarf_index_new(Dwarf *dwarf) {
    struct dwarf_index *index = xcalloc(1, sizeof *index);
    Dwarf_Die die;
    for (Dwarf_CU *unit = NULL; dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &die, NULL) == 0;)
        if (add_ranges(&index->unit_ranges, &die, index->units.count))
            vec_push(&index->units, (struct compile_unit){.die = die});
    address_ranges_sort(&index->unit_ranges);
    return index;
}

void dwarf_index_free(struct dwarf_index *index) {
    if (!index)
        return;
    vec_each(unit, &index->units)
        vec_free(&unit->functions);
    vec_free(&index->units);
    vec_free(&index->unit_ranges);
    vec_free(&index->functions);
    free(index);
}

/* Functions can be nested in namespaces, in types and, like lambdas, in other functions. */
static void index_functions(struct dwarf_index *index, struct compile_unit *unit, Dwarf_Die *parent, int depth) {
    Dwarf_Die die;
    for (int status = dwarf_child(parent, &die); status == 0; status = dwarf_siblingof(&die, &die)) {
        int tag = dwarf_tag(&die);
        if (tag == DW_TAG_subprogram && add_ranges(&unit->functions, &die, index->functions.count))
            vec_push(&index->functions, die);
        if (tag != DW_TAG_inlined_subroutine && depth < MAX_NESTING)
            index_functions(index, unit, &die, depth + 1);
    }
}

/* Moves `scope` to its child that contains the address. False if there is none. */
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

static const char *function_name(Dwarf_Die *function) {
    static const unsigned attribute_names[] = {DW_AT_linkage_name, DW_AT_MIPS_linkage_name, DW_AT_name};
    const char *name = NULL;
    Dwarf_Attribute attribute;
    for (size_t i = 0; !name && i < COUNT_OF(attribute_names); i++)
        name = dwarf_formstring(dwarf_attr_integrate(function, attribute_names[i], &attribute));
    return name;
}

static Dwarf_Word number_attribute(Dwarf_Die *die, unsigned attribute_name) {
    Dwarf_Attribute attribute;
    Dwarf_Word number = 0;
    if (dwarf_formudata(dwarf_attr_integrate(die, attribute_name, &attribute), &number) != 0)
        return 0;
    return number;
}

static struct source_location location_of_call(struct compile_unit *unit, Dwarf_Die *inlined) {
    struct source_location location = {.line = (uint32_t)number_attribute(inlined, DW_AT_call_line)};
    Dwarf_Files *files = NULL;
    if (dwarf_getsrcfiles(&unit->die, &files, NULL) == 0)
        location.file = dwarf_filesrc(files, number_attribute(inlined, DW_AT_call_file), NULL, NULL);
    return location;
}

static struct source_location location_of_address(struct compile_unit *unit, uint64_t address) {
    Dwarf_Line *row = dwarf_getsrc_die(&unit->die, address);
    int line = 0;
    if (!row || dwarf_lineno(row, &line) != 0)
        return (struct source_location){0};
    return (struct source_location){.file = dwarf_linesrc(row, NULL, NULL), .line = (uint32_t)line};
}

void dwarf_index_find(struct dwarf_index *index, uint64_t address, source_locations *locations) {
    const struct address_range *range = address_ranges_find(&index->unit_ranges, address);
    if (!range)
        return;
    struct compile_unit *unit = &index->units.items[range->value];
    if (!unit->indexed) {
        index_functions(index, unit, &unit->die, 0);
        address_ranges_sort(&unit->functions);
        unit->indexed = true;
    }
    struct source_location location = location_of_address(unit, address);
    range = address_ranges_find(&unit->functions, address);
    if (!range) {
        vec_push(locations, location);
        return;
    }
    /* Collect the function and the calls inlined into it at this address, from the outside in. */
    Dwarf_Die scope = index->functions.items[range->value];
    Dwarf_Die chain[MAX_NESTING] = {scope};
    size_t length = 1;
    while (length < MAX_NESTING && descend(&scope, address))
        if (dwarf_tag(&scope) == DW_TAG_inlined_subroutine)
            chain[length++] = scope;
    /* The innermost has the address's own line. Each of the others has the line of the call inlined into it. */
    while (length-- > 0) {
        location.function = function_name(&chain[length]);
        location.start_line = (uint32_t)number_attribute(&chain[length], DW_AT_decl_line);
        vec_push(locations, location);
        location = location_of_call(unit, &chain[length]);
    }
}
