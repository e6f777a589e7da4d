pkg_check_modules(COLLECT_LIBS REQUIRED IMPORTED_TARGET libcurl>=7.61 nettle)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/collect/main\\.c$|/collect/sources/native/preload/|\\.bpf\\.c$")
if(NOT CPROF_NATIVE)
  list(FILTER sources EXCLUDE REGEX "/collect/sources/native/")
endif()
if(NOT CPROF_DOTNET)
  list(FILTER sources EXCLUDE REGEX "/collect/sources/dotnet/")
endif()
add_library(cprof_collect STATIC ${sources})
target_compile_definitions(cprof_collect PRIVATE $<$<BOOL:${CPROF_NATIVE}>:CPROF_NATIVE>
                                                 $<$<BOOL:${CPROF_DOTNET}>:CPROF_DOTNET>)
target_include_directories(cprof_collect PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(cprof_collect PUBLIC cprof PkgConfig::COLLECT_LIBS)

file(GLOB services CONFIGURE_DEPENDS services/*.yaml)
cprof_embed(cprof_collect built_in_services ${services})

if(CPROF_NATIVE)
  include(sources/native/bpf/programs.cmake)
  add_subdirectory(sources/native/preload)
  cprof_embed(cprof_collect built_in_sampler $<TARGET_FILE:cprof-heap>)
endif()

add_executable(cprof-debug main.c)
target_link_libraries(cprof-debug PRIVATE cprof_collect)
install(TARGETS cprof-debug)
