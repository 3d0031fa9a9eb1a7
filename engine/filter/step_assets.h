#include "filter/table.h" // TEMPORARY
