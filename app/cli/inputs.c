#include "cli/inputs.h"

#include "cli/folders.h"
#include "cli/messages.h"
#include "core/embed.h"
#include "media/streams.h"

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
    if (!hardware || given->command == COMMAND_BENCH)
        source.hwaccel.kind = LF_HWACCEL_NONE;
    source.cancel = &interrupted;
    source.notifier = warnings;
    return source;
}

bool is_image_name(const char *name)
{
    return av_match_ext(
        name, "png,jpg,jpeg,jfif,jpe,bmp,webp,tif,tiff,pgm,ppm,pam,pbm,avif,heic,jxl,jp2,qoi,"
              "tga,svg,ico,exr");
}

// Whatever its name says.
static bool holds_one_picture(const char *path)
{
    lf_error error;
    lf_input input;
    const bool opened = lf_input_open(&input, &(lf_input_options){.path = path}, NULL, &error);
    const AVStream *video = opened ? lf_choose_video(&input, 0, &error) : NULL;
    const char *format = video ? input.container->iformat->name : "";
    const bool is_image = video && video->codecpar->width > 0 &&
                          (video->nb_frames == 1 || strstr(format, "_pipe") ||
                           av_match_name(format, "image2,gif,apng,ico"));
    lf_input_close(&input);
    return is_image;
}

typedef struct {
    LF_LIST(char *) images;
    int skipped;
    char names[256]; // of the first that were skipped
} folder_survey;

// Hidden files are mostly what a desktop or a version control keeps for itself.
static bool survey_file(void *user, const char *path, bool is_hidden, lf_error *error)
{
    folder_survey *self = user;
    const char *name = av_basename(path);
    const bool is_named = is_image_name(name) || av_match_ext(name, "gif");
    if (is_hidden && (!is_named || av_strstart(name, "._", NULL)))
        return true;
    if ((is_hidden || !is_named) && !holds_one_picture(path)) {
        if (self->skipped++ < 3)
            av_strlcatf(self->names, sizeof self->names, "%s%s", self->names[0] ? ", " : "", name);
        return true;
    }
    char *copy = strdup(path);
    const bool ok = (copy || lf_fail_memory(error)) && lf_list_push(&self->images, copy, error);
    if (!ok)
        free(copy);
    return ok;
}

bool load_template_path(const char *path, const lf_format *video, lf_templates *templates,
                        lf_error *error)
{
    if (!is_folder(path))
        return lf_templates_load(templates, path, NULL, 0, video->matrix, error);
    folder_survey survey = {0};
    bool ok = visit_files(path, survey_file, &survey, error) &&
              (survey.images.count > 0 || lf_fail(error, "the folder %s has no images", path));
    if (ok && templates->count + survey.images.count > LF_MAX_TEMPLATES)
        ok = lf_fail_usage(error, "%s has %d images; there can be at most %d templates", path,
                           survey.images.count, LF_MAX_TEMPLATES);
    for (int i = 0; i < survey.images.count; i++) {
        ok = ok &&
             lf_templates_load(templates, survey.images.items[i], NULL, 0, video->matrix, error);
        free(survey.images.items[i]);
    }
    free(survey.images.items);
    if (ok && survey.skipped)
        say("warning: not searched for, since %s no image: %s%s in %s",
            survey.skipped == 1 ? "it is" : "they are", survey.names,
            survey.skipped > 3 ? " and more" : "", path);
    return ok;
}

bool load_templates(const template_entries *entries, const lf_format *video,
                    lf_templates *templates, lf_error *error)
{
    for (int i = 0, next = templates->count; i < entries->count; i++) {
        if (!load_template_path(entries->items[i].path, video, templates, error))
            return false;
        while (next < templates->count)
            templates->items[next++].own = entries->items[i].own;
    }
    return true;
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
    return load_templates(&given->templates, video, templates, error);
}
