#include "media/write/writer.h" // TEMPORARY
