# Each PART/NAME_test.c is a cmocka program, linked with support/ and the library that PART stands for.
pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.c)
add_library(test_support STATIC ${support_sources})
target_include_directories(test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(test_support PUBLIC CPROF_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_compile_options(test_support PUBLIC -Wno-unused-parameter)
target_link_libraries(test_support PUBLIC cprof PkgConfig::CMOCKA)

function(add_unit_tests part library)
  if(NOT TARGET ${library})
    return()
  endif()
  file(GLOB tests CONFIGURE_DEPENDS ${part}/*_test.c)
  foreach(source IN LISTS tests)
    get_filename_component(name ${source} NAME_WE)
    add_executable(${part}_${name} ${source})
    target_link_libraries(${part}_${name} PRIVATE ${library} test_support)
    set_target_properties(${part}_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
    add_test(NAME ${part}_${name} COMMAND ${part}_${name})
  endforeach()
endfunction()

add_unit_tests(bundle cprof)
add_unit_tests(collect cprof_collect)
add_unit_tests(triage cprof_triage)

# Its test compiles it without the sanitizers. This only tells the linter how.
add_library(trespass OBJECT EXCLUDE_FROM_ALL ../cli/fixtures/trespass.c)
