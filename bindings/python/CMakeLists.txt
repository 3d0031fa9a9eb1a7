find_package(Python REQUIRED COMPONENTS Interpreter)
set(header ${PROJECT_SOURCE_DIR}/library/include/lumafuse/lumafuse.h)
add_custom_command(OUTPUT _ffi.py DEPENDS declare.py ${header}
                   COMMAND Python::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/declare.py ${header} _ffi.py)
add_custom_target(declarations ALL DEPENDS _ffi.py)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/_ffi.py DESTINATION lumafuse)
install(TARGETS library DESTINATION lumafuse)
