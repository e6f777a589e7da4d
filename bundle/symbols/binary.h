/* An ELF executable or shared object. It symbolizes addresses from Go's pclntab, from DWARF (which may be in a
 * separate debug file) or from the symbol tables, whichever has most detail. Tables are loaded on first use. It is
 * not thread-safe. */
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

/* For a binary that was opened through /proc: sets its path as its process sees it, and the root in which to look
 * for its debug file. */
void binary_set_root(struct binary *binary, struct debug_file_root root, const char *path);

/* Absolute, with symlinks resolved. */
const char *binary_path(const struct binary *binary);

/* The GNU build id in hex, or "" if it has none. */
const char *binary_build_id(const struct binary *binary);

/* Whether `build_id` is this binary's GNU or Go build id. */
bool binary_has_build_id(const struct binary *binary, const char *build_id);

/* Whether it is a program, as opposed to a library. */
bool binary_is_program(const struct binary *binary);

/* Appends the demangled frames for `frame`'s address, inlined callees first. The frame's mapping must be of this
 * binary. If the mapping has no address range, the address is read as a link-time address, or else as a file offset.
 * Returns false and appends nothing if the address has no symbol. */
bool binary_symbolize(struct binary *binary, struct pool *pool, struct frame frame, frame_list *out);

/* The rules to unwind from an address in `mapping`. The caller frees their `frame`, before it frees the binary. */
struct unwind_rules binary_unwind_rules(struct binary *binary, const struct mapping *mapping, uint64_t address);

/* Removes the " (deleted)" that the kernel appends to the path of a mapped file once it has been unlinked. */
static inline struct bytes binary_strip_deleted(struct bytes path) {
    if (bytes_ends_with(path, " (deleted)"))
        path.length -= strlen(" (deleted)");
    return path;
}
