pkg_check_modules(APP REQUIRED IMPORTED_TARGET sdl2 SDL2_ttf epoxy)
set(font_folders /usr/share/fonts/opentype/inter /usr/share/fonts/truetype/inter)
find_file(LUMAFUSE_FONT NAMES Inter-Regular.otf Inter-Regular.ttf PATHS ${font_folders} REQUIRED)
find_file(LUMAFUSE_BOLD_FONT NAMES Inter-SemiBold.otf Inter-SemiBold.ttf PATHS ${font_folders} REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/(main\\.c|settings/[^/]*)$")
add_library(app STATIC ${sources})
target_compile_definitions(app PRIVATE LUMAFUSE_FONT="${LUMAFUSE_FONT}" LUMAFUSE_BOLD_FONT="${LUMAFUSE_BOLD_FONT}")
# Parsing the compiler's intrinsics, which SDL.h includes, would take most of each file's time.
target_compile_definitions(app PUBLIC SDL_DISABLE_IMMINTRIN_H)
target_link_libraries(app PUBLIC settings PkgConfig::APP)

add_executable(lumafuse main.c)
target_link_libraries(lumafuse PRIVATE app)
set_target_properties(lumafuse PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# The program finds its data from its own place: beside it here, or where they are installed.
include(GNUInstallDirs)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/assets/looks ${PROJECT_BINARY_DIR}/looks SYMBOLIC)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/bindings/python/lumafuse/get_models ${PROJECT_BINARY_DIR}/get_models SYMBOLIC)
file(RELATIVE_PATH installed_data ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_DATADIR}/lumafuse)
set_source_files_properties(cli/data_folder.c PROPERTIES COMPILE_DEFINITIONS LUMAFUSE_INSTALLED_DATA="${installed_data}")

file(GLOB shaders CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/shaders/*)
embed_in(window/draw/canvas.c ${shaders})
embed_in(window/draw/picture.c ${shaders})
embed_in(cli/inputs.c ${PROJECT_SOURCE_DIR}/assets/demo.mp4 ${PROJECT_SOURCE_DIR}/assets/rocket.png)
embed_in(bench/ceilings.c ${PROJECT_SOURCE_DIR}/kernels/ceilings.cl)
embed_in(report/page.c ${PROJECT_SOURCE_DIR}/assets/report.css)
