#include "search/opencl/search_program.h"

#include "core/embed.h"

#include <libavutil/avstring.h>
#include <stdio.h>

LF_EMBED(prelude_source, "kernels/search/prelude.cl");
LF_EMBED(layout_source, "kernels/search/layout.h");
LF_EMBED(tables_source, "kernels/search/tables.h");
LF_EMBED(sums_source, "kernels/search/sums.cl");
LF_EMBED(bound_source, "kernels/search/bound.cl");
LF_EMBED(correlate_source, "kernels/search/correlate.cl");
LF_EMBED(butterflies_source, "kernels/search/butterflies.h");
LF_EMBED(transform_source, "kernels/search/transform.cl");
LF_EMBED(peaks_source, "kernels/search/peaks.cl");

char *lf_search_source(void)
{
    return av_asprintf("%s%s%s%s%s%s%s%s%s", prelude_source, layout_source, tables_source,
                       sums_source, bound_source, correlate_source, butterflies_source,
                       transform_source, peaks_source);
}

bool lf_search_program_build(lf_search_program *program, lf_commands *commands,
                             const lf_search_plan *plan, const lf_search_tuning *tuning,
                             lf_error *error)
{
    const lf_device_info *device = &commands->device->info;
    size_t device_limit = 0;
    clGetDeviceInfo(device->id, CL_DEVICE_MAX_WORK_GROUP_SIZE, sizeof device_limit, &device_limit,
                    NULL);
    *program = (lf_search_program){
        commands, plan, tuning, lf_correlator_at(tuning->correlator),
        // A kernel that needs many registers may be allowed only a quarter of the device's limit.
        .scan_group = !device->is_gpu        ? 16
                      : device_limit >= 1024 ? 256
                                             : 64,
        .bound_lanes = device->is_gpu ? 1 : 8};
    char *source = lf_search_source();
    if (!source)
        return lf_fail_memory(error);
    char options[128];
    snprintf(options, sizeof options, "-DSCAN_GROUP=%d -DBOUND_LANES=%d %s", program->scan_group,
             program->bound_lanes, program->correlator->options);
#define CREATE(name) program->name = lf_cl_kernel(commands, source, options, #name)
    CREATE(halve);
    CREATE(gray_levels);
    CREATE(integrate_bands);
    CREATE(integrate_rows);
    CREATE(bound);
    CREATE(correlate);
    CREATE(find_peaks);
    CREATE(forward_rows);
    CREATE(forward_columns);
    CREATE(inverse_columns);
    CREATE(inverse_rows);
    CREATE(sift_tiles);
    CREATE(sum_products);
    av_free(source);
    return lf_commands_ok(commands, error);
}

double lf_key_limit(lf_method method, const lf_pattern *pattern, double min_score)
{
    return method == LF_SSD
               ? -lf_ssd_limit(pattern, min_score)
               : min_score *
                     sqrt((double)lf_spread(pattern->count, pattern->sum, pattern->squares));
}
