#include "media/sound/samples.h" // TEMPORARY
