// Preloaded into ffmpeg or ffprobe, this runs their `main` in a fork for each request, because
// loading their two hundred libraries takes longer than most of what the tests ask of them.
// A request is a folder and a command line, each word ended by a zero; the answer is the status.
#include <dlfcn.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { LONGEST_REQUEST = 1 << 16 };

typedef int main_function(int count, char **arguments, char **environment);
typedef int start_function(main_function *, int, char **, void *, void *, void *, void *);

static main_function *own_main;

static int run(char *request, ssize_t size, char **environment)
{
    static char *arguments[LONGEST_REQUEST];
    int count = 0;
    for (char *word = strchr(request, 0) + 1; word < request + size; word = strchr(word, 0) + 1)
        arguments[count++] = word;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    return chdir(request) == 0 ? own_main(count, arguments, environment) : EXIT_FAILURE;
}

// The only argument is the descriptor of a socket.
static int serve(int count, char **arguments, char **environment)
{
    static char request[LONGEST_REQUEST + 1];
    const int connection = (int)strtol(arguments[count - 1], NULL, 10);
    int status = 0;
    while (write(connection, &status, sizeof status) == sizeof status) {
        const ssize_t size = read(connection, request, LONGEST_REQUEST);
        if (size <= 0 || size == LONGEST_REQUEST)
            break;
        const pid_t child = fork();
        if (child == 0)
            return run(request, size, environment);
        if (child < 0 || waitpid(child, &status, 0) < 0)
            break;
    }
    return EXIT_SUCCESS;
}

start_function start __asm__("__libc_start_main");

int start(main_function *entry, int count, char **arguments, void *init, void *fini,
          void *loader_fini, void *stack_end)
{
    start_function *real = (start_function *)dlsym(RTLD_NEXT, "__libc_start_main");
    own_main = entry;
    return real(serve, count, arguments, init, fini, loader_fini, stack_end);
}
