// The inner loops for edges, keypoints and warped templates, which simd/ has for each instruction
// set. Their results are the same with every instruction set.
#pragma once

#include "core/simd.h"
#include "frame/format.h"
#include "kernels/portable.h"
#include "search/edges.h"

#include <math.h>

#include "kernels/pose/keypoint.h"

// The gradient energy at which a direction gets half its full length. A step of three levels has
// it.
enum { LF_FAINT_ENERGY = 12 * 12 };

// With gx and gy from Sobel's operator: the sums of gx^2 - gy^2, of 2 gx gy and of gx^2 + gy^2.
typedef struct {
    int32_t cosines[LF_MAX_SIDE], sines[LF_MAX_SIDE], energies[LF_MAX_SIDE];
} lf_tensor_row;

// Descriptors are compared in blocks. A block has the first two bytes of each, then the next two,
// and so on, with DIRECTION_ZERO added.
enum { LF_DESCRIPTOR_BLOCK = 32, LF_QUERIES = 4 };

// Points of a template come in chunks, and the last is padded with zeros.
enum { LF_CHUNK = 16 };

typedef struct {
    float x[LF_CHUNK], y[LF_CHUNK], weight[LF_CHUNK]; // the last is 1 or 0
    float level[LF_CHUNK];                            // less 128
    float across[LF_CHUNK], down[LF_CHUNK];           // its gradient
} lf_pixel_chunk;

typedef struct {
    float x[LF_CHUNK], y[LF_CHUNK], cosine[LF_CHUNK], sine[LF_CHUNK], length[LF_CHUNK];
} lf_edge_chunk;

// A plane of at least 2x2, with LF_DIRECTION_SLACK. The warp takes a point to where it is sampled,
// with the centres of pixels at whole numbers. The plane's sides repeat.
typedef struct {
    const uint8_t *data;
    int stride; // in bytes
    lf_size size;
    float warp[9];
} lf_warped_plane;

// The terms by which a pixel's level is multiplied. The first eight are the Jacobian: the
// derivatives of the template's level by the entries of the warp.
enum { LF_WARP_ENTRIES = 8, LF_TERM_LEVEL = LF_WARP_ENTRIES, LF_TERM_ONE, LF_TERMS };

typedef struct {
    float products[LF_TERMS], squares; // of the plane's levels, less 128
} lf_pixel_sums;

// Over the edges that lie within the plane.
typedef struct {
    float products, lengths;
} lf_edge_sums;

typedef struct {
    // Leaves the terms of the Jacobian out unless they are asked for.
    void (*sum_pixels)(const lf_warped_plane *levels, const lf_pixel_chunk *chunks, int count,
                       bool with_jacobian, lf_pixel_sums *sums);
    // The edges' directions are first turned by the one that is given.
    lf_edge_sums (*sum_edges)(const lf_warped_plane *directions, const lf_edge_chunk *chunks,
                              int count, float cosine, float sine);

    // Each of these rows has a pixel on every side. With `doubles`, each fills two columns.
    void (*chroma_tensors)(lf_tensor_row *tensors, const uint8_t *blue, const uint8_t *red,
                           ptrdiff_t stride, int count, bool doubles);
    // The tensors are for the pixels from `first` on.
    void (*directions)(uint8_t *pairs, const uint8_t *luma, ptrdiff_t stride,
                       const lf_tensor_row *chroma, int first, int count);

    // 16 times the binomial mean of 9x9 levels, with the sides repeated. `rows` are those nine.
    void (*smooth)(uint16_t *smoothed, const uint8_t *const rows[9], int count);
    // The determinant of the Hessian, from samples two away, without its sign.
    void (*respond)(int32_t *responses, const uint16_t *smoothed, ptrdiff_t stride, int count);
    // Flags those that are at least `least` and peaks among their eight neighbours.
    void (*flag_peaks)(uint8_t *flags, const int32_t *const rows[3], int least, int count);
    // For each query, the first descriptor with the largest product.
    void (*find_nearest)(const int8_t *const queries[LF_QUERIES], const uint8_t *blocks,
                         int block_count, nearest_descriptor nearest[LF_QUERIES]);
} lf_pose_functions;

LF_SIMD_TABLES(lf_pose_functions, lf_pose_functions)
