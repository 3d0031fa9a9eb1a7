// A child process that shares a socket and a block of memory with its parent. It ends when the
// parent does, however that ends, and it ignores the signals that ask a program to stop.
#pragma once

#include "core/error.h"

#include <stdint.h>
#include <sys/types.h>

enum { LF_CHANNEL_TICK_MS = 50 };

// A socket to the other process. After the first failure, later calls do nothing, so that the
// caller needs to check only once.
typedef struct {
    int socket;
    // Called after each tick in which the other side did nothing. Null waits for ever.
    bool (*keeps_waiting)(void *user);
    void *user;
    bool failed;
} lf_channel;

bool lf_channel_send(lf_channel *channel, const void *data, size_t size);
bool lf_channel_receive(lf_channel *channel, void *data, size_t size);

// All zeros is none.
typedef struct {
    pid_t id;
    lf_channel channel;
    int descriptor; // of the memory
    uint8_t *memory;
    size_t size;
} lf_child;

// Runs `program` with that one argument, which must make it call lf_child_attach.
bool lf_child_start(lf_child *child, const char *program, const char *argument, lf_error *error);

// Gives the memory its size, once on each side. It begins as zeros, and only pages that are touched
// take room.
bool lf_child_map(lf_child *child, size_t size, lf_error *error);

// Whether the child is running and has sent nothing that is still unread.
bool lf_child_is_silent(const lf_child *child);

// Kills it if it still runs. Returns the signal that ended it, or 0.
int lf_child_stop(lf_child *child);

// The same without waiting the tens of milliseconds in which the system frees its memory.
void lf_child_dismiss(lf_child *child);

// The processor time of all its threads so far.
double lf_child_cpu_ms(const lf_child *child);

// Called in the child, to get its end of the socket and the memory. `name` is what ps shows.
bool lf_child_attach(lf_child *self, const char *name, lf_error *error);
