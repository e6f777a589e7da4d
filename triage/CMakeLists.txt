pkg_check_modules(EDIT REQUIRED IMPORTED_TARGET libedit)
pkg_check_modules(NETTLE REQUIRED IMPORTED_TARGET nettle)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/triage/main\\.c$|/web/node_modules/")
add_library(cprof_triage STATIC ${sources})
target_include_directories(cprof_triage PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(cprof_triage PUBLIC cprof PkgConfig::EDIT PkgConfig::NETTLE)

file(GLOB rule_files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/rules/*.yaml)
file(GLOB language_files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/rules/languages/*.yaml)
file(GLOB product_rule_files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/rules/products/*.yaml)
cprof_embed(cprof_triage built_in_rules ${rule_files} ${language_files} ${product_rule_files})
# Built from report/web/src and committed, so that building cprof needs no Node.
cprof_embed(cprof_triage built_in_page ${CMAKE_CURRENT_SOURCE_DIR}/report/web/page.generated.html)
cprof_embed(cprof_triage flame_script ${CMAKE_CURRENT_SOURCE_DIR}/views/profile/flame.js)

add_executable(cprof-triage main.c)
target_link_libraries(cprof-triage PRIVATE cprof_triage)
install(TARGETS cprof-triage)
