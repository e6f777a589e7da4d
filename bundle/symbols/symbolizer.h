/* The symbols folder turns addresses into function names and source lines, and unwinds stacks. Each part uses only
 * those below it:
 *
 * - symbolizer (this file) symbolizes a finished profile, from the binaries that the user gives with --binary.
 * - address_space unwinds and symbolizes the stacks of one process, live or recorded in perf.data.
 * - modules opens each mapped file once and caches what is known of each address. jit_map and jit_code do the same
 * for generated code, and kallsyms for the kernel.
 * - binary is one ELF file. It finds names through go_pclntab, dwarf_index and the symbol tables, finds separate
 * debug information through debug_file, and passes names through demangle.
 * - unwind steps from one frame to its caller. cpu_arch has all that depends on the processor.
 *
 * All input is untrusted: binaries, stack copies and JIT maps. */
#pragma once

#include "model/profile.h"

struct symbolizer;

/* Whether `path` is an ELF executable or shared object. */
bool symbolizer_can_read(const char *path);

struct error *symbolizer_open(const char *const *paths, size_t count, struct symbolizer **symbolizer) MUST_USE;
void symbolizer_free(struct symbolizer *symbolizer);
DEFINE_AUTO(symbolizer, symbolizer_free)

/* Symbolizes the profile's unnamed frames. A mapping is matched to the binary with its build id, or else with its
 * file name. A program that matches no mapping is used for the profile's only program, or for addresses that have no
 * mapping.
 * Returns an error if a matched binary has the wrong build id. That binary is skipped, and the others are still
 * used. */
struct error *symbolizer_apply(struct symbolizer *symbolizer, struct profile *profile) MUST_USE;

/* Returns the path of the binary with that build id and marks it as used, or returns NULL. `symbolizer` may be NULL. */
const char *symbolizer_claim(struct symbolizer *symbolizer, const char *build_id);

/* Returns an error that lists the binaries that symbolized nothing, or NULL. Those already reported for a wrong
 * build id are not listed. */
struct error *symbolizer_unused(const struct symbolizer *symbolizer) MUST_USE;
