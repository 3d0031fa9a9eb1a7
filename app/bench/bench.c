#include "commands.h"
exit_status run_bench(const options *given)
{
    (void)given;
    return 1;
}
