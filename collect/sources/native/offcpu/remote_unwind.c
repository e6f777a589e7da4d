#include "sources/native/offcpu/remote_unwind.h"

#include "sources/native/process_files.h"

enum { WORD = 8, MAX_GUESSES = 16 };

/* Tells a return address from other code pointers on the stack. */
static bool follows_call(pid_t tid, uint64_t address) {
    uint8_t before[CPU_ARCH_MAX_CALL_BYTES];
    return process_files_read_memory(tid, address - sizeof before, before, sizeof before) == sizeof before &&
           cpu_arch_host()->ends_in_call(before);
}

/* A frame record is the caller's frame pointer, and then a return address. */
static bool is_frame_record(struct address_space *space, pid_t tid, const struct unwind_state *state, uint64_t at) {
    uint64_t address = 0;
    AUTO_FREE frame_list named = {0};
    return unwind_read(state, at + WORD, &address) && address_space_symbolize(space, &address, 1, false, &named) &&
           follows_call(tid, address);
}

/* Code with frame pointers cannot be unwound without that register, and its value is unknown. It points at a frame
 * record, so each plausible record on the stack is tried, innermost first, until one leads to the root. */
static bool guess_frame_pointer(struct address_space *space, pid_t tid, struct unwind_state state, size_t known_frames,
                                frame_list *out) {
    size_t guesses = 0;
    for (size_t offset = 0; offset < state.stack.length && guesses < MAX_GUESSES; offset += WORD) {
        if (!is_frame_record(space, tid, &state, state.stack_address + offset))
            continue;
        guesses++;
        out->count = 0;
        unwind_set(&state, state.arch->frame_pointer, state.stack_address + offset);
        if (address_space_unwind(space, state, NULL, out) && out->count > known_frames)
            return true;
    }
    return false;
}

bool remote_unwind(struct address_space *space, pid_t tid, uint64_t pc, uint64_t stack_pointer, struct bytes stack,
                   frame_list *out) {
    if (!cpu_arch_host())
        return false;
    struct unwind_state state = unwind_start(cpu_arch_host(), pc, stack_pointer, stack);
    size_t before = out->count;
    if (address_space_unwind(space, state, NULL, out))
        return true;
    AUTO_FREE frame_list guessed = {0};
    if (!guess_frame_pointer(space, tid, state, out->count - before, &guessed))
        return false;
    out->count = before;
    vec_each(frame, &guessed)
        vec_push(out, *frame);
    return true;
}
