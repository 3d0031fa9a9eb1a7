#include "core/text.h" // TEMPORARY
