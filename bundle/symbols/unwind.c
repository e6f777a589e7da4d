#include "symbols/unwind.h"

#include <dwarf.h>

#include "base/alloc.h"
#include "base/cursor.h"

enum { WORD = 8, MAX_OPERANDS = 8 };

struct unwind_state unwind_start(const struct cpu_arch *arch, uint64_t pc, uint64_t stack_pointer, struct bytes stack) {
    struct unwind_state state = {.arch = arch, .pc = pc, .stack = stack, .stack_address = stack_pointer};
    unwind_set(&state, arch->stack_pointer, stack_pointer);
    return state;
}

void unwind_set(struct unwind_state *state, unsigned number, uint64_t value) {
    state->registers[number] = value;
    state->known |= UINT64_C(1) << number;
}

bool unwind_get(const struct unwind_state *state, uint64_t number, uint64_t *value) {
    if (number >= UNWIND_REGISTERS || !(state->known >> number & 1))
        return false;
    *value = state->registers[number];
    return true;
}

bool unwind_read(const struct unwind_state *state, uint64_t address, uint64_t *word) {
    struct cursor in = cursor_over(bytes_skip(state->stack, address - state->stack_address));
    *word = cursor_little_endian(&in, WORD);
    return !in.overrun;
}

/* An evaluator for the subset of DWARF expressions that compilers, PLT stubs and signal trampolines use in CFI. */
struct dwarf_expression {
    const struct unwind_state *state;
    uint64_t cfa;
    uint64_t operands[MAX_OPERANDS];
    size_t depth;
};

static bool register_operand(const struct unwind_state *state, unsigned number, uint64_t *value) {
    if (state->arch->call_pushes && number == state->arch->return_address) {
        *value = state->pc;
        return true;
    }
    return unwind_get(state, number, value);
}

/* Evaluates an operation that only pushes a value. False for any other operation, or if a register is unknown. */
static bool operand_of(const struct dwarf_expression *expression, const Dwarf_Op *op, uint64_t *value) {
    if (op->atom == DW_OP_call_frame_cfa) {
        *value = expression->cfa;
    } else if (op->atom >= DW_OP_lit0 && op->atom <= DW_OP_lit31) {
        *value = op->atom - DW_OP_lit0;
    } else if (op->atom >= DW_OP_const1u && op->atom <= DW_OP_consts) {
        *value = op->number;
    } else if (op->atom == DW_OP_bregx) {
        if (!unwind_get(expression->state, op->number, value))
            return false;
        *value += op->number2;
    } else if (op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31) {
        if (!register_operand(expression->state, op->atom - DW_OP_breg0, value))
            return false;
        *value += op->number;
    } else {
        return false;
    }
    return true;
}

static bool apply_binary(uint8_t atom, uint64_t *left, uint64_t right) {
    switch (atom) {
    case DW_OP_plus:
        *left += right;
        return true;
    case DW_OP_minus:
        *left -= right;
        return true;
    case DW_OP_mul:
        *left *= right;
        return true;
    case DW_OP_and:
        *left &= right;
        return true;
    case DW_OP_shl:
        *left = right < 64 ? *left << right : 0;
        return true;
    case DW_OP_ge:
        *left = (int64_t)*left >= (int64_t)right;
        return true;
    default:
        return false;
    }
}

static bool apply(struct dwarf_expression *expression, const Dwarf_Op *op) {
    if (expression->depth < MAX_OPERANDS && operand_of(expression, op, &expression->operands[expression->depth])) {
        expression->depth++;
        return true;
    }
    if (!expression->depth)
        return false;
    uint64_t *top = &expression->operands[expression->depth - 1];
    if (op->atom == DW_OP_plus_uconst) {
        *top += op->number;
        return true;
    }
    if (op->atom == DW_OP_deref)
        return unwind_read(expression->state, *top, top);
    if (op->atom == DW_OP_stack_value)
        return true;
    if (expression->depth < 2)
        return false;
    expression->depth--;
    return apply_binary(op->atom, top - 1, *top);
}

static bool evaluate(const struct unwind_state *state, uint64_t cfa, const Dwarf_Op *ops, size_t count,
                     uint64_t *value) {
    struct dwarf_expression expression = {.state = state, .cfa = cfa};
    for (size_t i = 0; i < count; i++)
        if (!apply(&expression, &ops[i]))
            return false;
    if (!expression.depth)
        return false;
    *value = expression.operands[expression.depth - 1];
    return true;
}

enum register_recovery { RECOVERED, UNDEFINED, UNAVAILABLE };

static enum register_recovery copy_register(const struct unwind_state *state, uint64_t number, uint64_t *value) {
    return unwind_get(state, number, value) ? RECOVERED : UNAVAILABLE;
}

/* Finds the value that a register had in the caller. */
static enum register_recovery recover(const struct unwind_state *state, Dwarf_Frame *rules, uint64_t cfa,
                                      unsigned number, uint64_t *value) {
    Dwarf_Op ops_buffer[3];
    Dwarf_Op *ops = NULL;
    size_t count = 0;
    if (dwarf_frame_register(rules, (int)number, ops_buffer, &ops, &count) != 0)
        return UNAVAILABLE;
    if (!count && ops)
        return UNDEFINED;
    if (!count) /* the rule "same value" */
        return copy_register(state, number, value);
    if (ops[0].atom == DW_OP_regx)
        return copy_register(state, ops[0].number, value);
    if (!evaluate(state, cfa, ops, count, value))
        return UNAVAILABLE;
    if (ops[count - 1].atom == DW_OP_stack_value)
        return RECOVERED;
    /* In an epilogue, the rules still point at the slot of a register that has already been popped. */
    bool is_popped = *value < state->stack_address && number != state->arch->return_address;
    if (is_popped)
        return copy_register(state, number, value);
    return unwind_read(state, *value, value) ? RECOVERED : UNAVAILABLE;
}

static enum unwind_outcome enter_caller(struct unwind_state *state, uint64_t return_address, uint64_t stack_pointer) {
    state->pc = return_address & state->arch->address_mask;
    state->in_call = true;
    state->stack_pointer_is_guess = false;
    unwind_set(state, state->arch->stack_pointer, stack_pointer);
    return state->pc ? UNWIND_STEPPED : UNWIND_ROOT;
}

/* Gives the offset from the CFA at which a register is saved. False if it is not saved on the stack. */
static bool find_saved_offset(const struct unwind_state *state, Dwarf_Frame *rules, unsigned number, uint64_t *offset) {
    Dwarf_Op ops_buffer[3];
    Dwarf_Op *ops = NULL;
    size_t count = 0;
    if (dwarf_frame_register(rules, (int)number, ops_buffer, &ops, &count) != 0 || !count)
        return false;
    if (ops[0].atom != DW_OP_call_frame_cfa || ops[count - 1].atom == DW_OP_stack_value)
        return false;
    return evaluate(state, 0, ops, count, offset);
}

/* On arm64, CFI computes the CFA from the stack pointer even where there is a frame pointer, and the frame record can
 * be anywhere in the frame. It shows as the frame pointer and the link register being saved side by side. */
static bool find_record_offset(const struct unwind_state *state, Dwarf_Frame *rules, uint64_t *offset) {
    const struct cpu_arch *arch = state->arch;
    uint64_t link_offset = 0;
    return !arch->call_pushes && find_saved_offset(state, rules, arch->frame_pointer, offset) &&
           find_saved_offset(state, rules, arch->return_address, &link_offset) && link_offset == *offset + WORD;
}

static bool find_cfa(const struct unwind_state *state, Dwarf_Frame *rules, uint64_t *cfa) {
    uint64_t record = 0, offset = 0;
    if (state->stack_pointer_is_guess && find_record_offset(state, rules, &offset) &&
        unwind_get(state, state->arch->frame_pointer, &record)) {
        *cfa = record - offset;
        return true;
    }
    Dwarf_Op *ops = NULL;
    size_t count = 0;
    return dwarf_frame_cfa(rules, &ops, &count) == 0 && evaluate(state, 0, ops, count, cfa);
}

static enum unwind_outcome step_by_cfi(struct unwind_state *state, Dwarf_Frame *rules) {
    const struct cpu_arch *arch = state->arch;
    uint64_t cfa = 0, value = 0, return_address = 0;
    if (!find_cfa(state, rules, &cfa))
        return UNWIND_STUCK;
    enum register_recovery found = recover(state, rules, cfa, arch->return_address, &return_address);
    if (found == UNDEFINED)
        return UNWIND_ROOT;
    if (found == UNAVAILABLE)
        return UNWIND_STUCK;
    bool is_signal = false;
    dwarf_frame_info(rules, NULL, NULL, &is_signal);
    /* The stack pointer must rise, which rules out loops. Only the innermost frame may be empty. */
    uint64_t min_frame_bytes = state->in_call ? 1 : 0;
    if (cfa < state->registers[arch->stack_pointer] + min_frame_bytes)
        return UNWIND_STUCK;

    /* An undefined register keeps its value, because libdw reports an unchanged rbx as undefined. */
    struct unwind_state caller = *state;
    for (unsigned number = 0; number < arch->return_address; number++) {
        found = recover(state, rules, cfa, number, &value);
        if (found == RECOVERED)
            unwind_set(&caller, number, value);
        else if (found == UNAVAILABLE)
            caller.known &= ~(UINT64_C(1) << number);
    }
    *state = caller;
    enum unwind_outcome outcome = enter_caller(state, return_address, cfa);
    state->in_call = !is_signal;
    return outcome;
}

static enum unwind_outcome step_by_frame_pointer(struct unwind_state *state) {
    const struct cpu_arch *arch = state->arch;
    uint64_t frame = 0, next = 0, return_address = 0;
    if (!unwind_get(state, arch->frame_pointer, &frame))
        return UNWIND_STUCK;
    if (!frame && state->in_call)
        return UNWIND_ROOT;
    /* On arm64, Go's frame record is one word below the stack pointer. */
    if (frame + WORD < state->registers[arch->stack_pointer] || !unwind_read(state, frame, &next) ||
        !unwind_read(state, frame + WORD, &return_address))
        return UNWIND_STUCK;
    unwind_set(state, arch->frame_pointer, next);
    enum unwind_outcome outcome = enter_caller(state, return_address, frame + 2 * WORD);
    state->stack_pointer_is_guess = !arch->call_pushes;
    return outcome;
}

/* Go's assembly functions, such as hashes, may use the frame pointer register for data. The frame record is still at
 * the top of the frame, so the register is recomputed from the frame size. */
static void repair_frame_pointer(struct unwind_state *state, uint32_t frame_size) {
    const struct cpu_arch *arch = state->arch;
    if (state->in_call || !arch->call_pushes || frame_size < WORD)
        return;
    uint64_t record = state->registers[arch->stack_pointer] + frame_size - WORD;
    uint64_t frame = 0, next = 0, word = 0;
    if (unwind_get(state, arch->frame_pointer, &frame) && frame >= record && unwind_read(state, frame, &word))
        return;
    if (unwind_read(state, record, &next) && next > record && unwind_read(state, next + WORD, &word))
        unwind_set(state, arch->frame_pointer, record);
}

/* For a function that has pushed nothing: the return address is where the call left it. */
static enum unwind_outcome step_frameless(struct unwind_state *state) {
    const struct cpu_arch *arch = state->arch;
    uint64_t stack_pointer = state->registers[arch->stack_pointer];
    uint64_t return_address = 0;
    if (arch->call_pushes) {
        if (!unwind_read(state, stack_pointer, &return_address))
            return UNWIND_STUCK;
        stack_pointer += WORD;
    } else if (!unwind_get(state, arch->return_address, &return_address)) {
        return UNWIND_STUCK;
    }
    return enter_caller(state, return_address, stack_pointer);
}

enum unwind_outcome unwind_step(struct unwind_state *state, struct unwind_rules rules) {
    if (rules.frame)
        return step_by_cfi(state, rules.frame);
    repair_frame_pointer(state, rules.frame_size);
    if (rules.frameless && !state->in_call)
        return step_frameless(state);
    return step_by_frame_pointer(state);
}

bool unwind_unsaved_link_register(const struct unwind_state *state, uint64_t *address) {
    const struct cpu_arch *arch = state->arch;
    if (arch->call_pushes || state->in_call || !unwind_get(state, arch->return_address, address))
        return false;
    *address &= arch->address_mask;
    uint64_t record = 0, saved = 0;
    if (!unwind_get(state, arch->frame_pointer, &record) || !unwind_read(state, record + WORD, &saved))
        return true;
    return (saved & arch->address_mask) != *address;
}

bool unwind_has_frame_pointer(const struct unwind_state *state, struct unwind_rules rules) {
    uint64_t offset = 0;
    if (!rules.frame || find_record_offset(state, rules.frame, &offset))
        return true;
    Dwarf_Op *ops = NULL;
    size_t count = 0;
    if (dwarf_frame_cfa(rules.frame, &ops, &count) != 0)
        return false;
    return count == 1 && ops[0].atom == DW_OP_bregx && ops[0].number == state->arch->frame_pointer;
}
