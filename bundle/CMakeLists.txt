pkg_check_modules(BUNDLE_LIBS REQUIRED IMPORTED_TARGET
  libarchive libcjson libisal libpcre2-8 libprotobuf-c libxxhash nettle yaml-0.1)
find_package(Threads REQUIRED)
find_library(IBERTY iberty REQUIRED)
find_program(PROTOC_C protoc-c REQUIRED)

set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${generated})
add_custom_command(
  OUTPUT ${generated}/profile.pb-c.c ${generated}/profile.pb-c.h
  COMMAND ${PROTOC_C} --c_out=${generated} -I${CMAKE_CURRENT_SOURCE_DIR}/formats/pprof profile.proto
  DEPENDS formats/pprof/profile.proto
  VERBATIM)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
if(HAVE_LINUX)
  set_source_files_properties(os/platform.c PROPERTIES COMPILE_DEFINITIONS CPROF_LINUX)
endif()
if(HAVE_LINUX AND HAVE_SECCOMP)
  set_source_files_properties(sandbox/seccomp.c PROPERTIES COMPILE_DEFINITIONS CPROF_SECCOMP)
endif()
if(HAVE_LINUX AND HAVE_LANDLOCK)
  set_source_files_properties(sandbox/landlock.c PROPERTIES COMPILE_DEFINITIONS CPROF_LANDLOCK)
endif()
if(CPROF_ELF)
  list(FILTER sources EXCLUDE REGEX "/symbols/without_elf\\.c$")
else()
  list(FILTER sources EXCLUDE REGEX "/bundle/symbols/[^/]*$|/perf_(data|file|record|tasks)\\.c$")
  list(APPEND sources symbols/demangle.c symbols/without_elf.c)
  set_source_files_properties(formats/format_table.c PROPERTIES COMPILE_DEFINITIONS CPROF_WITHOUT_ELF)
endif()
add_library(cprof STATIC ${sources} ${generated}/profile.pb-c.c)
target_include_directories(cprof PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_include_directories(cprof SYSTEM PUBLIC ${generated})
target_link_libraries(cprof PUBLIC PkgConfig::BUNDLE_LIBS ${IBERTY} Threads::Threads m)
if(CPROF_ELF)
  target_link_libraries(cprof PUBLIC PkgConfig::ELFUTILS)
endif()
