#include "filter/user_filter.h" // TEMPORARY
