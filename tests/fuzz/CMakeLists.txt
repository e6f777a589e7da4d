# One libFuzzer program holds every target. Other builds only compile them, so that they keep up with the headers.
file(GLOB sources CONFIGURE_DEPENDS *.c targets/*.c)
add_library(fuzz_targets OBJECT ${sources})
target_include_directories(fuzz_targets PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(fuzz_targets PUBLIC cprof_collect cprof_triage)

if(CPROF_FUZZ)
  set_source_files_properties(${PROJECT_SOURCE_DIR}/bundle/base/arena.c TARGET_DIRECTORY cprof
    PROPERTIES COMPILE_DEFINITIONS CPROF_ARENA_APART)
  add_executable(cprof-fuzz)
  target_link_libraries(cprof-fuzz PRIVATE fuzz_targets)
  target_link_options(cprof-fuzz PRIVATE -fsanitize=fuzzer
    LINKER:--wrap=open64,--wrap=fopen64,--wrap=clock_gettime,--wrap=built_in_rules)
endif()
