#include "window/client/keys.h" // TEMPORARY
