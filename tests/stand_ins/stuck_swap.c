// Preloaded, this keeps SDL_GL_SwapWindow from returning while the file `stuck` exists, as a
// compositor may for a hidden window. The file `waiting` shows that a swap is being held.
#include <dlfcn.h>
#include <fcntl.h>
#include <unistd.h>

void SDL_GL_SwapWindow(void *window)
{
    while (access("stuck", F_OK) == 0) {
        close(open("waiting", O_CREAT | O_WRONLY, 0600));
        usleep(5000);
    }
    ((void (*)(void *))dlsym(RTLD_NEXT, "SDL_GL_SwapWindow"))(window);
}
