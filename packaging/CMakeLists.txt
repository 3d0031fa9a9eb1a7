include(GNUInstallDirs)

add_executable(describe describe.c man_page.c completion.c)
target_link_libraries(describe PRIVATE app)
embed_in(completion.c ${CMAKE_CURRENT_SOURCE_DIR}/completion.bash)
add_custom_command(OUTPUT lumafuse.1.gz lumafuse.bash DEPENDS describe
                   COMMAND describe man >lumafuse.1
                   COMMAND gzip -9nf lumafuse.1
                   COMMAND describe bash >lumafuse.bash)
add_custom_target(manuals ALL DEPENDS lumafuse.1.gz lumafuse.bash)

# With the prefix found from the file's own place, the installation can be moved. CPack moves it.
file(RELATIVE_PATH from_pkgconfig_to_include ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(lumafuse.pc.in lumafuse.pc @ONLY)

set(made ${CMAKE_CURRENT_BINARY_DIR})
set(data ${CMAKE_INSTALL_DATADIR})
install(TARGETS lumafuse library)
install(DIRECTORY ../library/include/lumafuse TYPE INCLUDE)
install(FILES ${made}/lumafuse.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
install(FILES ${made}/lumafuse.1.gz DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${made}/lumafuse.bash DESTINATION ${data}/bash-completion/completions RENAME lumafuse)
install(FILES lumafuse.desktop DESTINATION ${data}/applications)
install(FILES lumafuse.svg DESTINATION ${data}/icons/hicolor/scalable/apps)
install(DIRECTORY ../examples ../assets/looks ../bindings/python/lumafuse/get_models DESTINATION ${data}/lumafuse
        PATTERN __pycache__ EXCLUDE)
install(DIRECTORY ../docs TYPE DOC)
install(FILES ../README.md ../CHANGELOG.md ../LICENSE copyright TYPE DOC)
install(FILES /usr/share/doc/fonts-inter/copyright TYPE DOC RENAME font-copyright OPTIONAL)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The lumafuse authors" CACHE STRING "The package's maintainer")
set(CPACK_PACKAGE_DESCRIPTION "Filters a camera or a video on the CPU or through OpenCL, in a window or to a file.
Finds an image in a video, and marks it, hides it or lists when it appears.
Includes liblumafuse and its header.")
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE
    WORLD_READ WORLD_EXECUTE)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION video)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
# These are loaded at run time, where dpkg-shlibdeps cannot see them.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libgl1, libegl1, libgles2")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "pocl-opencl-icd | opencl-icd, python3, ca-certificates, libdecor-0-plugin-1-cairo, \
libheif-plugin-libde265, fonts-inter, fonts-dejavu-core, fonts-droid-fallback, fonts-noto-color-emoji")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "v4l2loopback-dkms, bash-completion")
include(CPack)
