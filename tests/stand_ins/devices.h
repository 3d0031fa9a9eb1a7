// What the stand-ins for Video4Linux devices share. They are steered by files in $CAMERA_FOLDER.
#pragma once

#include <errno.h>
#include <linux/videodev2.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

static inline FILE *open_in_folder(const char *name, const char *how)
{
    char path[4096];
    snprintf(path, sizeof path, "%s/%s", getenv("CAMERA_FOLDER"), name);
    return fopen(path, how);
}

static inline bool is(const char *state)
{
    FILE *file = open_in_folder(state, "r");
    return file && fclose(file) == 0;
}

static inline int refuse(int code)
{
    errno = code;
    return -1;
}

static inline ino_t file_of(int fd)
{
    struct stat status;
    return fstat(fd, &status) == 0 ? status.st_ino : 0;
}

int loopback_open(void);
bool loopback_owns(int fd);
int loopback_answer(uint32_t request, void *argument);
