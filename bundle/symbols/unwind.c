#include "symbols/unwind.h"

#include <dwarf.h>

#include "base/alloc.h"
#include "base/cursor.h"

enum { WORD = 8, MAX_OPERANDS = 8 };

struct unwind_state unwind_start(const struct cpu_arch *processor, uint64_t pc, uint64_t stack_pointer,
                                 struct bytes stack) {
    struct unwind_state state = {.arch = processor, .pc = pc, .stack = stack, .stack_address = stack_pointer};
    unwind_set(&state, processor->stack_pointer, stack_pointer);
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

/* What compilers, linkers' stubs and signal trampolines use of DWARF's expressions. */
struct dwarf_expression {
    const struct unwind_state *state;
    uint64_t cfa;
    uint64_t operands[MAX_OPERANDS];
    size_t depth;
};

static bool operand_of(const struct dwarf_expression *expression, const Dwarf_Op *op, uint64_t *value) {
    bool found = true;
    *value = 0;
    if (op->atom == DW_OP_call_frame_cfa) {
        *value = expression->cfa;
    } else if (op->atom >= DW_OP_lit0 && op->atom <= DW_OP_lit31) {
        *value = op->atom - DW_OP_lit0;
    } else if (op->atom >= DW_OP_const1u && op->atom <= DW_OP_consts) {
        *value = op->number;
    } else if (op->atom == DW_OP_bregx) {
        found = unwind_get(expression->state, op->number, value);
        *value += op->number2;
    } else if (op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31) {
        const struct cpu_arch *processor = expression->state->arch;
        bool is_pc = processor->call_pushes && op->atom == DW_OP_breg0 + processor->return_address;
        *value = expression->state->pc;
        found = is_pc || unwind_get(expression->state, op->atom - DW_OP_breg0, value);
        *value += op->number;
    } else {
        found = false;
    }
    return found;
}

static bool combine(uint8_t atom, uint64_t *left, uint64_t right) {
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
    return op->atom == DW_OP_stack_value || (--expression->depth && combine(op->atom, top - 1, *top));
}

static bool evaluate(const struct unwind_state *state, uint64_t frame_address, const Dwarf_Op *ops, size_t count,
                     uint64_t *value) {
    struct dwarf_expression expression = {.state = state, .cfa = frame_address};
    for (size_t i = 0; i < count; i++)
        if (!apply(&expression, &ops[i]))
            return false;
    *value = expression.depth ? expression.operands[expression.depth - 1] : 0;
    return expression.depth > 0;
}

enum register_recovery { RECOVERED, UNDEFINED, UNAVAILABLE };

/* What a register held in the caller. */
static enum register_recovery recover(const struct unwind_state *state, Dwarf_Frame *rules, uint64_t frame_address,
                                      unsigned number, uint64_t *value) {
    Dwarf_Op room[3], *ops = NULL;
    size_t count = 0;
    if (dwarf_frame_register(rules, (int)number, room, &ops, &count) != 0)
        return UNAVAILABLE;
    if (!count && ops)
        return UNDEFINED;
    if (!count || ops[0].atom == DW_OP_regx)
        return unwind_get(state, count ? ops[0].number : number, value) ? RECOVERED : UNAVAILABLE;
    if (!evaluate(state, frame_address, ops, count, value))
        return UNAVAILABLE;
    if (ops[count - 1].atom == DW_OP_stack_value)
        return RECOVERED;
    /* In an epilogue the rules still name the slot of a register that has been popped. */
    bool popped = *value < state->stack_address && number != state->arch->return_address;
    return (popped ? unwind_get(state, number, value) : unwind_read(state, *value, value)) ? RECOVERED : UNAVAILABLE;
}

static enum unwind_outcome enter_caller(struct unwind_state *state, uint64_t return_address, uint64_t stack_pointer) {
    state->pc = return_address & state->arch->address_mask;
    state->in_call = true;
    unwind_set(state, state->arch->stack_pointer, stack_pointer);
    return state->pc ? UNWIND_STEPPED : UNWIND_ROOT;
}

static enum unwind_outcome step_by_cfi(struct unwind_state *state, Dwarf_Frame *rules) {
    const struct cpu_arch *processor = state->arch;
    Dwarf_Op *ops = NULL;
    size_t count = 0;
    uint64_t frame_address = 0, value = 0, return_address = 0;
    if (dwarf_frame_cfa(rules, &ops, &count) != 0 || !evaluate(state, 0, ops, count, &frame_address))
        return UNWIND_STUCK;
    enum register_recovery found = recover(state, rules, frame_address, processor->return_address, &return_address);
    if (found != RECOVERED)
        return found == UNDEFINED ? UNWIND_ROOT : UNWIND_STUCK;
    bool is_signal = false;
    dwarf_frame_info(rules, NULL, NULL, &is_signal);
    if (frame_address < state->registers[processor->stack_pointer] + state->in_call)
        return UNWIND_STUCK;

    /* An undefined register is kept, as libdw calls rbx so where it is merely unchanged. */
    struct unwind_state caller = *state;
    for (unsigned number = 0; number < processor->return_address; number++) {
        found = recover(state, rules, frame_address, number, &value);
        if (found == RECOVERED)
            unwind_set(&caller, number, value);
        else if (found == UNAVAILABLE)
            caller.known &= ~(UINT64_C(1) << number);
    }
    *state = caller;
    enum unwind_outcome outcome = enter_caller(state, return_address, frame_address);
    state->in_call = !is_signal;
    return outcome;
}

static enum unwind_outcome step_by_frame_pointer(struct unwind_state *state) {
    const struct cpu_arch *processor = state->arch;
    uint64_t frame = 0, next = 0, return_address = 0;
    if (!unwind_get(state, processor->frame_pointer, &frame))
        return UNWIND_STUCK;
    if (!frame && state->in_call)
        return UNWIND_ROOT;
    /* Go's record lies one word below the stack pointer on arm64. */
    if (frame + WORD < state->registers[processor->stack_pointer] || !unwind_read(state, frame, &next) ||
        !unwind_read(state, frame + WORD, &return_address))
        return UNWIND_STUCK;
    unwind_set(state, processor->frame_pointer, next);
    return enter_caller(state, return_address, frame + 2 * WORD);
}

/* Go's assembly, as for hashes, may use the frame pointer for data. The record is at the top of its frame even so. */
static void repair_frame_pointer(struct unwind_state *state, uint32_t frame_size) {
    const struct cpu_arch *processor = state->arch;
    if (state->in_call || !processor->call_pushes || frame_size < WORD)
        return;
    uint64_t record = state->registers[processor->stack_pointer] + frame_size - WORD, frame = 0, next = 0, word = 0;
    if (unwind_get(state, processor->frame_pointer, &frame) && frame >= record && unwind_read(state, frame, &word))
        return;
    if (unwind_read(state, record, &next) && next > record && unwind_read(state, next + WORD, &word))
        unwind_set(state, processor->frame_pointer, record);
}

enum unwind_outcome unwind_step(struct unwind_state *state, struct unwind_rules rules) {
    if (rules.frame)
        return step_by_cfi(state, rules.frame);
    repair_frame_pointer(state, rules.frame_size);
    if (!rules.frameless || state->in_call)
        return step_by_frame_pointer(state);
    const struct cpu_arch *processor = state->arch;
    uint64_t top = state->registers[processor->stack_pointer], return_address = 0;
    if (processor->call_pushes)
        return unwind_read(state, top, &return_address) ? enter_caller(state, return_address, top + WORD)
                                                        : UNWIND_STUCK;
    return unwind_get(state, processor->return_address, &return_address) ? enter_caller(state, return_address, top)
                                                                         : UNWIND_STUCK;
}

bool unwind_has_frame_pointer(const struct unwind_state *state, struct unwind_rules rules) {
    Dwarf_Op *ops = NULL;
    size_t count = 0;
    return !rules.frame || (dwarf_frame_cfa(rules.frame, &ops, &count) == 0 && count == 1 &&
                            ops[0].atom == DW_OP_bregx && ops[0].number == state->arch->frame_pointer);
}
