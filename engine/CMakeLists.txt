pkg_check_modules(PROTOBUF_C REQUIRED IMPORTED_TARGET GLOBAL libprotobuf-c)
find_program(PROTOC_C protoc-c REQUIRED)
set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${generated})
# It runs while configuring, so that the header is there for the linter too.
execute_process(COMMAND ${PROTOC_C} --c_out=${generated} onnx.proto
                WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/infer COMMAND_ERROR_IS_FATAL ANY)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS infer/onnx.proto)

add_library(engine_headers INTERFACE)
target_include_directories(engine_headers SYSTEM INTERFACE ${generated})
target_include_directories(engine_headers INTERFACE . ${PROJECT_SOURCE_DIR})
target_link_libraries(engine_headers INTERFACE PkgConfig::FFMPEG PkgConfig::OPENCL Threads::Threads m
                      ${CMAKE_DL_LIBS})

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
set(simd_sources ${sources})
list(FILTER simd_sources INCLUDE REGEX "/simd/[^/]*$")
list(REMOVE_ITEM sources ${simd_sources})
add_library(engine STATIC ${sources} ${generated}/onnx.pb-c.c)
pkg_check_modules(PANGO REQUIRED IMPORTED_TARGET pangocairo)
pkg_check_modules(HEIF REQUIRED IMPORTED_TARGET libheif>=1.15)
pkg_check_modules(FFNVCODEC REQUIRED IMPORTED_TARGET ffnvcodec)
pkg_check_modules(PCRE2 REQUIRED IMPORTED_TARGET libpcre2-32)
target_link_libraries(engine PUBLIC engine_headers PkgConfig::PROTOBUF_C
                      PRIVATE PkgConfig::FFNVCODEC PkgConfig::PANGO PkgConfig::HEIF PkgConfig::PCRE2)

file(GLOB_RECURSE kernels CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/kernels/*)
foreach(source detect/face/yunet.c detect/matte/device_fitter.c detect/pose/device_keypoints.c detect/text/ocr.c filter/filter.c infer/kernel_source.c infer/views.c
        render/opencl/chain_source.c search/opencl/layer.c search/opencl/searcher.c)
    embed_in(${source} ${kernels})
endforeach()
embed_in(detect/text/rules.c ${PROJECT_SOURCE_DIR}/assets/text.rules)
embed_in(device/commands.c ${PROJECT_SOURCE_DIR}/kernels/portable.h)
embed_in(device/upload.c ${PROJECT_SOURCE_DIR}/kernels/unpack.cl)

# Without the first option, GCC vectorises no loop that chooses between floats. With the second, a
# network gets the same input from every instruction set.
set_source_files_properties(detect/face/simd/contrast.c infer/simd/view_rows.c PROPERTIES
                            COMPILE_OPTIONS "-fno-trapping-math;-ffp-contract=off")

# Its floats become scores, which must not depend on the instruction set.
set_source_files_properties(detect/pose/simd/loops.c PROPERTIES COMPILE_OPTIONS -ffp-contract=off)
function(add_instruction_set name)
    add_library(simd_${name} OBJECT ${simd_sources})
    target_compile_definitions(simd_${name} PRIVATE LF_ISA=${name})
    # Their floats only narrow the search, within bounds that allow for fused products.
    target_compile_options(simd_${name} PRIVATE -ffp-contract=fast ${ARGN})
    target_link_libraries(simd_${name} PRIVATE engine_headers)
    target_sources(engine PRIVATE $<TARGET_OBJECTS:simd_${name}>)
endfunction()

add_instruction_set(portable)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
    add_instruction_set(avx2 -mavx2 -mfma)
    add_instruction_set(avx512 -mavx512f -mavx512bw -mavx512dq -mavx512vl -mfma -mprefer-vector-width=512)
endif()
