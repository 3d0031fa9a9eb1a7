#include "cli/inputs.h"

#include "cli/messages.h"
#include "core/embed.h"

#include <dirent.h>
#include <libavutil/avstring.h>

LF_EMBED(demo_video, "assets/demo.mp4");
LF_EMBED(demo_template, "assets/rocket.png");

const char *input_name(const options *given)
{
    return given->source.input.path ? given->source.input.path : "demo";
}

lf_source_options input_options(const options *given, lf_hardware *hardware)
{
    lf_source_options source = given->source;
    if (!source.input.path)
        source.input = (lf_input_options){.path = input_name(given),
                                          .data = demo_video,
                                          .size = (size_t)(demo_video_end - demo_video)};
    source.want_chroma = lf_chain_draws_color(&given->chain);
    source.allocator = hardware ? lf_hardware_allocator(hardware) : (lf_allocator){0};
    source.cancel = &interrupted;
    source.notifier = warnings;
    return source;
}

bool is_image_name(const char *name)
{
    return av_match_ext(name, "png,jpg,jpeg,bmp,webp,tif,tiff,pgm,ppm,pam");
}

static int is_template_entry(const struct dirent *entry)
{
    return entry->d_name[0] != '.' &&
           (is_image_name(entry->d_name) || av_match_ext(entry->d_name, "gif"));
}

bool load_template_path(const char *path, const lf_format *video, lf_templates *templates,
                        lf_error *error)
{
    struct dirent **entries = NULL;
    const int count = scandir(path, &entries, is_template_entry, alphasort);
    if (count < 0)
        return lf_templates_load(templates, path, NULL, 0, video->matrix, error);
    bool ok = count > 0 || lf_fail(error, "the folder %s has no images", path);
    if (templates->count + count > LF_MAX_TEMPLATES)
        ok = lf_fail_usage(error, "%s has %d images; there can be at most %d templates", path,
                           count, LF_MAX_TEMPLATES);
    for (int i = 0; i < count; i++) {
        char *file = ok ? av_append_path_component(path, entries[i]->d_name) : NULL;
        ok = ok && (file ? lf_templates_load(templates, file, NULL, 0, video->matrix, error)
                         : lf_fail_memory(error));
        av_free(file);
        free(entries[i]);
    }
    free(entries);
    return ok;
}

bool load_settings(const options *given, const lf_hardware *hardware, const lf_format *video,
                   lf_settings *settings, lf_error *error)
{
    *settings = (lf_settings){
        .format = *video,
        .detection = {.search = given->search, .boxes = given->has_boxes ? &given->boxes : NULL},
        .tracking = given->tracking,
        .chain = given->chain,
        .unfused = given->unfused,
        .all_boxes = given->all_boxes,
        .backend = hardware->backend};
    lf_templates *templates = &settings->detection.templates;
    if (!given->source.input.path && given->templates.count == 0 && !given->has_boxes)
        return lf_templates_load(templates, "rocket.png", demo_template,
                                 (size_t)(demo_template_end - demo_template), video->matrix, error);
    for (int i = 0; i < given->templates.count; i++)
        if (!load_template_path(given->templates.items[i], video, templates, error))
            return false;
    return true;
}
