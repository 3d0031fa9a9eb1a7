#include "device/hardware.h" // TEMPORARY
