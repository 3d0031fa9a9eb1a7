#include "frame/statistics.h" // TEMPORARY
