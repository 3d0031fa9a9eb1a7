#include "settings/templates.h"

#include "media/read/demuxer.h"
#include "settings/folders.h"

#include <libavutil/avstring.h>
#include <unistd.h>

bool is_image_name(const char *name)
{
    return av_match_ext(
        name,
        "png,jpg,jpeg,jfif,jpe,bmp,webp,tif,tiff,pgm,ppm,pam,pbm,avif,heic,heif,hif,jxl,jp2,qoi,"
        "tga,svg,ico,exr");
}

// It goes by the contents, and not by the name.
static bool holds_one_picture(const char *path)
{
    lf_error error;
    lf_input input;
    const bool opened = lf_input_open(&input, &(lf_input_options){.path = path}, NULL, &error);
    const AVStream *video = opened ? lf_choose_video(&input, 0, &error) : NULL;
    const char *format = video ? input.container->iformat->name : "";
    const bool is_image = video && (video->codecpar->width > 0 || input.is_heif) &&
                          (video->nb_frames == 1 || strstr(format, "_pipe") ||
                           av_match_name(format, "image2,gif,apng,ico"));
    lf_input_close(&input);
    return is_image;
}

typedef struct {
    LF_LIST(char *) images;
    name_list skipped;
} folder_survey;

// Hidden files are mostly what a desktop or a version control keeps for itself.
static bool survey_file(void *user, const char *path, bool is_hidden, lf_error *error)
{
    folder_survey *self = user;
    const char *name = av_basename(path);
    const bool is_named = is_image_name(name) || av_match_ext(name, "gif");
    if (is_hidden && (!is_named || av_strstart(name, "._", NULL)))
        return true;
    // A file that cannot be read may be an image, so loading it is left to fail.
    const bool is_unreadable = !is_hidden && access(path, R_OK) != 0;
    if ((is_hidden || !is_named) && !is_unreadable && !holds_one_picture(path)) {
        name_list_add(&self->skipped, name);
        return true;
    }
    char *copy = strdup(path);
    const bool ok = (copy || lf_fail_memory(error)) && lf_list_push(&self->images, copy, error);
    if (!ok)
        free(copy);
    return ok;
}

bool load_template_path(const char *path, const lf_format *video, lf_notifier notifier,
                        lf_templates *templates, lf_error *error)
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
    if (ok && survey.skipped.count)
        lf_warn(notifier, "not searched for, since %s no image: %s in %s",
                survey.skipped.count == 1 ? "it is" : "they are", survey.skipped.text, path);
    return ok;
}

bool load_templates(const template_entries *entries, const lf_format *video, lf_notifier notifier,
                    lf_templates *templates, lf_error *error)
{
    for (int i = 0, next = templates->count; i < entries->count; i++) {
        const template_entry *entry = &entries->items[i];
        if (!(entry->pixels ? lf_templates_add_frame(templates, entry->path, entry->pixels,
                                                     video->matrix, error)
                            : load_template_path(entry->path, video, notifier, templates, error)))
            return false;
        while (next < templates->count)
            templates->items[next++].own = entry->own;
    }
    return true;
}
