/* ISA-L returns with the upper halves of the AVX registers in use. Until they are cleared, each SSE instruction waits
 * for the last one that wrote its register, which can halve the speed of the thread's floating-point code. */
#pragma once

/* Call this after each call of ISA-L. It does nothing on a CPU without AVX. */
void avx_clear_state(void);
