#include "search/bounds.h" // TEMPORARY
