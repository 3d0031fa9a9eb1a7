// The matte says where the people are in a frame. This makes the spans and the data of its steps.
#pragma once

#include "filter/spans.h"
#include "kernels/matte_layout.h"

enum { LF_MATTE_CELLS = MATTE_SIDE * MATTE_SIDE };

// What lies between a cell's centre and those of the next to the right and below.
typedef enum { LF_MATTE_EDGE, LF_MATTE_BACKGROUND, LF_MATTE_PERSON } lf_matte_kind;

// It travels as the data of an AVBufferRef.
typedef struct {
    matte_fit fits[LF_MATTE_CELLS];
    int16_t plain[LF_MATTE_CELLS]; // the mask alone, as offsets that ignore the colours
    uint8_t kinds[LF_MATTE_CELLS];
} lf_matte;

// Sets a flag in `cells` for each cell in which the step applies. A step with LF_SERVES_MATTE also
// gets its argument and its asset, which the caller releases.
bool lf_matte_prepare(const lf_span_request *request, matte_parameter *argument, lf_prepared *asset,
                      uint8_t *cells, lf_error *error);

// Appends the rows of the request's `cells`, as far as they are within a rectangle on the chroma
// grid. `box` is copied into each span.
bool lf_matte_append_spans(lf_table *table, const lf_span_request *request, lf_rect within,
                           const void *box, lf_error *error);

// A matte has no box, so filters derive their automatic sizes from this length instead.
static inline int lf_matte_box_side(const lf_format *format)
{
    return FFMIN(format->width, format->height) / 12;
}
