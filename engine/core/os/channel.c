#include "core/os/channel.h"

#include <errno.h>
#include <poll.h>
#include <sys/socket.h>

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
