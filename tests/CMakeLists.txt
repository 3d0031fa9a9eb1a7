pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

add_library(test_support STATIC engine/support.c)
target_link_libraries(test_support PUBLIC engine PkgConfig::CMOCKA)

file(GLOB engine_tests CONFIGURE_DEPENDS engine/test_*.c)
foreach(source ${engine_tests})
    get_filename_component(name ${source} NAME_WE)
    add_executable(${name} ${source})
    target_link_libraries(${name} PRIVATE test_support)
    add_test(NAME ${name} COMMAND ${name})
endforeach()
