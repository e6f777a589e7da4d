#include "sources/native/preload/stack_copy.h"

#include <pthread.h>
#include <sys/auxv.h>

enum {
    MIN_PAGE_BYTES = 4096,
    MAIN_STACK_BYTES = 8 << 20,     /* the kernel maps nothing else this near to the main stack's top */
    MAX_STACK_BYTES = 1 << 30,      /* of any other thread */
    DESCRIPTOR_BYTES = 1728,        /* glibc's struct pthread is larger, on x86-64 and arm64 */
    MAX_ABOVE_DESCRIPTOR = 1 << 16, /* the descriptor's own size, and on arm64 thread-local variables */
};

static uintptr_t main_stack_top;
static uint64_t non_address_bits; /* 0 on arm64, where a signed return address uses the top bits too */

void stack_copy_init(void) {
    main_stack_top = getauxval(AT_RANDOM);                       /* the kernel puts those bytes above the first frame */
    const char *platform = (const char *)getauxval(AT_PLATFORM); /* NOLINT(performance-no-int-to-ptr) */
    if (platform && strcmp(platform, "x86_64") == 0)
        non_address_bits = UINT64_MAX << 47;
}

/* glibc puts a thread's descriptor at the top of its stack, and keeps the stack's base and size in two adjacent fields
 * of it. Their offset varies by version, and pthread_getattr_np, which reads them, also makes a system call. So this
 * looks for a pair of words that spans from below `address` to just above the descriptor. */
static bool is_in_thread_stack(uintptr_t address, const uintptr_t *descriptor) {
    uintptr_t top = (uintptr_t)descriptor;
    if (address >= top)
        return false;
    for (size_t i = 0; i + 1 < DESCRIPTOR_BYTES / sizeof *descriptor; i++) {
        uintptr_t base = descriptor[i], size = descriptor[i + 1];
        bool is_plausible = size <= MAX_STACK_BYTES && base > size;
        if (is_plausible && base <= address && base + size > top && base + size - top <= MAX_ABOVE_DESCRIPTOR)
            return true;
    }
    return false;
}

static uintptr_t readable_end(uintptr_t stack_pointer, uintptr_t program_frame) {
    if (main_stack_top - stack_pointer <= MAIN_STACK_BYTES)
        return main_stack_top;
    pthread_t self = pthread_self();
    if (is_in_thread_stack(stack_pointer, (const uintptr_t *)self)) /* NOLINT(performance-no-int-to-ptr) */
        return self;
    return (program_frame | (MIN_PAGE_BYTES - 1)) + 1;
}

/* Zeroes a word that cannot be an address. Unwinding does not need it, it may be part of a key or a password, and a
 * forked worker with fewer privileges can read the channel. */
static uint64_t keep_if_address(uint64_t word) {
    return word & non_address_bits ? 0 : word;
}

/* It copies with a loop, because a sanitizer in the program would check memcpy. */
__attribute__((noinline)) void stack_copy(struct channel_stack *copy, const void *program_frame) {
    const volatile uint64_t *from = __builtin_dwarf_cfa();
    copy->return_address = (uintptr_t)__builtin_return_address(0);
    copy->frame_pointer = keep_if_address(*(uintptr_t *)__builtin_frame_address(0));
    copy->stack_pointer = (uintptr_t)from;
    size_t length = readable_end((uintptr_t)from, (uintptr_t)program_frame) - (uintptr_t)from;
    if (length > sizeof copy->words)
        length = sizeof copy->words;
    for (size_t i = 0; i < length / sizeof *from; i++)
        copy->words[i] = keep_if_address(from[i]);
    copy->length = length;
}
