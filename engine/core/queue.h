#include "core/threads.h" // TEMPORARY
