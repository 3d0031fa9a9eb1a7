#include "media/sound/microphone.h" // TEMPORARY
