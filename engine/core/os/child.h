// A child process that shares a socket and a block of memory with its parent. It ends when the
// parent does, however that ends, and is deaf to the signals that ask a program to stop.
#pragma once

#include "core/error.h"
#include "core/os/channel.h"

#include <stdint.h>
#include <sys/types.h>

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

// Whether it is there, and has neither ended nor said anything that is still unread.
bool lf_child_is_silent(const lf_child *child);

// Kills it if it still runs. Returns the signal that ended it, or 0.
int lf_child_stop(lf_child *child);

// The same without waiting the tens of milliseconds in which the system frees its memory.
void lf_child_dismiss(lf_child *child);

// The processor time of all its threads so far.
double lf_child_cpu_ms(const lf_child *child);

// In the child: its side of the same. `name` is for lists of processes.
bool lf_child_attach(lf_child *self, const char *name, lf_error *error);
