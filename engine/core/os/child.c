#include "core/os/child.h"

#include "core/threads.h"

#include <errno.h>
#include <fcntl.h>
#include <libavutil/error.h>
#include <poll.h>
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

static bool await_event(const lf_channel *self, short event)
{
    struct pollfd wanted = {.fd = self->socket, .events = event};
    while (poll(&wanted, 1, self->keeps_waiting ? LF_CHANNEL_TICK_MS : -1) == 0)
        if (self->keeps_waiting && !self->keeps_waiting(self->user))
            return false;
    return true;
}

static bool transfer(lf_channel *self, char *data, size_t size, short event)
{
    for (size_t done = 0; done < size && !self->failed;) {
        const ssize_t count =
            event == POLLIN
                ? recv(self->socket, data + done, size - done, MSG_DONTWAIT)
                : send(self->socket, data + done, size - done, MSG_DONTWAIT | MSG_NOSIGNAL);
        if (count > 0)
            done += (size_t)count;
        else
            self->failed = count == 0 || errno != EAGAIN || !await_event(self, event);
    }
    return !self->failed;
}

bool lf_channel_send(lf_channel *channel, const void *data, size_t size)
{
    return transfer(channel, (char *)data, size, POLLOUT);
}

bool lf_channel_receive(lf_channel *channel, void *data, size_t size)
{
    return transfer(channel, data, size, POLLIN);
}

// The child's descriptors.
enum { SOCKET = 3, MEMORY, FIRST_UNUSED };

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
    // The parent's `memory` may happen to be descriptor 3, which the socket is about to overwrite.
    // So it is first copied to a spare number, higher than all those that are involved.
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

bool lf_child_start(lf_child *child, const char *program, const char *argument, lf_error *error)
{
    *child = (lf_child){0};
    int ends[2] = {-1, -1};
    pid_t id = 0;
    const int memory = memfd_create("lumafuse", MFD_CLOEXEC);
    const bool is_ready =
        memory >= 0 && socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0;
    const int code = is_ready ? spawn(&id, program, argument, ends[1], memory) : errno;
    close(ends[1]);
    if (!is_ready || code != 0) {
        close(ends[0]);
        close(memory);
        return lf_fail_av(error, AVERROR(code), "cannot start a child process");
    }
    *child = (lf_child){.id = id, .channel.socket = ends[0], .descriptor = memory};
    return true;
}

bool lf_child_map(lf_child *child, size_t size, lf_error *error)
{
    void *memory = ftruncate(child->descriptor, (off_t)size) == 0
                       ? mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, child->descriptor, 0)
                       : MAP_FAILED;
    if (memory == MAP_FAILED)
        return lf_fail_av(error, AVERROR(errno), "cannot share memory with a child process");
    child->memory = memory;
    child->size = size;
    return true;
}

bool lf_child_is_silent(const lf_child *child)
{
    return child->id > 0 &&
           poll(&(struct pollfd){.fd = child->channel.socket, .events = POLLIN}, 1, 0) == 0;
}

int lf_child_stop(lf_child *child)
{
    int status = 0;
    if (child->id > 0) {
        kill(child->id, SIGKILL);
        while (waitpid(child->id, &status, 0) < 0 && errno == EINTR)
            continue;
        close(child->channel.socket);
        close(child->descriptor);
    }
    if (child->memory)
        munmap(child->memory, child->size);
    *child = (lf_child){0};
    return WIFSIGNALED(status) ? WTERMSIG(status) : 0;
}

static void *stop_in_background(void *child)
{
    lf_child_stop(child);
    free(child);
    return NULL;
}

void lf_child_dismiss(lf_child *child)
{
    lf_child *copy = child->id > 0 ? malloc(sizeof *copy) : NULL;
    pthread_t thread;
    if (copy)
        *copy = *child;
    if (copy && pthread_create(&thread, NULL, stop_in_background, copy) == 0) {
        pthread_detach(thread);
        *child = (lf_child){0};
    } else {
        free(copy);
        lf_child_stop(child);
    }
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
    *self = (lf_child){.channel.socket = SOCKET, .descriptor = MEMORY};
    struct stat socket;
    if (fstat(SOCKET, &socket) != 0 || !S_ISSOCK(socket.st_mode))
        return lf_fail_usage(error, "only lumafuse itself starts a %s process", name);
    pthread_t watcher;
    if (!lf_start_thread(&watcher, end_with_parent, NULL, error))
        return false;
    pthread_detach(watcher);
    prctl(PR_SET_NAME, name);
    // The parent reports a crash, which needs neither a core file nor a sanitizer's report.
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    signal(SIGSEGV, SIG_DFL);
    signal(SIGBUS, SIG_DFL);
    return true;
}
