// Templates, the images to search for: loading, cutting and saving them, and their variants for
// anamorphic, rescaled and HDR video.
#pragma once

#include "core/memory.h"
#include "frame/format.h"
#include "search/options.h"

enum { LF_MAX_TEMPLATES = 256 };

typedef enum { LF_LEVELS, LF_BLUE, LF_RED, LF_ALPHA, LF_TEMPLATE_PLANES } lf_template_plane;

typedef struct {
    char *name;       // the path as given
    bool is_cut;      // from a frame, and in no file yet
    lf_rect cut_area; // of that frame
    double cut_time;
    bool is_flat, is_transparent; // flat means that its opaque part has one gray level
    lf_own_options own;
    int width, height;
    uint8_t *planes[LF_TEMPLATE_PLANES]; // 8 bits, full range, rows without padding, one block
} lf_template;

typedef LF_LIST(lf_template) lf_templates;

// Adds a template whose planes are all zeros.
lf_template *lf_templates_add_blank(lf_templates *templates, const char *name, int width,
                                    int height, lf_error *error);

// Adds `area` of a frame. Refuses what cannot be found: flat, too small or too large.
bool lf_templates_cut(lf_templates *templates, const char *name, const AVFrame *frame, lf_rect area,
                      lf_error *error);

// Adds an image file, or one in memory if `data` is not null. Colours become gray levels by the
// matrix of the video that they will be searched in. Refuses what is too small or too large.
bool lf_templates_load(lf_templates *templates, const char *path, const char *data, size_t size,
                       enum AVColorSpace matrix, lf_error *error);

// The same for a whole frame, with the alpha of its original.
bool lf_templates_add_frame(lf_templates *templates, const char *name, const AVFrame *frame,
                            enum AVColorSpace matrix, lf_error *error);

// Writes an image file, whose path becomes its name. `matrix` is that of the frame it was cut from.
bool lf_template_save(lf_template *image, const char *path, enum AVColorSpace matrix,
                      lf_error *error);

// Applies its own options to the general ones. If it is only an outline, `shape` replaces `ncc`.
lf_search_options lf_template_options(const lf_template *image, const lf_search_options *general);

// Fails if it is flat.
bool lf_template_check_detail(const lf_template *image, lf_error *error);

// Whether most of its edges are those of its transparency.
bool lf_template_is_mostly_outline(const lf_template *image);

// Appends to `copy`.
bool lf_templates_copy(lf_templates *copy, const lf_templates *templates, lf_error *error);

// The length of the common prefix of two lists, comparing pixels and options.
int lf_templates_common(const lf_templates *a, const lf_templates *b);

void lf_templates_remove_last(lf_templates *templates);
void lf_templates_free(lf_templates *templates);

// Writes one plane of `area` as a template holds it; alpha comes out opaque.
void lf_template_plane_of(uint8_t *values, lf_template_plane plane, const AVFrame *frame,
                          lf_rect area);

// How the stored frames differ from what a player shows.
typedef struct {
    double pixel_aspect;
    double zoom[2]; // across and down, of a frame that was fitted into its stream's first size
    enum AVColorTransferCharacteristic hdr; // PQ or HLG, or else unspecified
} lf_appearance;

#define LF_PLAIN_APPEARANCE ((lf_appearance){1, {1, 1}, AVCOL_TRC_UNSPECIFIED})

lf_appearance lf_appearance_of(const AVFrame *frame);
bool lf_appearance_equal(const lf_appearance *a, const lf_appearance *b);

// Appends the stretched and HDR versions that the image may have in such frames, but not the image
// itself. `is_exact` says that absolute levels or colours are compared, and not only correlated.
bool lf_template_variants(lf_templates *variants, const lf_template *image,
                          const lf_appearance *appearance, enum AVColorSpace matrix, bool is_exact,
                          lf_error *error);
