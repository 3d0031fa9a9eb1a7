#include "studio/control.h"

#include "cli/messages.h"
#include "cli/records.h"
#include "core/clock.h"
#include "core/os/system.h"
#include "studio/control_protocol.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/socket.h>
#include <unistd.h>

enum { MOST_CLIENTS = 64, PATIENCE_SECONDS = 5 };

typedef struct {
    control *server;
    int socket; // -1 for a free place
    pthread_t thread;
    atomic_bool has_left;
} client;

struct control {
    studio *target;
    struct sockaddr_un address;
    struct stat file; // that binding made
    char folder[PATH_MAX];
    int socket;
    pthread_t listener;
    client clients[MOST_CLIENTS];
};

static bool refuse(int socket, const lf_error *error)
{
    // The client cannot tell the newline in a name from those of a compiler's log.
    char message[sizeof error->message];
    lf_copy_printable(message, sizeof message, error->message, lf_lines_of(error));
    return control_write(socket,
                         json_pack("{sbsosi}", "ok", false, "error", json_text(message), "status",
                                   error->kind == LF_ERROR_USAGE ? STATUS_USAGE : STATUS_FAILED));
}

static bool answer(const client *self, const char *line, size_t length)
{
    control_request request;
    lf_error error;
    json_t *members = NULL;
    if (control_parse(&request, line, length, &error)) {
        // Paths from the same folder stay as they were typed.
        const bool is_here = !request.folder || strcmp(request.folder, self->server->folder) == 0;
        members = studio_command(
            self->server->target,
            &(studio_request){request.words, is_here ? NULL : request.folder, .waits = true},
            &error);
    }
    json_decref(request.document);
    if (!members)
        return refuse(self->socket, &error);
    json_t *reply = json_pack("{sb}", "ok", true);
    json_object_update_new(reply, members);
    return control_write(self->socket, reply);
}

typedef struct {
    char bytes[MOST_REQUEST_BYTES];
    size_t count;
    bool is_skipping;   // the rest of a line that was too long
    double deadline_ms; // for the line that has begun
} line_buffer;

static bool answer_lines(const client *self, line_buffer *buffer)
{
    bool ok = true;
    for (const char *end; ok && (end = memchr(buffer->bytes, '\n', buffer->count));) {
        const size_t length = (size_t)(end - buffer->bytes);
        const bool is_blank = strspn(buffer->bytes, " \t\r") >= length;
        ok = buffer->is_skipping || is_blank || answer(self, buffer->bytes, length);
        buffer->is_skipping = false;
        buffer->count -= length + 1;
        memmove(buffer->bytes, end + 1, buffer->count);
        buffer->deadline_ms = lf_now_ms() + 1000 * PATIENCE_SECONDS;
    }
    if (!ok || buffer->count < MOST_REQUEST_BYTES)
        return ok;
    lf_error error;
    (void)lf_fail_usage(&error, "a request has less than %d KiB", MOST_REQUEST_BYTES >> 10);
    ok = buffer->is_skipping || refuse(self->socket, &error);
    buffer->is_skipping = true;
    buffer->count = 0;
    return ok;
}

// False at the end.
static bool read_more(const client *self, line_buffer *buffer)
{
    const bool has_begun = buffer->count > 0 || buffer->is_skipping;
    const int timeout = has_begun ? (int)fmax(buffer->deadline_ms - lf_now_ms(), 0) : -1;
    int ready = 0;
    while ((ready = poll(&(struct pollfd){self->socket, POLLIN, 0}, 1, timeout)) < 0 &&
           errno == EINTR)
        continue;
    const ssize_t size =
        ready > 0 && timeout != 0
            ? read(self->socket, buffer->bytes + buffer->count, MOST_REQUEST_BYTES - buffer->count)
            : -1;
    if (!has_begun)
        buffer->deadline_ms = lf_now_ms() + 1000 * PATIENCE_SECONDS;
    buffer->count += (size_t)FFMAX(size, 0);
    if (size > 0 || buffer->count == 0 || buffer->is_skipping)
        return size > 0;
    // The last line needs no line break.
    lf_error error;
    (void)lf_fail_usage(&error, "the request was not finished within %d seconds", PATIENCE_SECONDS);
    (void)(size == 0 ? answer(self, buffer->bytes, buffer->count) : refuse(self->socket, &error));
    return false;
}

static void *serve(void *argument)
{
    client *self = argument;
    line_buffer buffer = {0};
    while (read_more(self, &buffer) && answer_lines(self, &buffer))
        continue;
    shutdown(self->socket, SHUT_RDWR);
    self->has_left = true;
    return NULL;
}

static void release(client *self)
{
    pthread_join(self->thread, NULL);
    close(self->socket);
    self->socket = -1;
}

static bool admit(control *self, int socket, lf_error *error)
{
    if (!lf_peer_is_same_user(socket))
        return lf_fail(error, "the socket belongs to another user");
    const struct timeval patience = {PATIENCE_SECONDS, 0};
    setsockopt(socket, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
    client *place = NULL;
    for (client *other = self->clients; other < self->clients + MOST_CLIENTS; other++) {
        if (other->socket >= 0 && other->has_left)
            release(other);
        place = other->socket < 0 ? other : place;
    }
    if (!place)
        return lf_fail(error, "there can be at most %d connections", MOST_CLIENTS);
    *place = (client){.server = self, .socket = socket};
    if (pthread_create(&place->thread, NULL, serve, place) == 0)
        return true;
    place->socket = -1;
    return lf_fail(error, "cannot start a thread");
}

static void *listen_for_clients(void *argument)
{
    control *self = argument;
    for (;;) {
        const int socket = accept4(self->socket, NULL, NULL, SOCK_CLOEXEC);
        lf_error error;
        if (socket < 0 && errno == EINVAL) // it has been shut down
            return NULL;
        if (socket < 0) {
            usleep(10000);
        } else if (!admit(self, socket, &error)) {
            refuse(socket, &error);
            close(socket);
        }
    }
}

// A crash leaves its socket behind.
static bool clear_path(const control *self, lf_error *error)
{
    const char *path = self->address.sun_path;
    struct stat status;
    if (lstat(path, &status) != 0)
        return true;
    if (!S_ISSOCK(status.st_mode))
        return lf_fail(error, "%s exists, and is not a socket", path);
    const int other = control_connect(&self->address);
    if (other < 0 && errno == ECONNREFUSED)
        unlink(path);
    if (other >= 0)
        close(other);
    return other < 0 || lf_fail(error, "another program is listening on %s", path);
}

control *control_open(const char *path, studio *target, lf_error *error)
{
    control *self = lf_alloc(1, sizeof *self, error);
    if (!self || !control_address(&self->address, path, error) || !clear_path(self, error)) {
        free(self);
        return NULL;
    }
    self->target = target;
    for (int i = 0; i < MOST_CLIENTS; i++)
        self->clients[i].socket = -1;
    if (!getcwd(self->folder, sizeof self->folder))
        self->folder[0] = '\0';
    // The file gets the socket's mode, and so is never open to others.
    self->socket = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    const bool bound =
        self->socket >= 0 && fchmod(self->socket, S_IRUSR | S_IWUSR) == 0 &&
        bind(self->socket, (struct sockaddr *)&self->address, sizeof self->address) == 0;
    if (bound && lstat(path, &self->file) == 0 && listen(self->socket, MOST_CLIENTS) == 0 &&
        (errno = pthread_create(&self->listener, NULL, listen_for_clients, self)) == 0)
        return self;
    lf_set_av_error(error, AVERROR(errno), "cannot listen on %s", path);
    if (bound)
        unlink(path);
    if (self->socket >= 0)
        close(self->socket);
    free(self);
    return NULL;
}

static void do_nothing(int number)
{
    (void)number;
}

// Its answer may still go out. The signal frees a command that waits for a named pipe.
static void dismiss(client *self)
{
    shutdown(self->socket, SHUT_RD);
    for (const double start = lf_now_ms(); !self->has_left; usleep(2000))
        if (lf_now_ms() > start + 200)
            pthread_kill(self->thread, SIGUSR1);
    release(self);
}

void control_close(control **pointer)
{
    control *self = *pointer;
    if (!self)
        return;
    struct stat status;
    if (lstat(self->address.sun_path, &status) == 0 && status.st_ino == self->file.st_ino &&
        status.st_dev == self->file.st_dev)
        unlink(self->address.sun_path);
    shutdown(self->socket, SHUT_RDWR);
    pthread_join(self->listener, NULL);
    close(self->socket);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = do_nothing}, NULL);
    for (int i = 0; i < MOST_CLIENTS; i++)
        if (self->clients[i].socket >= 0)
            dismiss(&self->clients[i]);
    free(self);
    *pointer = NULL;
}
