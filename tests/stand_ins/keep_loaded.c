// Preloaded, this keeps drivers in memory to the end, so that LeakSanitizer can tell what is
// theirs.
#include <dlfcn.h>

int dlclose(void *library)
{
    (void)library;
    return 0;
}
