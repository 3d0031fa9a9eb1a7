#include "search/cpu/functions.h" // TEMPORARY
