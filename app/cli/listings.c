#include "cli/commands.h"

#include "cli/cameras.h"
#include "cli/inputs.h"
#include "device/hardware.h"
#include "render/opencl/chain_source.h"

#include <unistd.h>

static void list_camera(void *user, const char *path, const lf_camera *camera, const char *refusal)
{
    (void)user;
    if (!camera) {
        print_line("  %s", refusal);
        return;
    }
    const lf_camera_mode *mode = lf_camera_best_mode(camera, (lf_camera_mode){0});
    char opening[128] = "";
    if (mode)
        snprintf(opening, sizeof opening, "  (opens as %dx%d %s at %.4g fps)", mode->width,
                 mode->height, mode->format, av_q2d(mode->fps));
    print_line("  %s  %s%s%s", path, camera->name, opening,
               camera->takes_video ? "  (a virtual camera: -o feeds it)" : "");
}

static void list_opencl(const lf_device_list *devices)
{
    for (int i = 0; i < devices->count; i++) {
        const lf_device_info *device = &devices->items[i];
        print_line("  %d  %s  (%s, %d compute units, %.1f GiB; %s, driver %s)", i, device->name,
                   device->kind, device->compute_units, (double)device->memory_bytes / (1 << 30),
                   device->platform_name, device->driver);
        if (device->flaw)
            printf("     not used: %s\n", device->flaw);
    }
    if (devices->count == 0)
        puts("  none");
}

// scripts/demo shows everything from this heading on.
static void list_missing(const lf_missing_drivers *missing)
{
    if (missing->count > 0)
        puts("GPUs without usable OpenCL:");
    for (int i = 0; i < missing->count; i++)
        printf("  %s (%s): %s\n", missing->items[i].maker, missing->items[i].kernel_driver,
               missing->items[i].advice);
}

exit_status list_devices(void)
{
    lf_device_list devices = {0};
    lf_missing_drivers missing = {0};
    lf_error error;
    const bool ok =
        lf_devices_list(&devices, &error) && lf_find_missing_drivers(&devices, &missing, &error);
    if (ok) {
        puts("OpenCL devices:");
        list_opencl(&devices);
        puts("Cameras:");
        if (visit_cameras(list_camera, NULL) == 0)
            puts("  none");
        list_missing(&missing);
    }
    free(devices.items);
    free(missing.items);
    return ok ? STATUS_DONE : report_failure(&error);
}

static void list_parameter(const lf_parameter *parameter)
{
    char values[1024];
    lf_parameter_describe(parameter, values, sizeof values);
    print_line("  %-9s %s (%s)", parameter->name, parameter->help, values);
}

static void list_filter(const lf_filter *filter)
{
    print_line("%-11s %s", filter->name, filter->help);
    for (const lf_parameter *parameter = filter->parameters; parameter->name; parameter++)
        list_parameter(parameter);
}

exit_status list_filters(const options *given)
{
    for (int i = 0; lf_filter_at(i); i++)
        list_filter(lf_filter_at(i));
    for (int i = 0; i < given->processing.chain.count; i++)
        if (given->processing.chain.steps[i].filter->traits & LF_FROM_USER)
            list_filter(given->processing.chain.steps[i].filter);
    puts("\nEvery filter but highlight also takes:");
    for (int i = 0; i < LF_PLACING_COUNT; i++)
        list_parameter(&lf_placing[i]);
    puts("\nA name that ends in .cl or has a slash is a filter file of your own.");
    return STATUS_DONE;
}

exit_status dump_kernel(const options *given)
{
    lf_error error;
    // The kernel depends on the frames' format. A pipe could not be read again for an export.
    const bool piped = given->processing.source.input.path &&
                       strcmp(given->processing.source.input.path, "-") == 0;
    const options demo = {.processing.chain = given->processing.chain};
    const lf_source_options wanted = input_options(piped && !given->plays ? &demo : given, NULL);
    lf_source *source = lf_source_open(&wanted, &error);
    if (!source)
        return report_failure(&error);
    lf_filter_plan plan = {.format = lf_source_describe(source)->format,
                           .chain = given->processing.chain,
                           .unfused = given->processing.unfused};
    lf_source_close(&source);
    lf_chain_source program;
    if (!lf_chain_prepare(&plan.chain, given->detects, &(uint64_t){0}, &error) ||
        !lf_chain_source_generate(&program, &plan, (lf_source_style){0}, &error))
        return report_failure(&error);
    // A file or a pipe gets the very source that is compiled.
    if (isatty(STDOUT_FILENO))
        print_lines(program.text);
    else
        fputs(program.text, stdout);
    av_free(program.text);
    return STATUS_DONE;
}
