# What is installed beside the programs, and the packages of it all.
find_program(SCDOC scdoc)

# The manual page and the completions are made from the program's own help, so they can't fall behind it.
function(add_help program)
  set(made ${CMAKE_CURRENT_BINARY_DIR}/${program})
  file(GLOB inputs CONFIGURE_DEPENDS help/*)
  add_custom_command(
    OUTPUT ${made}.scd ${made}.bash ${made}.zsh
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/help/write $<TARGET_FILE:${program}> ${PROJECT_VERSION}
    DEPENDS ${program} ${inputs}
    VERBATIM)
  set(outputs ${made}.bash ${made}.zsh)
  install(FILES ${made}.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME ${program})
  install(FILES ${made}.zsh DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/site-functions RENAME _${program})
  if(SCDOC)
    add_custom_command(OUTPUT ${made}.1 COMMAND ${SCDOC} < ${made}.scd > ${made}.1 DEPENDS ${made}.scd)
    list(APPEND outputs ${made}.1)
    install(FILES ${made}.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
  endif()
  add_custom_target(${program}-help ALL DEPENDS ${outputs})
endfunction()

if(CMAKE_CROSSCOMPILING)
  message(STATUS "The programs can't run here, so there will be no manual pages or completions")
else()
  if(NOT SCDOC)
    message(STATUS "scdoc is not installed, so there will be no manual pages")
  endif()
  foreach(program cprof-debug cprof-triage)
    if(TARGET ${program})
      add_help(${program})
    endif()
  endforeach()
endif()

install(FILES ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/LICENSE TYPE DOC)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs TYPE DOC)
if(CPROF_COLLECTOR)
  install(FILES deploy/cprof-watch@.service DESTINATION lib/systemd/system)
  install(DIRECTORY deploy TYPE DOC PATTERN *.service EXCLUDE)
endif()

# Only other kinds of build link these. Compiling them here lets the compiler and the linter check them.
if(CPROF_TESTS AND CPROF_COLLECTOR)
  add_library(other_builds OBJECT static/host.c ${PROJECT_SOURCE_DIR}/bundle/symbols/without_elf.c)
  target_link_libraries(other_builds PRIVATE cprof_collect)
endif()

include(${PROJECT_SOURCE_DIR}/cmake/Packages.cmake)
