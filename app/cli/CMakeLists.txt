# What turns options into settings. The library shares it.
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)
add_library(settings STATIC box_file.c box_line.c carried.c csv.c folders.c idle_options.c json_places.c
            option_table.c option_values.c options.c output_checks.c preset_load.c templates.c)
target_include_directories(settings PUBLIC ..)
target_link_libraries(settings PUBLIC engine PkgConfig::JANSSON)
