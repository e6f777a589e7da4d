# This library runs inside the user's command, so it takes no sanitizer and is optimised in every kind of build.
set_directory_properties(PROPERTIES COMPILE_OPTIONS "" LINK_OPTIONS "")
get_directory_property(options DIRECTORY ${PROJECT_SOURCE_DIR} COMPILE_OPTIONS)
list(FILTER options INCLUDE REGEX "^-W")

add_library(cprof-heap MODULE
  alloc_sampler.c attach.c malloc_hooks.c new_delete_hooks.c real_allocator.c stack_copy.c)
target_include_directories(cprof-heap PRIVATE ${PROJECT_SOURCE_DIR}/collect)
target_compile_options(cprof-heap PRIVATE ${options} -O2 -g0 -fno-lto -fno-builtin -fno-plt -fvisibility=hidden
                                          -ftls-model=initial-exec -fasynchronous-unwind-tables -U_FORTIFY_SOURCE)

# The loader ends a program whose C library lacks a symbol or a version that a preloaded library asks for. So this one is
# not linked with the C library, and asks for no version. The two that it names hold dlsym and pthread_getcpuclockid in
# glibc before 2.34, and musl accepts their names.
target_link_options(cprof-heap PRIVATE -nodefaultlibs -Wl,-z,now,--no-as-needed)
target_link_libraries(cprof-heap PRIVATE -l:libdl.so.2 -l:libpthread.so.0 gcc)
