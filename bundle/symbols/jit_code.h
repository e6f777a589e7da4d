/* One entry of a perf map: the function's name, and how to unwind from it.
 *
 * Generated code has no call frame information. V8 and .NET keep frame pointers. On x86-64, HotSpot's compiled
 * methods and Python 3.12's trampolines do not, but their frames have a fixed size, with the return address at the
 * top. A Java method's frame size is decoded from its prologue. */
#pragma once

#include "base/arena.h"
#include "symbols/unwind.h"

enum jit_kind { JIT_OTHER, JIT_JAVA_METHOD, JIT_JAVA_INTERPRETER, JIT_PYTHON_TRAMPOLINE };

/* A method's prologue is within this many bytes of its start. */
enum { JIT_PROLOGUE_BYTES = 128 };

struct jit_code {
    const char *name; /* the same for every tier of a function, and spelled as in thread dumps */
    uint64_t start;
    enum jit_kind kind;
    bool needs_prologue;
    uint8_t prologue_offset; /* up to here, only the return address is on the stack */
    uint32_t frame_size;     /* including the return address; 0 if unknown */
};

struct jit_code jit_code_new(struct arena *arena, uint64_t start, struct bytes mapped_name);

/* `instructions` are the first JIT_PROLOGUE_BYTES of the code, or none if they can't be read. */
void jit_code_read_prologue(struct jit_code *code, struct bytes instructions);

/* Like unwind_step, for a frame in this code. */
enum unwind_outcome jit_code_step(const struct jit_code *code, struct unwind_state *state);
