# cprof_embed(TARGET SYMBOL FILE...) builds the files into TARGET as `const struct embedded SYMBOL[]`
# (bundle/base/embedded_file.h). The same file, run as a script, writes that table.
if(NOT CMAKE_SCRIPT_MODE_FILE)
  function(cprof_embed target symbol)
    set(output ${CMAKE_CURRENT_BINARY_DIR}/${symbol}.c)
    add_custom_command(
      OUTPUT ${output}
      COMMAND ${CMAKE_COMMAND} -DSYMBOL=${symbol} -DOUTPUT=${output} -DROOT=${PROJECT_SOURCE_DIR} "-DFILES=${ARGN}"
              -P ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
      DEPENDS ${ARGN} ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
      VERBATIM)
    target_sources(${target} PRIVATE ${output})
  endfunction()
  return()
endif()

set(rows "")
foreach(path IN LISTS FILES)
  file(RELATIVE_PATH name ${ROOT} ${path})
  file(SIZE ${path} size)
  file(READ ${path} hex HEX)
  # A match costs the same however long it is, so each takes eight bytes. The zeros fill the last, and lie past `size`.
  math(EXPR missing "(8 - ${size} % 8) % 8")
  string(REPEAT "00" ${missing} zeros)
  string(REGEX REPLACE "(..)(..)(..)(..)(..)(..)(..)(..)"
         "\\\\x\\1\\\\x\\2\\\\x\\3\\\\x\\4\\\\x\\5\\\\x\\6\\\\x\\7\\\\x\\8" escaped "${hex}${zeros}")
  string(APPEND rows "    {\"${name}\", {\"${escaped}\", ${size}}},\n")
endforeach()
file(WRITE ${OUTPUT} "#include \"base/embedded_file.h\"\n\nconst struct embedded_file ${SYMBOL}[] = {\n${rows}    {0},\n};\n")
