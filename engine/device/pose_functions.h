#include "device/functions.h" // TEMPORARY
