#include "search/pattern.h" // TEMPORARY
