# The .deb and the .rpm. Both take their dependencies from the libraries that the programs are linked with.
set(CPACK_PACKAGE_VENDOR "The cprof authors")
set(CPACK_PACKAGE_CONTACT "The cprof authors")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "collect a bundle from a sick service, and say what is wrong with it")
set(CPACK_PACKAGE_DESCRIPTION
"cprof-debug collects profiles, metrics, logs and the state of the host from
a running service into one file, with secrets masked. cprof-triage reads it,
and names the fault, the function to blame, the evidence and the next step.")
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/PackageLayout.cmake)
set(scripts ${PROJECT_SOURCE_DIR}/packaging/scripts)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS ca-certificates)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "graphviz, libc6-dbg")
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${scripts}/prerm ${scripts}/postrm)
set(CPACK_DEBIAN_COMPRESSION_TYPE xz)

set(CPACK_RPM_FILE_NAME RPM-DEFAULT)
set(CPACK_RPM_PACKAGE_DESCRIPTION ${CPACK_PACKAGE_DESCRIPTION})
set(CPACK_RPM_PACKAGE_LICENSE MIT)
set(CPACK_RPM_PACKAGE_GROUP Development/Debuggers)
set(CPACK_RPM_PACKAGE_SUGGESTS graphviz)
set(CPACK_RPM_PRE_UNINSTALL_SCRIPT_FILE ${scripts}/prerm)
set(CPACK_RPM_POST_UNINSTALL_SCRIPT_FILE ${scripts}/postrm)
# These folders are other packages'.
set(CPACK_RPM_EXCLUDE_FROM_AUTO_FILELIST_ADDITION
    /usr/lib/systemd /usr/lib/systemd/system /usr/share/bash-completion /usr/share/bash-completion/completions
    /usr/share/man /usr/share/man/man1 /usr/share/zsh /usr/share/zsh/site-functions)

include(CPack)
