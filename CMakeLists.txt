cmake_minimum_required(VERSION 3.20)
project(lumafuse VERSION 0.1.0 DESCRIPTION "Real-time video filters and exact template search" LANGUAGES C)

option(LUMAFUSE_TESTS "Build the tests" ON)
option(LUMAFUSE_WERROR "Treat warnings as errors" OFF)
set(LUMAFUSE_SANITIZE "" CACHE STRING "Sanitizers, such as address,undefined")

if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_compile_definitions(_GNU_SOURCE CL_TARGET_OPENCL_VERSION=120 LUMAFUSE_VERSION="${PROJECT_VERSION}")
add_compile_options(-Wall -Wextra -Wconversion -Wstrict-prototypes -Wmissing-prototypes -Wshadow
                    $<$<BOOL:${LUMAFUSE_WERROR}>:-Werror> -fno-math-errno
                    -fno-semantic-interposition
                    # Scores must not depend on which products a compiler fuses.
                    -ffp-contract=off)
if(LUMAFUSE_SANITIZE)
    add_compile_options(-fsanitize=${LUMAFUSE_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
    add_link_options(-fsanitize=${LUMAFUSE_SANITIZE})
endif()

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
pkg_check_modules(FFMPEG REQUIRED IMPORTED_TARGET libavdevice libavfilter libavformat libavcodec>=59.37
                  libswscale libavutil)
pkg_check_modules(OPENCL REQUIRED IMPORTED_TARGET OpenCL)

# Lets `source` embed files with LF_EMBED, and rebuilds it when one of them changes.
function(embed_in source)
    set_source_files_properties(${source} PROPERTIES OBJECT_DEPENDS "${ARGN}"
                                COMPILE_DEFINITIONS LF_SOURCE_ROOT="${PROJECT_SOURCE_DIR}/")
endfunction()

add_subdirectory(engine)
add_subdirectory(app/settings)
add_subdirectory(library)
# A wheel has only the library, and so needs nothing of the window's.
if(SKBUILD)
    add_subdirectory(bindings/python)
    return()
endif()
add_subdirectory(app)
add_subdirectory(packaging)
if(LUMAFUSE_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()
