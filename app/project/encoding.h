// Between a project and the values of its file.
#pragma once

#include "project/project.h"

// `video` is its path as the file is to have it.
json_t *encode_project(const project *self, const char *video, lf_error *error);

// It checks every value, but for the settings and the boxes.
bool decode_project(project *self, json_t *document, lf_error *error);
