# Compiles the BPF programs, embeds them in cprof_collect, and links it with libbpf.
pkg_check_modules(LIBBPF REQUIRED IMPORTED_TARGET libbpf>=0.5)
find_program(BPF_CLANG clang REQUIRED DOC "A clang with the BPF target")
target_link_libraries(cprof_collect PUBLIC PkgConfig::LIBBPF)

# For the BPF target, clang does not know where this system keeps <asm/types.h>.
set(bpf_includes ${LIBBPF_INCLUDE_DIRS} ${CMAKE_C_IMPLICIT_INCLUDE_DIRECTORIES})
list(TRANSFORM bpf_includes PREPEND -idirafter)

foreach(program pid_filter uprobe)
  set(source ${CMAKE_CURRENT_LIST_DIR}/${program}.bpf.c)
  set(object ${CMAKE_CURRENT_BINARY_DIR}/${program}.bpf.o)
  # libbpf reads the maps' declarations from the BTF that -g makes. Instruction set v1 loads on every kernel.
  add_custom_command(
    OUTPUT ${object}
    COMMAND ${BPF_CLANG} -target bpf -mcpu=v1 -O2 -g -Wall -ffile-prefix-map=${PROJECT_SOURCE_DIR}=.
            -fdebug-compilation-dir=. -I${PROJECT_SOURCE_DIR}/collect ${bpf_includes} -c ${source} -o ${object}
    DEPENDS ${source} ${CMAKE_CURRENT_LIST_DIR}/bpf_config.h
    VERBATIM)
  cprof_embed(cprof_collect built_in_${program} ${object})
endforeach()

# This is never built. It only tells the linter how to parse the programs.
add_library(bpf_for_lint OBJECT EXCLUDE_FROM_ALL ${CMAKE_CURRENT_LIST_DIR}/pid_filter.bpf.c
                                                 ${CMAKE_CURRENT_LIST_DIR}/uprobe.bpf.c)
target_include_directories(bpf_for_lint PRIVATE ${PROJECT_SOURCE_DIR}/collect ${LIBBPF_INCLUDE_DIRS})
target_compile_options(bpf_for_lint PRIVATE -Wno-missing-prototypes)
