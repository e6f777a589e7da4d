/* An ELF executable or shared object, and the names of its addresses: from Go's line table, DWARF (also in a separate
 * file) or the symbol tables, whichever knows most. Tables are read on first use. One binary serves one thread. */
#pragma once

#include "base/error.h"
#include "model/stack_rewrite.h"
#include "symbols/debug_file.h"
#include "symbols/unwind.h"

struct binary;

/* The error names the path. */
struct error *binary_open(const char *path, struct binary **binary) MUST_USE;
void binary_free(struct binary *binary);
DEFINE_AUTO(binary, binary_free)

/* For one that was opened through /proc: its path as its process sees it, and where its separate debug file is
 * looked for. */
void binary_set_root(struct binary *binary, struct debug_file_root home, const char *path);

/* Absolute, with links followed. */
const char *binary_path(const struct binary *binary);

/* In hex; "" if it has none. */
const char *binary_build_id(const struct binary *binary);

/* Whether a profile's build id is this binary's GNU or Go one. */
bool binary_has_build_id(const struct binary *binary, const char *build_id);

/* Whether it is a program, as opposed to a library. */
bool binary_is_program(const struct binary *binary);

/* Appends the frames for `frame`'s address in its mapping, which is taken to be of this binary: demangled, with those
 * that were inlined first. False, and nothing is appended, where it has no name for the address.
 * In a mapping with no range, the address is the linker's or else an offset in the file. */
bool binary_symbolize(struct binary *binary, struct pool *pool, struct frame frame, frame_list *out);

/* How to unwind from an address in `mapping`. The caller frees the rules' frame, before the binary. */
struct unwind_rules binary_unwind_rules(struct binary *binary, const struct mapping *mapping, uint64_t address);
