#include "describe.h"

#include <stdio.h>
#include <string.h>

int main(int argc, char **argv)
{
    if (argc != 2 || (strcmp(argv[1], "man") != 0 && strcmp(argv[1], "bash") != 0)) {
        fputs("usage: describe man|bash\n", stderr);
        return 2;
    }
    (strcmp(argv[1], "man") == 0 ? print_man_page : print_completion)();
    return fflush(stdout) != 0;
}
