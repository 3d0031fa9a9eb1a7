#include "core/statistics.h" // TEMPORARY
