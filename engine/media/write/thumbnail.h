#include "media/write/encoder.h" // TEMPORARY
