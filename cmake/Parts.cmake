# Which parts are built. Each is on where the system has what it takes, and can be turned off.
include(CheckCSourceCompiles)
include(CheckIncludeFile)
include(CheckSymbolExists)
include(CMakeDependentOption)

check_include_file(linux/perf_event.h HAVE_LINUX)
check_symbol_exists(SECCOMP_FILTER_FLAG_SPEC_ALLOW linux/seccomp.h HAVE_SECCOMP)
check_symbol_exists(SYS_landlock_create_ruleset "linux/landlock.h;sys/syscall.h" HAVE_LANDLOCK)
check_c_source_compiles([[
  #include <immintrin.h>
  int main(void) { return __builtin_cpu_supports("avx"); }
]] HAVE_AVX)

option(CPROF_TRIAGE "Build cprof-triage" ON)
cmake_dependent_option(CPROF_COLLECTOR "Build cprof-debug" ON HAVE_LINUX OFF)
cmake_dependent_option(CPROF_ELF "Read binaries and perf.data, through elfutils" ON HAVE_LINUX OFF)
cmake_dependent_option(CPROF_NATIVE "Let the collector profile native processes, through perf events and /proc" ON
                       "CPROF_COLLECTOR;CPROF_ELF" OFF)

if(CPROF_ELF)
  pkg_check_modules(ELFUTILS REQUIRED IMPORTED_TARGET libdw libelf)
endif()
if(APPLE)
  add_compile_options(-include ${CMAKE_CURRENT_LIST_DIR}/darwin.h)
endif()
