#include "cli/inputs.h"

#include "cli/messages.h"
#include "core/embed.h"
#include "settings/templates.h"

LF_EMBED(demo_video, "assets/demo.mp4");
LF_EMBED(demo_template, "assets/rocket.png");

const char *input_name(const options *given)
{
    return given->processing.source.input.path ? given->processing.source.input.path : "demo";
}

lf_source_options input_options(const options *given, lf_hardware *hardware)
{
    lf_source_options source = given->processing.source;
    if (!source.input.path)
        source.input = (lf_input_options){.path = input_name(given),
                                          .data = demo_video,
                                          .size = (size_t)(demo_video_end - demo_video)};
    if (given->expect == EXPECT_ABSENT)
        source.strictness = LF_READ_EVERYTHING;
    source.want_chroma = lf_chain_draws_color(&given->processing.chain);
    source.allocator = hardware ? lf_hardware_allocator(hardware) : (lf_allocator){0};
    if (!hardware || given->command == COMMAND_BENCH)
        source.hwaccel.kind = LF_HWACCEL_NONE;
    source.cancel = &interrupted;
    source.notifier = warnings;
    return source;
}

bool load_settings(const options *given, const lf_hardware *hardware, const lf_format *video,
                   lf_notifier notifier, lf_settings *settings, lf_error *error)
{
    *settings = processing_settings(&given->processing, hardware, video);
    lf_templates *templates = &settings->detection.templates;
    if (options_want_demo_template(given))
        return lf_templates_load(templates, "rocket.png", demo_template,
                                 (size_t)(demo_template_end - demo_template), video->matrix, error);
    return load_templates(&given->processing.templates, video, notifier, templates, error);
}
