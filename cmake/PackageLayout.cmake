# CPack runs this on the installed files, before it packs them: it makes the changes that distributions ask for.
set(share ${CPACK_TEMPORARY_DIRECTORY}${CPACK_PACKAGING_INSTALL_PREFIX}/share)

file(GLOB pages ${share}/man/man1/*.1)
execute_process(COMMAND gzip -9n ${pages} COMMAND_ERROR_IS_FATAL ANY)

if(CPACK_GENERATOR STREQUAL "DEB")
  file(RENAME ${share}/doc/cprof/LICENSE ${share}/doc/cprof/copyright)
  # Debian's zsh does not look in /usr/share/zsh/site-functions.
  file(RENAME ${share}/zsh/site-functions ${share}/zsh/vendor-completions)
endif()
