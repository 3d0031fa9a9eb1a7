// Makes something to search for out of a rectangle that the user has dragged on a frame.
#pragma once

#include "detect/detectors.h"
#include "project/project.h"

enum { MOST_SELECTED_LINES = 8 };

typedef struct {
    char lines[MOST_SELECTED_LINES][LF_LONGEST_QUERY + 1];
    int count;
    bool fills_area; // so the text is what was meant, and not a part of it
} selected_text;

// Whether it is drawn by a program, and so keeps its shape, unlike what a camera sees.
bool looks_like_screen(const AVFrame *frame, lf_rect area);

// It reads on the CPU, with the models of those options.
bool read_selected_text(selected_text *result, const AVFrame *frame, lf_rect area,
                        lf_hardware_options hardware, lf_error *error);

// Adds a template of either of the two kinds that are one.
bool cut_selection(lf_templates *templates, selection_kind kind, const AVFrame *frame, lf_rect area,
                   lf_error *error);

// The other way round, for a template that was cut.
selection_ref selection_of(const lf_template *image);
