// The names of the first release's library, for a program to be linked against.
#include <lumafuse/lumafuse.h>
#include <stdlib.h>

bool lumafuse_find(const lumafuse_search *search, lumafuse_error *error)
{
    (void)search;
    (void)error;
    abort();
}

const char *lumafuse_version(void)
{
    abort();
}
