#include "project/project.h"

#include "core/os/folders.h"
#include "core/text.h"
#include "project/encoding.h"
#include "settings/folders.h"

#include <errno.h>
#include <libavformat/avformat.h>
#include <libavutil/adler32.h>
#include <libavutil/avstring.h>
#include <libavutil/intreadwrite.h>
#include <libavutil/md5.h>
#include <unistd.h>

enum { MOST_MEBIBYTES = 1024 };

bool is_project_name(const char *path)
{
    return av_match_ext(path, PROJECT_ENDING);
}

void project_free(project *self)
{
    json_decref(self->settings);
    av_free(self->boxes);
    for (int i = 0; i < self->layers.count; i++)
        layer_free(&self->layers.items[i]);
    free(self->layers.items);
    free(self->selections.items);
    free(self->edits.items);
    *self = (project){0};
}

bool check_boxes_have_times(const lf_boxes *boxes, lf_error *error)
{
    for (int i = 0; i < boxes->items.count; i++)
        if (isnan(boxes->items.items[i].time))
            return lf_fail(error, "some boxes have only a frame's number, so the export must begin "
                                  "where they count from");
    return true;
}

static int add_to_checksum(const char *text, size_t size, void *checksum)
{
    *(AVAdler *)checksum = av_adler32_update(*(AVAdler *)checksum, (const uint8_t *)text, size);
    return 0;
}

// It is of the values, so an editor may lay the file out as it likes.
static json_int_t checksum_of(const json_t *document)
{
    AVAdler checksum = 1;
    json_dump_callback(document, add_to_checksum, &checksum,
                       JSON_COMPACT | JSON_SORT_KEYS | JSON_REAL_PRECISION(15));
    return checksum;
}

bool project_parse(project *self, const char *path, const char *text, lf_error *error)
{
    json_error_t status;
    json_t *document = json_loads(text, JSON_REJECT_DUPLICATES, &status);
    const json_int_t version = json_integer_value(json_object_get(document, "version")),
                     checksum = json_integer_value(json_object_get(document, "checksum"));
    json_object_del(document, "checksum");
    lf_error cause;
    const bool ok = !document ? lf_fail(&cause, "line %d: %s", FFMAX(status.line, 1), status.text)
                    : version != PROJECT_VERSION        ? lf_fail(&cause, "it has no version")
                    : checksum != checksum_of(document) ? lf_fail(&cause, "its checksum is wrong")
                                                        : decode_project(self, document, &cause);
    json_decref(document);
    if (version > PROJECT_VERSION)
        return lf_fail(error,
                       "%s has version %lld, and needs a newer lumafuse; this one reads up to %d",
                       path, version, PROJECT_VERSION);
    return ok || lf_fail(error, "%s is damaged, or is no project: %s", path, cause.message);
}

bool project_load(project *self, const char *path, lf_error *error)
{
    char *text = lf_read_text(path, MOST_MEBIBYTES, error);
    const bool ok = text && project_parse(self, path, text, error);
    free(text);
    return ok;
}

bool project_find_video(project *self, const char *path, const char *video, lf_error *error)
{
    char folder[PATH_MAX], place[2 * PATH_MAX];
    find_folder_of_file(folder, path);
    snprintf(place, sizeof place, "%s%s", video || self->video[0] == '/' ? "" : folder,
             video ? video : self->video);
    // The two are often moved into one folder.
    if (!video && access(place, F_OK) != 0)
        snprintf(place, sizeof place, "%s%s", folder, av_basename(self->video));
    if (!video && access(place, F_OK) != 0) {
        lf_set_error(
            error, LF_ERROR_FAILED,
            "the video of %s, %s, is not there; if it has moved, name it after the project", path,
            self->video);
        error->number = ENOENT;
        return false;
    }
    av_strlcpy(self->video, place, sizeof self->video);
    return true;
}

bool project_check_video(project *self, const char *path, lf_error *error)
{
    bool is_same = false;
    return fingerprint_compare(&self->fingerprint, self->video, &is_same, error) &&
           (is_same ||
            lf_fail(error, "%s is not the video that %s was made for, or has changed since",
                    self->video, path));
}

void project_choose_input(const project *self, lf_source_options *source)
{
    source->input = (lf_input_options){.path = self->video};
    source->start = self->start;
    source->duration = self->duration;
    source->stream = self->stream;
    source->deinterlace = self->deinterlace;
}

static bool may_replace(const project *self, const char *path, lf_error *error)
{
    project old = {0};
    const bool ok = access(path, F_OK) != 0 ||
                    (project_load(&old, path, error) &&
                     (strcmp(old.fingerprint.samples, self->fingerprint.samples) == 0 ||
                      lf_fail(error, "%s is the project of another video", path)));
    project_free(&old);
    if (!ok)
        av_strlcat(error->message, "; it is left as it is, so choose another name",
                   sizeof error->message);
    return ok;
}

bool project_overwrite(const project *self, const char *path, lf_error *error)
{
    char video[2 * PATH_MAX];
    json_t *document = find_relative_path(video, path, self->video, error)
                           ? encode_project(self, video, error)
                           : NULL;
    if (!document)
        return false;
    json_object_set_new(document, "checksum", json_integer(checksum_of(document)));
    char *text = json_dumps(document, JSON_INDENT(1) | JSON_REAL_PRECISION(15));
    json_decref(document);
    lf_output_file file = {0};
    const bool ok =
        (text || lf_fail_memory(error)) && lf_output_open(&file, path, LF_OUTPUT_REPLACE, error) &&
        lf_output_write(&file, text, strlen(text), error) && lf_output_write(&file, "\n", 1, error);
    free(text);
    return lf_output_close(&file, ok ? LF_OUTPUT_COMPLETE : LF_OUTPUT_DISCARD, error) && ok;
}

bool project_save(const project *self, const char *path, lf_error *error)
{
    return may_replace(self, path, error) && project_overwrite(self, path, error);
}

bool find_recovery_file(char path[PATH_MAX], const char *video)
{
    char real[PATH_MAX], name[64];
    uint8_t digest[16];
    if (!realpath(video, real))
        return false;
    av_md5_sum(digest, (const uint8_t *)real, strlen(real));
    snprintf(name, sizeof name, "unsaved/%016" PRIx64 "." PROJECT_ENDING,
             (uint64_t)AV_RB64(digest));
    return lf_user_path(path, LF_FOLDER_DATA, name);
}
