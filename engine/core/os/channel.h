// Bytes to and from another process, over a socket. It remembers its first failure: later calls do
// nothing, and the caller checks once.
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum { LF_CHANNEL_TICK_MS = 50 };

typedef struct {
    int socket;
    // Called after each tick in which the other side did nothing. Null waits for ever.
    bool (*keeps_waiting)(void *user);
    void *user;
    bool failed;
} lf_channel;

bool lf_channel_send(lf_channel *channel, const void *data, size_t size);
bool lf_channel_receive(lf_channel *channel, void *data, size_t size);
