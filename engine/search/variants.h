#include "search/template.h" // TEMPORARY
