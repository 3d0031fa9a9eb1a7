// The built-in filters. No include guard: this is read once for each meaning of FILTER.
#include "blur.cl"
#include "fill.cl"
#include "gray.cl"
#include "highlight.cl"
#include "pixelate.cl"
#include "threshold.cl"

#define BUILT_IN_FILTERS(X) X(gray) X(threshold) X(highlight) X(blur) X(pixelate) X(fill)
