#include "filter/chain.h" // TEMPORARY
