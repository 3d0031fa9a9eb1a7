// The built-in filters. No include guard: this is read once for each meaning of FILTER, and so a
// built-in filter's file holds nothing else.
#include "blend.cl"
#include "blur.cl"
#include "brightness.cl"
#include "chromakey.cl"
#include "clear.cl"
#include "concealing_blur.cl"
#include "concealing_mosaic.cl"
#include "contrast.cl"
#include "denoise.cl"
#include "erase.cl"
#include "fill.cl"
#include "flip.cl"
#include "gamma.cl"
#include "gaussian.cl"
#include "gray.cl"
#include "highlight.cl"
#include "invert.cl"
#include "lut.cl"
#include "median.cl"
#include "motion.cl"
#include "overlay.cl"
#include "pixelate.cl"
#include "posterize.cl"
#include "saturation.cl"
#include "sharpen.cl"
#include "sobel.cl"
#include "text.cl"
#include "threshold.cl"
#include "threshold_adaptive.cl"
#include "threshold_otsu.cl"
#include "trail.cl"
#include "zoom.cl"

// Each filter's name in C, and as users type it. Those from `blend` on are put into a chain
// by lf_chain_prepare alone.
// clang-format off
#define BUILT_IN_FILTERS(X)                     \
    X(gray, "gray")                             \
    X(threshold, "threshold")                   \
    X(threshold_otsu, "threshold=otsu")         \
    X(threshold_adaptive, "threshold=adaptive") \
    X(invert, "invert")                         \
    X(brightness, "brightness")                 \
    X(contrast, "contrast")                     \
    X(gamma, "gamma")                           \
    X(saturation, "saturation")                 \
    X(posterize, "posterize")                   \
    X(sobel, "sobel")                           \
    X(sharpen, "sharpen")                       \
    X(median, "median")                         \
    X(denoise, "denoise")                       \
    X(motion, "motion")                         \
    X(trail, "trail")                           \
    X(lut, "lut")                               \
    X(chromakey, "chromakey")                   \
    X(overlay, "overlay")                       \
    X(text, "text")                             \
    X(zoom, "zoom")                             \
    X(flip, "flip")                             \
    X(highlight, "highlight")                   \
    X(gaussian, "gaussian")                     \
    X(blur, "blur")                             \
    X(pixelate, "pixelate")                     \
    X(erase, "erase")                           \
    X(fill, "fill")                             \
    X(blend, "blend")                           \
    X(clear, "clear")                           \
    X(concealing_blur, "blur")                  \
    X(concealing_mosaic, "pixelate")
// clang-format on
