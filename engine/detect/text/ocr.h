// PP-OCR's two networks on one backend: one finds lines of text, and the other reads them.
#pragma once

#include "detect/text/boxes.h"
#include "infer/network.h"
#include "infer/views.h"

// The files, which all backends share. All zeros is none.
typedef struct {
    lf_model *detection, *recognition;
    LF_LIST(uint32_t) characters; // for each class of the second; the first class is CTC's blank
} lf_ocr_models;

// Free them after a failure too.
bool lf_ocr_models_load(lf_ocr_models *models, const lf_hardware *hardware, lf_error *error);
void lf_ocr_models_free(lf_ocr_models *models);

typedef struct lf_ocr lf_ocr;

lf_ocr *lf_ocr_create(const lf_ocr_models *models, lf_hardware *hardware, bool on_device,
                      lf_error *error);
void lf_ocr_destroy(lf_ocr **ocr);

typedef struct {
    const AVFrame *pixels;
    lf_upload *upload;
} lf_ocr_frame;

// Appends the lines in an area of the frame, and perhaps some around it.
bool lf_ocr_find(lf_ocr *ocr, lf_ocr_frame frame, lf_rect area, lf_line_boxes *boxes,
                 lf_error *error);

enum { LF_MOST_OCR_LINES = 32 };

// How many lines are worth reading in one call.
int lf_ocr_batch(const lf_ocr *ocr);

// Gives each box a new reading, which is to be released after a failure too. A box whose text is
// upside down is turned round.
bool lf_ocr_read(lf_ocr *ocr, lf_ocr_frame frame, lf_line_box *boxes, lf_reading **readings,
                 int count, lf_error *error);

// Takes a blank frame through in each shape, since a device's first run of one builds kernels.
bool lf_ocr_warm_up(lf_ocr *ocr, const lf_format *format, lf_error *error);
