#include "media/original.h" // TEMPORARY
