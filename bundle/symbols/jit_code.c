#include "symbols/jit_code.h"

#include "base/cursor.h"
#include "model/script_function.h"

enum { WORD = 8, TRAMPOLINE_FRAME_SIZE = 2 * WORD, MAX_FRAME_SIZE = 1 << 20 };

/* "py::Cart.total:/srv/cart.py" */
static bool add_python_name(struct buffer *out, struct bytes name) {
    if (!bytes_consume(&name, "py::"))
        return false;
    struct bytes function = bytes_cut(&name, ':');
    script_function_format(out, function, name, 0);
    return true;
}

/* Removes ":NUMBER" from the end and returns the number. Returns 0 if there is none. */
static int64_t cut_last_number(struct bytes *text) {
    ptrdiff_t colon = bytes_find_last(*text, ':');
    int64_t number = 0;
    if (colon < 0 || !bytes_to_int(bytes_skip(*text, (size_t)colon + 1), &number))
        return 0;
    text->length = (size_t)colon;
    return number;
}

/* "*render /srv/page.js:12:3". The first character is the tier. Both names ("get size") and paths may contain
 * spaces. */
static void add_javascript_function(struct buffer *out, struct bytes name) {
    while (name.length && strchr("~^+*'", *name.data))
        name = bytes_skip(name, 1);
    int64_t column = cut_last_number(&name);
    int64_t line = cut_last_number(&name);
    ptrdiff_t space = bytes_find(name, " file://");
    if (space < 0)
        space = bytes_find(name, " /");
    if (space < 0)
        space = bytes_find_last(name, ' ');
    size_t length = space < 0 ? name.length : (size_t)space;
    script_function_format(out, bytes_prefix(name, length), bytes_skip(name, length + 1), line ? line : column);
}

static bool add_v8_name(struct buffer *out, struct bytes name) {
    static const char *const functions[] = {
        "JS:", "LazyCompile:", "Function:", "InterpretedFunction:", "Script:", "Eval:"};
    if (bytes_starts_with(bytes_skip(name, (size_t)(bytes_find(name, ":") + 1)), ":"))
        return false; /* C++'s "Script::Run" */
    for (size_t i = 0; i < COUNT_OF(functions); i++) {
        if (bytes_consume(&name, functions[i])) {
            add_javascript_function(out, name);
            return true;
        }
    }
    if (bytes_consume(&name, "RegExp:") || bytes_consume(&name, "RegExp.> src: "))
        buffer_printf(out, "RegExp: %.*s (" SCRIPT_BUILT_IN ")", BYTES_ARG(name));
    else if (bytes_consume(&name, "Builtin:") || bytes_consume(&name, "BytecodeHandler:"))
        buffer_printf(out, "Builtins_%.*s", BYTES_ARG(name)); /* as in node's own symbols */
    return out->length > 0;
}

/* "int shop.Cart.add(java.lang.String, int)". .NET's names have "::". */
static bool add_java_name(struct buffer *out, struct bytes name) {
    if (!bytes_ends_with(name, ")") || bytes_contains(name, "::"))
        return false;
    struct bytes method = bytes_cut(&name, '(');
    bytes_cut(&method, ' '); /* the result's type */
    if (!bytes_contains(method, ".") || bytes_contains(method, " "))
        return false;
    buffer_add(out, method);
    return true;
}

struct jit_code jit_code_new(struct arena *arena, uint64_t start, struct bytes mapped_name) {
    struct jit_code code = {.start = start};
    AUTO_BUFFER name = {0};
    if (add_python_name(&name, mapped_name)) {
        code.kind = JIT_PYTHON_TRAMPOLINE;
        code.frame_size = TRAMPOLINE_FRAME_SIZE;
    } else if (add_v8_name(&name, mapped_name)) {
        code.kind = JIT_OTHER;
    } else if (add_java_name(&name, mapped_name)) {
        code.kind = JIT_JAVA_METHOD;
        code.needs_prologue = true;
    } else {
        if (bytes_is(mapped_name, "Interpreter"))
            code.kind = JIT_JAVA_INTERPRETER;
        buffer_add(&name, mapped_name);
    }
    code.name = arena_copy(arena, buffer_bytes(&name));
    return code;
}

/* Consumes `sub rsp, N` and returns N. Returns 0 for any other instruction. */
static uint32_t consume_sub_rsp(struct bytes *instructions) {
    size_t operand_size = 0;
    if (bytes_consume(instructions, "\x48\x83\xec"))
        operand_size = 1;
    else if (bytes_consume(instructions, "\x48\x81\xec"))
        operand_size = 4;
    struct cursor in = cursor_over(*instructions);
    uint64_t amount = cursor_little_endian(&in, operand_size);
    *instructions = bytes_skip(*instructions, operand_size);
    if (amount % WORD != 0 || amount >= MAX_FRAME_SIZE)
        return 0;
    return (uint32_t)amount;
}

/* HotSpot has two prologues, and both leave rbp just below the return address:
 *     push rbp; [mov rbp, rsp;] sub rsp, N
 *     sub rsp, N; mov [rsp + N - 8], rbp */
static uint32_t frame_size_of_prologue(struct bytes instructions) {
    if (bytes_consume(&instructions, "\x55")) {
        bytes_consume(&instructions, "\x48\x8b\xec");
        uint32_t amount = consume_sub_rsp(&instructions);
        return amount ? amount + 2 * WORD : 0;
    }
    uint32_t amount = consume_sub_rsp(&instructions);
    bool saves_rbp =
        bytes_starts_with(instructions, "\x48\x89\x6c\x24") || bytes_starts_with(instructions, "\x48\x89\xac\x24");
    if (!amount || !saves_rbp)
        return 0;
    return amount + WORD;
}

void jit_code_read_prologue(struct jit_code *code, struct bytes instructions) {
    code->needs_prologue = false;
    for (uint8_t offset = 0; offset < MIN(instructions.length, JIT_PROLOGUE_BYTES) && !code->frame_size; offset++) {
        code->prologue_offset = offset;
        code->frame_size = frame_size_of_prologue(bytes_skip(instructions, offset));
    }
}

/* HotSpot's interpreter moves the stack pointer to make room for arguments. It saves the caller's stack pointer in
 * the word below the frame pointer. */
static enum unwind_outcome step_out_of_interpreter(struct unwind_state *state) {
    const struct cpu_arch *arch = state->arch;
    uint64_t frame = 0;
    uint64_t caller_sp = 0;
    bool has_caller_sp = unwind_get(state, arch->frame_pointer, &frame) && unwind_read(state, frame - WORD, &caller_sp);
    enum unwind_outcome outcome = unwind_step(state, (struct unwind_rules){0});
    if (outcome == UNWIND_STEPPED && has_caller_sp && caller_sp > frame)
        unwind_set(state, arch->stack_pointer, caller_sp);
    return outcome;
}

enum unwind_outcome jit_code_step(const struct jit_code *code, struct unwind_state *state) {
    const struct cpu_arch *arch = state->arch;
    if (code->kind == JIT_JAVA_INTERPRETER)
        return step_out_of_interpreter(state);
    if (!code->frame_size || arch != &cpu_arch_x86_64)
        return unwind_step(state, (struct unwind_rules){0});
    if (!state->in_call && state->pc <= code->start + code->prologue_offset)
        return unwind_step(state, (struct unwind_rules){.frameless = true});

    /* The top of the frame looks like a frame record: a slot for rbp, and then the return address. */
    uint64_t slot = state->registers[arch->stack_pointer] + code->frame_size - 2 * WORD;
    uint64_t rbp = 0;
    bool has_rbp = unwind_get(state, arch->frame_pointer, &rbp);
    bool slot_is_padding = code->kind == JIT_PYTHON_TRAMPOLINE && has_rbp && rbp != slot;
    struct unwind_state caller = *state;
    unwind_set(&caller, arch->frame_pointer, slot);
    enum unwind_outcome outcome = unwind_step(&caller, (struct unwind_rules){0});
    if (slot_is_padding)
        unwind_set(&caller, arch->frame_pointer, rbp);
    if (outcome != UNWIND_STUCK)
        *state = caller;
    return outcome;
}
