// A project as plain data, and its file. docs/reviewing.md describes the format.
#pragma once

#include "core/output_file.h"
#include "media/read/source.h"
#include "project/edits.h"
#include "project/fingerprint.h"

#include <jansson.h>

#define PROJECT_ENDING "lumafuse"

// Raise it when a file of the new form would mean something else to an older release, and keep
// reading every older form: tests/stored/ has a file of each.
enum { PROJECT_VERSION = 1 };

// In seconds. It stands for the end of any video.
#define PROJECT_LATEST_TIME 1e9

bool is_project_name(const char *path);

typedef enum {
    SELECTED_TEMPLATE, // with the general options
    SELECTED_THING,    // a template at any size and in any theme
    SELECTED_TEXT,
    SELECTION_KINDS
} selection_kind;

// A part of a frame that is searched for. It stands for a template or a text, neither of which a
// project may hold.
typedef struct {
    selection_kind kind;
    lf_rect area;
    double time;
} selection_ref;

// All zeros is an empty one.
typedef struct {
    char video[PATH_MAX];
    fingerprint fingerprint;
    double start, duration; // these four are as in lf_source_options
    int stream;
    bool deinterlace;
    json_t *settings; // a preset
    char *boxes;      // the text of a file of boxes, or null; it is from av_malloc
    LF_LIST(selection_ref) selections;
    LF_LIST(layer) layers; // one for each search, in the order of project/searches.h
    edits edits;
} project;

void project_free(project *self);

// For a run that begins at another time than the boxes were made for.
bool check_boxes_have_times(const lf_boxes *boxes, lf_error *error);

// Into an empty one, which is to be freed after a failure too. The first leaves the video's path as
// the text has it.
bool project_parse(project *self, const char *path, const char *text, lf_error *error);
bool project_load(project *self, const char *path, lf_error *error);

// Gives it the path of its video, which is `video` unless that is null. If the video is missing,
// the error's number is ENOENT.
bool project_find_video(project *self, const char *path, const char *video, lf_error *error);

// Fails unless the video that was found is the one that the project was made for.
bool project_check_video(project *self, const char *path, lf_error *error);

// Gives the options its video and its part of that. They borrow from the project.
void project_choose_input(const project *self, lf_source_options *source);

// The first replaces a file that is there only if that is a whole project of the same video.
bool project_save(const project *self, const char *path, lf_error *error);
bool project_overwrite(const project *self, const char *path, lf_error *error);

// Where the unsaved work on a video is kept, in case of a crash. False if there is no such place.
bool find_recovery_file(char path[PATH_MAX], const char *video);
