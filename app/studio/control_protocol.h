// What the control socket's server and its client share.
#pragma once

#include "core/error.h"

#include <jansson.h>
#include <sys/un.h>

enum { MOST_REQUEST_BYTES = 64 << 10, MOST_ARGUMENTS = 8 };

typedef struct {
    json_t *document;                      // which holds the texts; release it after a failure too
    const char *words[MOST_ARGUMENTS + 2]; // the command and its arguments, up to a null
    const char *folder;                    // may be null
} control_request;

bool control_parse(control_request *request, const char *line, size_t length, lf_error *error);

bool control_address(struct sockaddr_un *address, const char *path, lf_error *error);

// A connected socket, or -1 and errno.
int control_connect(const struct sockaddr_un *address);

// Writes the value as one line, and releases it.
bool control_write(int socket, json_t *value);
