#include "symbols/demangle.h"

#include <setjmp.h>
#include <stddef.h>

#define LIBIBERTY_H /* keeps out that header, which declares an xmalloc and a basename of its own */
#include <libiberty/demangle.h>

#include "base/fixed_limits.h"
#include "model/stack_rewrite.h"

struct demangle_output {
    struct buffer *out;
    size_t start;
    jmp_buf too_long;
};

/* Back-references let a name double in length every few bytes. The demanglers cannot be stopped except by longjmp. */
static void add_piece(const char *piece, size_t length, void *context) {
    struct demangle_output *output = context;
    if (output->out->length - output->start + length > MAX_DEMANGLED_BYTES)
        longjmp(output->too_long, 1);
    buffer_add(output->out, (struct bytes){piece, length});
}

typedef int demangler(const char *name, int options, demangle_callbackref add, void *context);

static bool try_demangler(demangler *demangle, struct buffer *out, const char *name) {
    struct demangle_output output = {.out = out, .start = out->length};
    if (setjmp(output.too_long) == 0) {
        if (demangle(name, DMGL_ANSI, add_piece, &output))
            return true;
    }
    buffer_set_length(out, output.start);
    return false;
}

/* A C++ demangler leaves a Rust name half demangled: "a::_$LT$T$GT$::h0123456789abcdef". This mangles such a name
 * again, so that the Rust demangler can read it. */
static bool remangle_rust(struct buffer *out, struct bytes name) {
    enum { HASH_DIGITS = 16 };
    if (name.length < HASH_DIGITS || !bytes_ends_with(bytes_prefix(name, name.length - HASH_DIGITS), "::h"))
        return false;
    buffer_add_text(out, "_ZN");
    while (name.length) {
        struct bytes part = bytes_cut(&name, ':');
        if (part.length)
            buffer_printf(out, "%zu%.*s", part.length, BYTES_ARG(part));
    }
    buffer_add_byte(out, 'E');
    return true;
}

static bool try_demanglers(struct buffer *out, const char *symbol) {
    AUTO_BUFFER mangled = {0};
    if (remangle_rust(&mangled, bytes_of(symbol)))
        return try_demangler(rust_demangle_callback, out, buffer_text(&mangled));
    if (symbol[0] != '_')
        return false;
    /* Rust goes first, because its legacy names are valid C++ names too. */
    if (try_demangler(rust_demangle_callback, out, symbol))
        return true;
    return try_demangler(cplus_demangle_v3_callback, out, symbol);
}

void demangle_name(struct buffer *out, const char *name) {
    struct bytes suffix = bytes_of(name);
    AUTO_FREE char *plain = bytes_dup(bytes_cut(&suffix, '@'));
    bool is_stub = bytes_is(suffix, "plt");
    bool has_version =
        bytes_starts_with(suffix, "@") || bytes_starts_with(suffix, "GLIBC") || bytes_starts_with(suffix, "CXXABI");
    const char *symbol = is_stub || has_version ? plain : name;
    if (!try_demanglers(out, symbol))
        buffer_add_text(out, symbol);
    if (is_stub)
        buffer_add_text(out, "@plt");
}

/* Folded stacks mark a kernel, JIT or inlined frame by "_[k]" and the like after its name. */
static size_t mark_length(struct bytes name) {
    size_t length = strlen("_[k]");
    bool marked = name.length > length && bytes_ends_with(name, "]") &&
                  bytes_starts_with(bytes_skip(name, name.length - length), "_[");
    return marked ? length : 0;
}

static void demangle_frame(void *pool, frame_id id, frame_list *out) {
    struct frame frame = *pool_frame(pool, id);
    AUTO_BUFFER name = {0};
    struct bytes written = bytes_of(pool_function(pool, frame.function));
    size_t length = written.length - mark_length(written);
    AUTO_FREE char *symbol = bytes_dup(bytes_prefix(written, length));
    demangle_name(&name, symbol);
    buffer_add(&name, bytes_skip(written, length));
    frame.function = pool_add_function(pool, buffer_bytes(&name));
    vec_push(out, pool_add_frame(pool, frame));
}

void demangle_profile(struct profile *profile) {
    if (profile->mangled_names)
        stack_rewrite_frames(profile, demangle_frame, profile->pool);
    profile->mangled_names = false;
}
