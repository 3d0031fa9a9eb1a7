#include "settings/box_file.h" // TEMPORARY
