#include "os/avx.h"

#ifdef CPROF_AVX
#include <immintrin.h>

__attribute__((target("avx"))) static void zero_upper_halves(void) {
    _mm256_zeroupper();
}
#endif

void avx_clear_state(void) {
#ifdef CPROF_AVX
    if (__builtin_cpu_supports("avx"))
        zero_upper_halves();
#endif
}
