# The table of settings, and the files that hold settings. The program and the library share them.
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(settings STATIC ${sources})
target_include_directories(settings PUBLIC ..)
target_link_libraries(settings PUBLIC engine PkgConfig::JANSSON)
