#include "core/child.h"

#include <errno.h>
#include <fcntl.h>
#include <libavutil/error.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

// The child's descriptors.
enum { SOCKET = 3, MEMORY, FIRST_UNUSED };

static bool map_memory(lf_child *self, int descriptor, size_t size)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    self->memory = memory == MAP_FAILED ? NULL : memory;
    self->size = size;
    return self->memory != NULL;
}

// Returns an errno.
static int spawn(pid_t *id, const char *program, const char *argument, int socket, int memory)
{
    // A terminal sends these to the whole group, and it is for the parent to act on them.
    static const int stopping[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
    sigset_t blocked;
    sigemptyset(&blocked);
    for (size_t i = 0; i < sizeof stopping / sizeof *stopping; i++)
        sigaddset(&blocked, stopping[i]);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &blocked);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    // By way of a number that neither of them has, since each may have the other's.
    const int spare = socket + memory + FIRST_UNUSED;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    const bool listed =
        posix_spawn_file_actions_adddup2(&actions, memory, spare) == 0 &&
        posix_spawn_file_actions_adddup2(&actions, socket, SOCKET) == 0 &&
        posix_spawn_file_actions_adddup2(&actions, spare, MEMORY) == 0 &&
        posix_spawn_file_actions_addclosefrom_np(&actions, FIRST_UNUSED) == 0 &&
        posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0) == 0;
    char *const words[] = {program_invocation_name, (char *)argument, NULL};
    const int code =
        listed ? posix_spawn(id, program, &actions, &attributes, words, environ) : EMFILE;
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return code;
}

bool lf_child_start(lf_child *child, const char *program, const char *argument, size_t size,
                    lf_error *error)
{
    *child = (lf_child){0};
    int ends[2] = {-1, -1};
    const int memory = memfd_create("lumafuse", MFD_CLOEXEC);
    const bool is_ready = memory >= 0 && ftruncate(memory, (off_t)size) == 0 &&
                          map_memory(child, memory, size) &&
                          socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0;
    const int code = is_ready ? spawn(&child->id, program, argument, ends[1], memory) : errno;
    close(memory);
    close(ends[1]);
    child->channel.socket = ends[0];
    if (is_ready && code == 0)
        return true;
    close(ends[0]);
    child->id = 0;
    lf_child_stop(child);
    return lf_fail_av(error, AVERROR(code), "cannot start a child process");
}

int lf_child_stop(lf_child *child)
{
    int status = 0;
    if (child->id > 0) {
        kill(child->id, SIGKILL);
        while (waitpid(child->id, &status, 0) < 0 && errno == EINTR)
            continue;
        close(child->channel.socket);
    }
    if (child->memory)
        munmap(child->memory, child->size);
    *child = (lf_child){0};
    return WIFSIGNALED(status) ? WTERMSIG(status) : 0;
}

double lf_child_cpu_ms(const lf_child *child)
{
    clockid_t clock = 0;
    struct timespec used = {0};
    if (clock_getcpuclockid(child->id, &clock) == 0)
        clock_gettime(clock, &used);
    return (double)used.tv_sec * 1e3 + (double)used.tv_nsec * 1e-6;
}

// PR_SET_PDEATHSIG would fire when the thread that started us ends, and not the process.
static void *end_with_parent(void *unused)
{
    (void)unused;
    while (poll(&(struct pollfd){.fd = SOCKET, .events = POLLRDHUP}, 1, -1) <= 0)
        continue;
    _exit(EXIT_SUCCESS);
}

bool lf_child_attach(lf_child *self, const char *name, lf_error *error)
{
    *self = (lf_child){.channel.socket = SOCKET};
    struct stat socket, memory;
    if (fstat(SOCKET, &socket) != 0 || !S_ISSOCK(socket.st_mode) || fstat(MEMORY, &memory) != 0)
        return lf_fail_usage(error, "only lumafuse itself starts a %s process", name);
    pthread_t watcher;
    if (!map_memory(self, MEMORY, (size_t)memory.st_size) ||
        pthread_create(&watcher, NULL, end_with_parent, NULL) != 0)
        return lf_fail_memory(error);
    pthread_detach(watcher);
    prctl(PR_SET_NAME, name);
    // The parent reports a crash, which needs neither a core file nor a sanitizer's account.
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    signal(SIGSEGV, SIG_DFL);
    signal(SIGBUS, SIG_DFL);
    return true;
}
