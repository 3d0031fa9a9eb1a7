#include "media/convert.h" // TEMPORARY
