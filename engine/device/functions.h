// TEMPORARY: the names from when one table had all the SIMD functions.
#include "detect/pose/functions.h"
#include "frame/colors.h"
#include "search/cpu/functions.h"

#define lf_cpu_functions lf_search_functions
#define lf_cpu_functions_get lf_search_functions_get
#define lf_rgb_functions lf_color_functions
#define lf_gray_levels(functions, ...) lf_read_gray_levels((functions)->simd, __VA_ARGS__)
#define TEMPORARY_TABLES(isa) &lf_pose_functions_##isa, &lf_color_functions_##isa
