#include "media/write/sink.h" // TEMPORARY
