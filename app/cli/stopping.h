// Signals that tell the program to stop. The first sets `interrupted`. If the program has not ended
// a few seconds later, or a second one comes, it is ended by force, and leaves no hidden files.
#pragma once

#include "cli/messages.h"

void catch_signals(void);

// Does what the first signal does.
void request_stop(void);

// What another thread calls before it ends the program after those seconds.
typedef struct rescuer {
    void (*call)(void *argument);
    void *argument;
    struct rescuer *next;
} rescuer;

// It must stay where it is until it is removed. Removing one that was not added does nothing.
void add_rescuer(rescuer *added);
void remove_rescuer(const rescuer *removed);

// Call it when the work is done, so that a forced end has this status too.
void settle_status(exit_status status);

// Only memory and drivers are left to release. If that takes long, as when a compiler is still at
// work and cannot be cancelled, the program is ended by force.
void end_promptly(void);
