// Small things that POSIX has no call for.
#pragma once

#include "core/memory.h"

#include <pthread.h>

// A link to this program. It can be run even after an upgrade has replaced the file.
#define LF_OWN_PROGRAM "/proc/self/exe"

// The model of the CPU, or "CPU" if the system does not say.
const char *lf_processor_name(void);

// Zeroed memory for free(), in huge pages as far as it fills them. Null if there is none.
void *lf_alloc_huge(size_t size, size_t alignment);

// Joins the thread, or detaches it if it has not ended within that time.
void lf_join_or_detach(pthread_t thread, double timeout_ms);

// Like rename(), but it fails with EEXIST instead of replacing a file.
int lf_rename_unless_taken(const char *from, const char *to);

// Marks an open file as in use, until its last descriptor is closed or its process is killed.
void lf_mark_in_use(int file);

// True if no one has marked it. No one can do so until this descriptor is closed.
bool lf_claim_if_unused(int file);

// Whether the process at the other end of a local socket runs as this one's user.
bool lf_peer_is_same_user(int socket);

// A GPU as the kernel knows it.
typedef struct {
    char path[32];   // of its render node
    char driver[32]; // the kernel's, such as "i915"
} lf_render_node;

typedef LF_LIST(lf_render_node) lf_render_nodes;

// Appends those that have a driver.
bool lf_list_render_nodes(lf_render_nodes *nodes, lf_error *error);

// The path that a render node with this index, from 0, would have. False past the last index.
bool lf_render_node_path(int index, char path[32]);
