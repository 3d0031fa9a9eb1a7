#include "device/upload.h" // TEMPORARY
