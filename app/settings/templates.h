// Loads the templates that options name.
#pragma once

#include "search/template.h"
#include "settings/option_values.h"

bool is_image_name(const char *name);

// Appends. A folder stands for the images in and below it, in the order of their names.
bool load_template_path(const char *path, const lf_format *video, lf_notifier notifier,
                        lf_templates *templates, lf_error *error);
bool load_templates(const template_entries *entries, const lf_format *video, lf_notifier notifier,
                    lf_templates *templates, lf_error *error);
