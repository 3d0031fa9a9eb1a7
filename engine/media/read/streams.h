#include "media/read/demuxer.h" // TEMPORARY
