pkg_check_modules(APP REQUIRED IMPORTED_TARGET sdl2 SDL2_ttf epoxy jansson)
set(font_folders /usr/share/fonts/opentype/inter /usr/share/fonts/truetype/inter)
find_file(LUMAFUSE_FONT NAMES Inter-Regular.otf Inter-Regular.ttf PATHS ${font_folders} REQUIRED)
find_file(LUMAFUSE_BOLD_FONT NAMES Inter-SemiBold.otf Inter-SemiBold.ttf PATHS ${font_folders} REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_executable(lumafuse ${sources})
target_include_directories(lumafuse PRIVATE .)
target_compile_definitions(lumafuse PRIVATE LUMAFUSE_VERSION="${PROJECT_VERSION}"
                           LUMAFUSE_FONT="${LUMAFUSE_FONT}" LUMAFUSE_BOLD_FONT="${LUMAFUSE_BOLD_FONT}")
target_link_libraries(lumafuse PRIVATE engine PkgConfig::APP)
set_target_properties(lumafuse PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

file(GLOB shaders CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/shaders/*)
embed_in(window/canvas.c ${shaders})
embed_in(window/picture.c ${shaders})
embed_in(inputs.c ${PROJECT_SOURCE_DIR}/assets/demo.mp4 ${PROJECT_SOURCE_DIR}/assets/rocket.png)
embed_in(bench/ceilings.c ${PROJECT_SOURCE_DIR}/kernels/ceilings.cl)
