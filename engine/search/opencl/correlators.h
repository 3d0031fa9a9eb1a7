#include "search/opencl/searcher.h" // TEMPORARY
