# Flags that make a memory error harder to use, each where the toolchain has it. Sanitized builds do without.
include(CheckCCompilerFlag)
include(CheckLinkerFlag)
include(CheckPIESupported)

check_pie_supported()
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

# The fortified functions need optimisation, and a distribution's own flags may have chosen a level already.
if(NOT CMAKE_C_FLAGS MATCHES _FORTIFY_SOURCE)
  add_compile_options("$<$<NOT:$<CONFIG:Debug>>:-U_FORTIFY_SOURCE;-D_FORTIFY_SOURCE=2>")
endif()

# With every symbol bound at the start, calls need no stubs.
foreach(flag -fno-plt -fstack-protector-strong -fstack-clash-protection -fcf-protection=full -mbranch-protection=standard)
  string(MAKE_C_IDENTIFIER "HAVE${flag}" have)
  check_c_compiler_flag("-Werror ${flag}" ${have})
  if(${have})
    add_compile_options(${flag})
  endif()
endforeach()

foreach(keyword relro now noexecstack)
  check_linker_flag(C LINKER:-z,${keyword} HAVE_z_${keyword})
  if(HAVE_z_${keyword})
    add_link_options(LINKER:-z,${keyword})
  endif()
endforeach()
