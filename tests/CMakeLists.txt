pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

add_library(test_support STATIC engine/support.c engine/assets.c engine/formulas.c engine/asset_formulas.c
            engine/mattes.c engine/onnx_builder.c engine/plane_formulas.c engine/scenes.c)
target_link_libraries(test_support PUBLIC engine PkgConfig::CMOCKA)

file(GLOB engine_tests CONFIGURE_DEPENDS engine/test_*.c)
foreach(source ${engine_tests})
    get_filename_component(name ${source} NAME_WE)
    add_executable(${name} ${source})
    target_link_libraries(${name} PRIVATE test_support)
    add_test(NAME ${name} COMMAND ${name})
endforeach()

embed_in(engine/test_networks.c ${CMAKE_CURRENT_SOURCE_DIR}/engine/matrix_emulation.cl)
embed_in(engine/test_face_steps.c ${PROJECT_SOURCE_DIR}/kernels/face/yunet.h ${PROJECT_SOURCE_DIR}/kernels/face/yunet.cl)

# Nearly all their time would go into PoCL's optimiser, for dozens of programs. Their arithmetic is
# the same without it; the other tests run optimised kernels.
set_tests_properties(test_chain test_networks PROPERTIES ENVIRONMENT POCL_EXTRA_BUILD_FLAGS=-cl-opt-disable)

# Oclgrind simulates a device and reports every access out of bounds and every race. It does
# not know all the intrinsics that optimising and inlining leave behind.
set(unoptimised "-cl-opt-disable -Dalways_inline=unused")
find_program(OCLGRIND oclgrind)
if(NOT OCLGRIND)
    message(WARNING "Oclgrind is not installed (Debian 13 has no package), so its tests will not run.")
endif()
if(NOT LUMAFUSE_SANITIZE)
    foreach(run "test_chain;random_chains" "test_chain;neighbourhoods_in_a_row" "test_chain;assets_and_history"
                "test_chain;steps_on_people" "test_chain;concealed_hits" "test_matte;the_device_fits_as_the_host_does"
                "test_networks;convolutions" "test_networks;pools_and_enlargements" "test_networks;maps"
                "test_networks;shapes" "test_networks;random_graphs" "test_networks;the_model_for_faces"
                "test_face_steps;only_flat_parts_get_contrast" "test_face_steps;a_device_lists_and_counts_boxes"
                "test_views;views_on_a_device" "test_search;tiny_frames" "test_edges;backends_find_the_same_places"
                "test_keypoints;a_device_finds_the_keypoints_of_the_host")
        list(GET run 1 case)
        add_test(NAME oclgrind_${case} COMMAND oclgrind --data-races --build-options ${unoptimised} ./${run})
        set_tests_properties(oclgrind_${case} PROPERTIES ENVIRONMENT LUMAFUSE_TEST_EFFORT=0.2
                             FAIL_REGULAR_EXPRESSION "Invalid |data race|divergence|Unaligned|FATAL")
        if(NOT OCLGRIND)
            set_tests_properties(oclgrind_${case} PROPERTIES DISABLED ON)
        endif()
    endforeach()
endif()

add_library(camera MODULE stand_ins/camera.c stand_ins/loopback.c)
add_library(opencl_faults MODULE stand_ins/opencl_faults.c)
add_library(keep_loaded MODULE stand_ins/keep_loaded.c)
add_library(stuck_swap MODULE stand_ins/stuck_swap.c)
add_library(fork_server MODULE stand_ins/fork_server.c)
set_target_properties(camera opencl_faults keep_loaded stuck_swap fork_server
                      PROPERTIES COMPILE_OPTIONS "-Wall;-Wextra;-U_FORTIFY_SOURCE" LINK_OPTIONS "")
target_link_libraries(opencl_faults PRIVATE ${CMAKE_DL_LIBS})
target_link_libraries(fork_server PRIVATE ${CMAKE_DL_LIBS})
add_library(hardware_video MODULE stand_ins/hardware_video.c stand_ins/cuda.c)
# With that name, it is what dlopen finds for the CUDA driver.
set_target_properties(hardware_video PROPERTIES COMPILE_OPTIONS "-Wall;-Wextra" LINK_OPTIONS LINKER:-soname,libcuda.so.1)
target_link_libraries(hardware_video PRIVATE engine_headers)
add_executable(drop_file stand_ins/drop_file.c)
target_link_libraries(drop_file PRIVATE X11)

add_executable(time_network ../bench/time_network.c)
target_link_libraries(time_network PRIVATE engine)

add_executable(match_words ../bench/match_words.c)
target_link_libraries(match_words PRIVATE engine)

add_executable(find ../examples/find.c)
target_link_libraries(find PRIVATE library)
add_executable(hide ../examples/hide.c)
target_link_libraries(hide PRIVATE library)
# The first release's example and header, with a stand-in for its library to be linked against.
add_library(first_library SHARED stand_ins/first_library.c)
target_include_directories(first_library PUBLIC stored/1)
target_link_options(first_library PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/stored/1/library.map)
set_target_properties(first_library PROPERTIES OUTPUT_NAME lumafuse SOVERSION 0 LIBRARY_OUTPUT_DIRECTORY first)
add_executable(first_find stored/1/find.c)
target_link_libraries(first_find PRIVATE first_library)
target_link_libraries(test_settings PRIVATE app)
target_link_libraries(test_verdict PRIVATE app)
target_link_libraries(test_library PRIVATE library)
target_link_libraries(test_library_frames PRIVATE library)
target_link_libraries(test_library_locale PRIVATE library)
target_compile_definitions(test_library PRIVATE ASSETS="${PROJECT_SOURCE_DIR}/assets/")

find_program(PYTEST NAMES pytest-3 pytest PATHS /usr/bin REQUIRED)
function(add_program_test name)
    add_test(NAME program_${name} COMMAND ${PYTEST} -q -p no:cacheprovider ${ARGN})
    set_tests_properties(program_${name} PROPERTIES ENVIRONMENT LUMAFUSE_BUILD=${PROJECT_BINARY_DIR})
endfunction()

# ThreadSanitizer cannot see into drivers or Pango's threads, so it gets the tests that use neither.
if(LUMAFUSE_SANITIZE STREQUAL thread)
    add_program_test(threads -m threads ${CMAKE_CURRENT_SOURCE_DIR}/program)
    set_tests_properties(test_chain test_edges test_face_steps test_keypoints test_library test_library_frames test_library_locale
                         test_matte test_networks test_search test_settings test_shortcuts test_views
                         PROPERTIES DISABLED ON)
else()
    file(GLOB program_tests CONFIGURE_DEPENDS program/test_*.py)
    foreach(source ${program_tests})
        get_filename_component(name ${source} NAME_WE)
        add_program_test(${name} ${source})
    endforeach()
endif()

# The longest start first, so that no core is idle at the end.
set(cost 100)
foreach(name oclgrind_random_chains test_chain program_test_media program_test_window
        program_test_studio oclgrind_neighbourhoods_in_a_row program_test_faults
        program_test_following program_test_user_filters program_test_camera test_search
        program_test_machines program_test_results program_test_withholding program_test_stored)
    if(TEST ${name})
        set_tests_properties(${name} PROPERTIES COST ${cost})
    endif()
    math(EXPR cost "${cost} - 1")
endforeach()

# Linked only where the compiler has libFuzzer; see scripts/fuzz.
add_executable(fuzz_parsers EXCLUDE_FROM_ALL fuzz/fuzz_parsers.c)
target_link_libraries(fuzz_parsers PRIVATE app)
target_link_options(fuzz_parsers PRIVATE -fsanitize=fuzzer)
